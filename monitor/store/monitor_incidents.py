"""The monitor's own incidents: a file for each beside the database, which may be what failed.

A full disk usually still takes an empty file. So a file's name holds all that is needed to resolve
its incident after a restart, and its content is optional.
"""

import logging
import re
from contextlib import suppress
from pathlib import Path

from monitor.model.frozen import Frozen, decode, encode
from monitor.store.database import beside

log = logging.getLogger(__name__)

_SUFFIX = ".incident-"
_NAME = re.compile(r"(\d{1,15})-([0-9a-f]+)-([0-9a-f]+)")


class MonitorIncident(Frozen, frozen=True):
    dedup_key: str
    #: A digest of `problem`.
    cause: str
    #: In whole milliseconds.
    opened_at: float
    #: Empty if only the file's name could be written. Then nobody knows who was told, either.
    problem: str = ""
    resolved_at: float | None = None
    #: The webhooks that have yet to be sent its opening.
    untold: tuple[str, ...] = ()
    #: Those that took its opening, and have yet to be sent its resolution.
    told: tuple[str, ...] = ()


def load(database: Path) -> list[MonitorIncident]:
    prefix, found = beside(database, _SUFFIX), []
    with suppress(OSError):
        for path in sorted(prefix.parent.iterdir()):
            name = path.name.startswith(prefix.name) and _NAME.fullmatch(
                path.name, len(prefix.name)
            )
            if not name:
                continue
            try:
                found.append(decode(path.read_bytes(), MonitorIncident))
            except (OSError, ValueError):
                found.append(MonitorIncident(name[3], name[2], int(name[1]) / 1000))
    return found


def save(database: Path, incident: MonitorIncident) -> None:
    """Never raises: the incident has to be told whether or not it can be saved."""
    try:
        _path(database, incident).write_bytes(encode(incident).encode())
    except OSError as error:
        log.debug("the monitor's own incident could not be saved: %s", error)


def remove(database: Path, incident: MonitorIncident) -> None:
    with suppress(OSError):
        _path(database, incident).unlink()


def _path(database: Path, incident: MonitorIncident) -> Path:
    opened = round(incident.opened_at * 1000)
    return beside(database, f"{_SUFFIX}{opened}-{incident.cause}-{incident.dedup_key}")
