"""`[[maintenance]]` tables."""

import zoneinfo
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from monitor.config import values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.match import match_table, read_match
from monitor.config.problems import nearest, quoted
from monitor.errors import OperatorError
from monitor.model.silence import Maintenance

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIX = 'write minute, hour, day, month and weekday, such as "30 2 * * sun", or "@daily"'


def maintenance_readers() -> dict[str, Reader]:
    return {
        "name": values.name,
        "match": match_table,
        "cron": _cron,
        "duration": parse_duration,
        "timezone": _timezone,
    }


def read_maintenance(entries: list[Entry]) -> tuple[Maintenance, ...]:
    windows = []
    for entry in entries:
        found = entry.read(maintenance_readers())
        found["match"] = read_match(entry.inner("match", found.get("match", {})))
        entry.require("cron", '"30 2 * * sun"')
        entry.require("duration", '"2h"')
        if "cron" in found and "duration" in found:
            windows.append(Maintenance(**found))
    return tuple(windows)


def _cron(value: object) -> str:
    given = " ".join(values.text(value).split())
    cron = _NICKNAMES.get(given.lower(), given)
    if len(cron.split()) != 5:
        raise OperatorError(f"{quoted(given)} does not have five fields; {_FIX}")
    try:
        # Fields such as "*/5 2 1L" parse, and show their fault only when a time is asked for.
        first = next(CronSim(cron, datetime.now(UTC)), None)
    except (CronSimError, TypeError, ValueError, AssertionError) as error:
        fault = str(error).lower() if isinstance(error, CronSimError) else "bad field"
        raise OperatorError(f"{quoted(given)} has a {fault}; {_FIX}") from None
    if first is None:
        raise OperatorError(f"{quoted(given)} never comes; check its day and month")
    return cron


def _timezone(value: object) -> str:
    given = values.text(value)
    try:
        return zoneinfo.ZoneInfo(given).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in sorted(zoneinfo.available_timezones())}
    wanted = given.lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    by_city = next((zone for zone in zones if zone.endswith(f"/{wanted}")), None)
    near = by_city or nearest(wanted, zones, cutoff=0.8)
    fix = f'did you mean "{zones[near]}"?' if near else 'use an IANA name, like "Europe/Berlin"'
    raise OperatorError(f"{quoted(given)} is not a time zone; {fix}")
