"""Readers for the kinds of value that many keys share. A wrong type is named, never shown."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from monitor.config.problems import nearest, quoted
from monitor.errors import OperatorError
from monitor.secrets.secret import Secret

T = TypeVar("T")

HTTP_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
VARIABLE = re.compile(r"(?!whsec_)[A-Za-z_][A-Za-z0-9_]*")

_TYPES = {
    str: "text",
    bool: "true or false",
    int: "a number",
    float: "a decimal number",
    list: "a list",
    dict: "a table",
}
_CLIENTS_OWN_HEADERS = (
    *("connection", "content-length", "expect", "host", "keep-alive", "proxy-authenticate"),
    *("proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"),
)
_SECRET = 'a string, { env = "NAME" } or { file = "path" }'


def wrong_type(value: object, wanted: str) -> OperatorError:
    return OperatorError(f"is {_TYPES.get(type(value), 'a date or time')}; write {wanted}")


def string(value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, 'text "in quotes"')
    return value


def text(value: object) -> str:
    stripped = string(value).strip()
    if not stripped:
        raise OperatorError("is empty; fill it in, or remove it")
    if "\x00" in stripped:
        raise OperatorError("holds a NUL character; remove it")
    return stripped


def name(value: object) -> str:
    given = text(value)
    if len(given) > 260 or re.search(r"[\x00-\x1f\x7f-\x9f]", given):
        raise OperatorError("is too long or holds control characters; write one short line")
    return given


def composed(words: str) -> str:
    """One form for each accented letter, so that names and labels that look equal are equal."""
    return unicodedata.normalize("NFC", words)


def scalar(value: object) -> str:
    """Text that people often write with no quotes, such as `tier = 1`."""
    if isinstance(value, list | dict):
        raise wrong_type(value, 'text "in quotes"')
    return str(value).lower() if isinstance(value, bool) else str(value)


def boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(value, "true or false, with no quotes")
    return value


def whole_number(least: int, most: int) -> Callable[[object], int]:
    wanted = f"a whole number from {least} to {most:,}"

    def read(value: object) -> int:
        if isinstance(value, str) and re.fullmatch("[0-9]{1,18}", value):
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int):
            raise wrong_type(value, wanted)
        if not least <= value <= most:
            raise OperatorError(f"is out of range; write {wanted}")
        return value

    return read


def one_of(choices: Collection[str]) -> Callable[[object], str]:
    def read(value: object) -> str:
        word = text(value)
        if word.lower() in choices:
            return word.lower()
        near = nearest(word, choices)
        fix = f'did you mean "{near}"?' if near else f"use one of {', '.join(choices)}"
        raise OperatorError(f"{quoted(word)} is unknown; {fix}")

    return read


def several(read_one: Callable[[Any], T]) -> Callable[[object], tuple[T, ...]]:
    """A list, or one value standing for a list of one. Repeats are dropped."""

    def read(value: object) -> tuple[T, ...]:
        if not isinstance(value, list):
            return (read_one(value),)
        items, errors = [], []
        for number, item in enumerate(value, 1):
            try:
                items.append(read_one(item))
            except OperatorError as error:
                errors.append(f"item {number}: {error}" if len(value) > 1 else str(error))
        if errors:
            raise OperatorError("; ".join(errors[:5]))
        return tuple(dict.fromkeys(items))

    return read


def or_off(read_one: Callable[[Any], T]) -> Callable[[object], T | None]:
    """TOML has no null, so `false` is how a site turns off what `[defaults]` turned on."""
    return lambda value: None if value is False else read_one(value)


def table(value: object, example: str = '{ key = "value" }') -> dict[str, Any]:
    if not isinstance(value, dict):
        raise wrong_type(value, f"a table, such as {example}")
    return value


def tables(value: object) -> list[dict[str, Any]]:
    if isinstance(value, dict):
        raise OperatorError("is a single table; write its header with [[double brackets]]")
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise wrong_type(value, "a table for each, under a header in [[double brackets]]")
    return value


def path(folder: Path, value: object) -> str:
    """An absolute path. One that starts with an unset variable stays as written, to fail in use."""
    given = text(value)
    if "://" in given or given.startswith("whsec_"):
        raise OperatorError("is not a file's path; name a file on this machine")
    try:
        os.fsencode(given)
    except UnicodeError:
        raise OperatorError("this locale cannot name the file; set LC_ALL=C.UTF-8") from None
    expanded = os.path.expanduser(os.path.expandvars(given))  # noqa: PTH111 (Path's can raise)
    return expanded if expanded.startswith("$") else str(folder / expanded)


def is_url(value: str, schemes: tuple[str, ...]) -> bool:
    try:
        url = urlsplit(value)
        reachable = url.path if url.scheme == "unix" else url.hostname and url.port != 0
    except ValueError:
        return False
    return url.scheme in schemes and bool(reachable) and value.isprintable() and " " not in value


def secret(folder: Path, value: object) -> Secret:
    if isinstance(value, str):
        return Secret("literal", text(value))
    if not isinstance(value, dict):
        raise wrong_type(value, _SECRET)
    if value.keys() == {"file"}:
        return Secret("file", path(folder, value["file"]))
    if value.keys() != {"env"}:
        raise OperatorError(f"is a table with other keys than one env or file; write {_SECRET}")
    if not VARIABLE.fullmatch(variable := text(value["env"])):
        raise OperatorError('env takes a variable\'s name, with no $; write { env = "NAME" }')
    return Secret("env", variable)


def headers(
    folder: Path, value: object, *, host_ok: bool = False
) -> tuple[tuple[str, Secret], ...]:
    found: dict[str, tuple[str, Secret]] = {}
    for header, given in table(value).items():
        if not HTTP_TOKEN.fullmatch(header):
            raise OperatorError('a name is not a header\'s; write { Header-Name = "value" }')
        if header.lower() in _CLIENTS_OWN_HEADERS and not (host_ok and header.lower() == "host"):
            raise OperatorError(f"{header} is set by the HTTP client; remove it")
        if header.lower() in found:
            raise OperatorError(f"{header} is set twice; remove one")
        try:
            found[header.lower()] = (header, secret(folder, given))
        except OperatorError as error:
            raise OperatorError(f"{header}: {error}") from None
    return tuple(found.values())


def network_readers(folder: Path) -> dict[str, Callable[[Any], Any]]:
    """How to get out to the network, which sites, webhooks and the monitor itself may each say."""
    return {"ca_file": or_off(partial(path, folder)), "proxy": or_off(partial(secret, folder))}
