"""The `[monitor]` table."""

import os
import re
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.files import read_text
from monitor.config.listening import default_settings, parse_listen
from monitor.config.origin import host_of, parse_origin
from monitor.errors import OperatorError
from monitor.model.config import Settings

DATABASE = "xenia-monitor.db"
_DATABASE_LINE = re.compile(r"\n[ \t]*database[ \t]*=.*")


def settings_readers(folder: Path) -> dict[str, Reader]:
    secret = partial(values.secret, folder)
    return {
        "database": partial(_database, folder),
        "listen": parse_listen,
        "concurrency": values.whole_number(1, 100_000),
        "keep": values.or_off(parse_duration),
        "contact": _contact,
        "exclude": lambda value: frozenset(values.several(_domain)(value)),
        **values.network_readers(folder),
        "canaries": values.several(secret),
        "heartbeat": secret,
        "heartbeat_interval": parse_duration,
        "public_url": _public_url,
        "token": secret,
        "public": values.boolean,
        "metrics_sites": values.whole_number(0, 100_000_000),
        "broker": secret,
    }


def read_settings(entries: list[Entry], folder: Path) -> Settings:
    """`folder` is that of the main file."""
    found: dict[str, Any] = {"database": _default_database(folder), **default_settings()}
    for entry in entries:
        found |= entry.read(settings_readers(entry.place.document.folder))
    return Settings(**found)


def likely_database(config: Path) -> Path:
    """A guess from the main file alone, without the seconds that parsing a large one takes."""
    folder = config.absolute().parent
    with suppress(OperatorError, ValueError, RecursionError):
        # A pipe can be read only once.
        if os.path.isfile(config) and (line := _DATABASE_LINE.search(read_text(config))):  # noqa: PTH113 (Path's can raise)
            return _database(folder, tomllib.loads(line[0])["database"])
    return _default_database(folder)


def _default_database(folder: Path) -> Path:
    # systemd joins several state directories with colons.
    return folder / os.environ.get("STATE_DIRECTORY", "").partition(":")[0] / DATABASE


def is_excluded(url: str, exclude: frozenset[str]) -> bool:
    domain = host_of(url) if exclude else ""
    while domain and domain not in exclude:
        domain = domain.partition(".")[2]
    return bool(domain)


def _database(folder: Path, value: object) -> Path:
    path = values.path(folder, value)
    if path.startswith("$"):
        raise OperatorError(f"{path.partition('/')[0]} is not set; set it, or write the path out")
    return Path(path)


def _contact(value: object) -> str:
    contact = values.text(value)
    if not (contact.isascii() and contact.isprintable() and len(contact) <= 200):
        raise OperatorError("goes into the User-Agent; write a short mail address or URL in ASCII")
    return contact


def _domain(value: object) -> str:
    domain = values.text(value).removeprefix("*").removeprefix(".")
    return host_of(parse_origin(domain))


def _public_url(value: object) -> str:
    url = values.text(value)
    scheme, slashes, rest = url.partition("://")
    if not (scheme and slashes) or not url.isprintable() or any(char in url for char in "?# "):
        raise OperatorError('is not a base URL; write it like "https://monitor.example/xenia"')
    _, slash, path = rest.partition("/")
    return (parse_origin(url) + slash + path).rstrip("/")
