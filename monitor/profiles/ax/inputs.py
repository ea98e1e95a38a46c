"""The operator's files: the routes manifest, the inventory and the allow-list."""

import difflib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from monitor import fixes
from monitor.errors import OperatorError
from monitor.model.frozen import Frozen
from monitor.profiles.ax.errors import InputFileError
from monitor.profiles.ax.rules.components import Component, read_component
from monitor.profiles.ax.rules.documents import is_text
from monitor.text import jsontext
from monitor.text.decoding import file_text

T = TypeVar("T")

_ROUTE = re.compile(r"[A-Z]+ /\S*")
_LARGEST = 16 * 1024 * 1024
_OPENAPI_YAML = re.compile(r"""^["']?(?:openapi|swagger)["']? *:""", re.MULTILINE)
_OUR_KEYS = {"routes", "state", "others", "cli", "http", "mcp", "ui"}
_IS_OPENAPI = (
    "is an OpenAPI document, which Ouro AX does not read; watch it with the openapi profile, or "
    "write the file that docs/ax.md describes"
)


class Write(Frozen, frozen=True):
    """A route that other people see, with a body that it must refuse."""

    route: str
    #: The name of the field that holds the reason.
    why: str = "why"
    body: dict[str, Any] = {}


class Routes(Frozen, frozen=True):
    base: str = "/api"
    routes: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    others: tuple[Write, ...] = ()


class Inventory(Frozen, frozen=True):
    """None for a list that is not given."""

    cli: tuple[str, ...] | None = None
    http: tuple[str, ...] | None = None
    mcp: tuple[str, ...] | None = None
    ui: tuple[Any, ...] | None = None

    @property
    def surfaces(self) -> list[str]:
        return [name for name in self.__struct_fields__ if getattr(self, name) is not None]

    @property
    def components(self) -> list[Component]:
        return list(filter(None, map(read_component, self.ui or ())))


class _Allowance(Frozen, frozen=True):
    match: str
    reason: str


def read_routes(path: str) -> Routes:
    def refuse(problem: str) -> OperatorError:
        return InputFileError(f"the routes manifest {path} {problem}")

    document = _read(path, refuse)
    routes = _in_standard_form(_convert(document, Routes, refuse))
    for key in document.keys() - set(Routes.__struct_fields__):
        # Other keys are free, but a misspelt `skip` would send what must never be sent.
        for near in difflib.get_close_matches(key, Routes.__struct_fields__, n=1, cutoff=0.8):
            if near not in document:
                raise refuse(f"has the key {jsontext.brief(key)}; did you mean {near}?")
    if routes.base and not routes.base.startswith("/"):
        raise refuse('has a base that is not a path; write it as "/api"')
    writes = (write.route for write in routes.others)
    for route in (*routes.routes, *routes.state, *routes.skip, *writes):
        if not _ROUTE.fullmatch(route):
            raise refuse(f'has the route {jsontext.brief(route)}; write it as "GET /api/rooms"')
    for route in routes.state:
        if not route.startswith("GET "):
            raise refuse(f"has {jsontext.brief(route)} in state; only a GET route can be state")
    return routes


def _in_standard_form(routes: Routes) -> Routes:
    """Every route as `METHOD /path`. A path alone is a GET in `state`, and any method in `skip`."""
    listed = tuple(map(_route, routes.routes))
    state = tuple(_route(text, "GET") for text in routes.state)
    others = tuple(replace(write, route=_route(write.route)) for write in routes.others)
    skip = [_route(text, "GET") for text in routes.skip]
    paths = {text.strip() for text in routes.skip}
    skip += [r for r in (*listed, *(w.route for w in others)) if r.partition(" ")[2] in paths]
    return replace(routes, routes=listed, state=state, skip=tuple(skip), others=others)


def _route(text: str, default_method: str = "") -> str:
    match text.split():
        case [path] if path.startswith("/") and default_method:
            return f"{default_method} {path}"
        case [method, path]:
            return f"{method.upper()} {path}"
    return text


def read_inventory(path: str) -> Inventory:
    def refuse(problem: str) -> OperatorError:
        return InputFileError(f"the inventory {path} {problem}")

    inventory = _convert(_read(path, refuse), Inventory, refuse)
    return replace(inventory, http=inventory.http and tuple(map(_route, inventory.http)))


def read_allow_list(path: str) -> tuple[str, ...]:
    """The texts that excuse a vague message."""

    def refuse(problem: str) -> OperatorError:
        return OperatorError(f"the allow-list {path} {problem}")

    allowances = _convert(_read(path, refuse), list[_Allowance], refuse)
    for number, allowance in enumerate(allowances, 1):
        if not (is_text(allowance.match) and is_text(allowance.reason)):
            raise refuse(f"has an empty match or reason in entry {number}; fill both in")
    return tuple(allowance.match for allowance in allowances)


def _read(path: str, refuse: Callable[[str], OperatorError]) -> Any:
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_LARGEST + 1)
        if len(raw) > _LARGEST:
            raise refuse(f"is over {_LARGEST // 2**20} MiB; check that it is the right file")
        source = file_text(raw)
        document = jsontext.parse(source)
    except OSError as error:
        raise refuse(f"cannot be read ({error.strerror}); {fixes.unreadable_file(path)}") from None
    except UnicodeError as error:
        raise refuse(f"is {error}; save it as UTF-8") from None
    except jsontext.NotJsonError as error:
        if _OPENAPI_YAML.search(source):
            raise refuse(_IS_OPENAPI) from None
        raise refuse(f"is not JSON ({error}); correct it") from None
    keys = document.keys() if isinstance(document, dict) else set()
    if keys & {"openapi", "swagger"} and not keys & _OUR_KEYS:
        raise refuse(_IS_OPENAPI)
    return document


def _convert(document: Any, kind: type[T], refuse: Callable[[str], OperatorError]) -> T:
    try:
        return msgspec.convert(document, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise refuse(f"has the wrong shape ({error}); correct it") from None
