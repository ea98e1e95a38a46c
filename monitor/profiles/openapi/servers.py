"""Where an operation is served, and what callers lose when that moves."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from monitor.model.difference import Difference, Effect
from monitor.profiles.openapi import identity
from monitor.schemas.words import REMOVED, UNDECLARED, short
from monitor.text.jsonvalues import Raw, mapping, sequence, text

TEMPLATE = re.compile(r"\{([^{}]*)\}")
#: People also write a host with no scheme, as in `api.example/v1`, or a variable with no default.
_URL = re.compile(
    r"(?:([^/:]+):(?=//))?(?://(?:[^/]*@)?([^/]*)|(\w[^/]*[.:][^/]+|\{[^/]*))?(.*)", re.DOTALL
)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Server(NamedTuple):
    #: Each of these two is empty where it is the document's own.
    scheme: str
    host: str
    #: With no final slash.
    base: str
    #: False where it takes another value of a variable than the default.
    is_default: bool = True

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}" if self.scheme else self.host


class Endpoint(NamedTuple):
    """A path, and the servers that it follows."""

    servers: tuple[Server, ...]
    path: str

    def whole_path(self, server: Server) -> str:
        return identity(server.base + self.path)

    @property
    def whole_paths(self) -> list[str]:
        return sorted({self.whole_path(each) for each in self.servers if each.is_default})


def filled(server: Raw, chosen: Mapping[str, object] | None = None) -> str:
    """Its URL, with each variable that is not `chosen` at its default."""
    variables = mapping(server.get("variables"))

    def value(name: re.Match[str]) -> str:
        default = mapping(variables.get(name[1])).get("default", name[0])
        return str((chosen or {}).get(name[1], default))

    return TEMPLATE.sub(value, text(server.get("url")))


def read_servers(server: Raw) -> Iterator[Server]:
    """At its defaults, and with each listed value of each variable in turn."""
    yield (default := _parsed(filled(server)))
    for name, variable in mapping(server.get("variables")).items():
        for value in sequence(mapping(variable).get("enum")):
            if (other := _parsed(filled(server, {name: value}))) != default:
                yield other._replace(is_default=False)


def compare_endpoints(old: Endpoint, new: Endpoint) -> Iterator[Difference]:
    """A prefix may move between the servers and the path: only the whole URL counts."""
    if old.servers == new.servers:
        return
    offered: dict[tuple[str, str], set[str]] = {}
    for each in new.servers:
        # A server that names no scheme or no host is met by any.
        for key in ((each.scheme, each.host), ("", each.host), ("", "")):
            offered.setdefault(key, set()).add(new.whole_path(each))
    has_moved = set(old.whole_paths).isdisjoint(new.whole_paths)
    moved, gone = [], []
    for each in old.servers:
        paths = offered.get((each.scheme, each.host)) or set()
        if each.is_default and (has_moved or (paths and old.whole_path(each) not in paths)):
            moved.append(each)
        if not paths or not (each.is_default or has_moved or old.whole_path(each) in paths):
            gone.append(each.origin + (each.base if paths else ""))
    if moved:
        now = (each for each in new.servers if each.is_default)
        yield Difference(Effect.BREAKING, "base path", _bases(moved), _bases(now))
    for origin in sorted(set(gone)):
        yield Difference(Effect.RISKY, f"server {short(origin)}", "offered", REMOVED)
    for origin in sorted({e.origin for e in new.servers} - {"", *(e.origin for e in old.servers)}):
        yield Difference(Effect.SAFE, f"server {short(origin)}", UNDECLARED, "offered")


def _parsed(url: str) -> Server:
    parts = _URL.fullmatch(url.strip())
    assert parts
    scheme, host = (parts[1] or "").lower(), (parts[2] or parts[3] or "").lower()
    base = "".join(f"/{step}" for step in parts[4].split("/") if step not in ("", "."))
    return Server(scheme, host.removesuffix(_DEFAULT_PORTS.get(scheme, "")), base)


def _bases(servers: Iterable[Server]) -> str:
    return short(" or ".join(sorted({each.base or "/" for each in servers})), 200)
