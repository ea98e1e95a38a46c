"""The keys of a site, as `[defaults]`, `[[site]]` and `[[watchlist]]` set them."""

import ipaddress
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from monitor.config import values
from monitor.config.assertions import check_requires, read_affordances, read_assertions
from monitor.config.ax import read_ax
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.labels import LabelNames, read_labels
from monitor.config.origin import is_loopback, parse_origin
from monitor.config.problems import nearest, quoted
from monitor.config.queues import read_queue
from monitor.model.errors import OperatorError
from monitor.model.patterns import matches
from monitor.model.profile import PROFILES
from monitor.model.site import Site
from monitor.model.times import DAY

#: Fields of `Site`, by name.
Fields = dict[str, Any]

_BUILT_IN_PROFILES = Site("").profiles
_PATTERN_KEYS = ("require", "only", "ignore")
#: The profiles that a table turns on: the field that it fills, and its header.
_TURNED_ON = {"custom": ("assertions", "[[site.assertion]]"), "ax": ("ax", "[site.ax]")}


@lru_cache(maxsize=64)
def shared_readers(folder: Path) -> dict[str, Reader]:
    """The keys that may serve many sites at once."""
    return {
        "labels": read_labels,
        "profiles": values.several(values.one_of(PROFILES)),
        "interval": parse_duration,
        "retry": parse_duration,
        "confirm": values.whole_number(1, 1000),
        "expires_after": _expires_after,
        "warn_before": lambda value: parse_duration(0 if value is False else value, zero_ok=True),
        "accept_after": values.or_off(parse_duration),
        **dict.fromkeys(_PATTERN_KEYS, values.several(_pattern)),
        "allow_networks": values.several(_network),
        "allow_writes": values.boolean,
        **values.network_readers(folder),
        "queue": values.or_off(read_queue),
        "assertion": values.tables,
        "affordance": values.tables,
    }


@lru_cache(maxsize=64)
def site_readers(folder: Path) -> dict[str, Reader]:
    return {"url": _url, "name": _name, **shared_readers(folder), "ax": values.table}


def read_fields(entry: Entry, readers: dict[str, Reader], label_names: LabelNames) -> Fields:
    """What one table sets."""
    fields = entry.read(readers)
    for problem in filter(None, map(label_names.problem, fields.get("labels", ()))):
        entry.report("labels", problem)
    if "assertion" in fields:
        fields["assertions"] = read_assertions(entry, fields.pop("assertion"), fields.get("url"))
    if "affordance" in fields:
        fields["affordances"] = read_affordances(entry, fields.pop("affordance"))
    if "ax" in fields:
        fields["ax"] = read_ax(entry.inner("ax", fields["ax"]))
    return fields


def can_resolve(entry: Entry, own: Fields) -> bool:
    """False if an error cost a key that decides the profiles: more errors would be false ones."""
    lost_assertions = "assertion" in entry.data and (
        "assertions" not in own or len(own["assertions"]) < len(entry.data["assertion"])
    )
    return not lost_assertions and entry.data.keys() & {"url", "profiles", "ax"} <= own.keys()


def resolve(entry: Entry, own: Fields, defaults: Fields, *, plain_http: bool) -> Fields:
    """A site's own fields over the defaults. What it inherits and cannot use is dropped."""
    fields = defaults | own
    if "labels" in own and "labels" in defaults:
        fields["labels"] = defaults["labels"] | own["labels"]
    if "assertions" in own and "affordances" not in own:
        fields.pop("affordances", None)  # they rest on the assertions that were replaced
    if "affordances" in fields:
        check_requires(entry, fields["affordances"], fields.get("assertions", ()))
    fields["profiles"] = _profiles(entry, own, fields, plain_http=plain_http)
    for key in _PATTERN_KEYS:
        if key in fields and fields["profiles"]:
            fitting = _fitting(fields[key], fields["profiles"])
            for pattern in (each for each in own.get(key, ()) if each not in fitting):
                kinds = ", ".join(_kinds(fields["profiles"]))
                entry.report(key, f"{quoted(pattern)} fits no profile here; use one of {kinds}")
            fields[key] = fitting
    return fields


def is_plain_http(origin: str) -> bool:
    """Whether Surface, which wants HTTPS beyond loopback, is ruled out."""
    return origin.startswith("http:") and not is_loopback(origin)


def without_surface(site: Site) -> Site:
    """A watchlist's keys, as far as they fit a row on plain HTTP."""
    profiles = tuple(profile for profile in site.profiles if profile != "surface")
    patterns = {key: _fitting(getattr(site, key), profiles) for key in _PATTERN_KEYS}
    return replace(site, profiles=profiles, **patterns)


def _profiles(entry: Entry, own: Fields, fields: Fields, *, plain_http: bool) -> tuple[str, ...]:
    profiles: tuple[str, ...] = fields.get("profiles", _BUILT_IN_PROFILES)
    for profile, (field, header) in _TURNED_ON.items():
        if fields.get(field) and profile not in profiles:
            profiles += (profile,)
        elif not fields.get(field) and profile in profiles:
            if "profiles" in own:
                entry.report("profiles", f"{profile} needs {header}; add one, or remove {profile}")
                return ()
            profiles = tuple(each for each in profiles if each != profile)
    if plain_http and "surface" in profiles:
        if "profiles" in fields:
            fix = 'use https://, or set profiles = ["probe"] here'
            entry.report("profiles", f"surface needs HTTPS beyond loopback; {fix}")
        profiles = tuple(each for each in profiles if each != "surface")
    elif not profiles:
        entry.report("profiles", "there is nothing to check; name a profile, or add an assertion")
    return profiles


@lru_cache(maxsize=256)
def _fitting(patterns: tuple[str, ...], profiles: tuple[str, ...]) -> tuple[str, ...]:
    kinds = _kinds(profiles)
    return tuple(
        pattern
        for pattern in patterns
        if any(matches(pattern.partition(":")[0], kind) for kind in kinds)
    )


def _kinds(profiles: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(kind for name in profiles for kind in PROFILES[name].kinds))


def _url(value: object) -> str:
    return parse_origin(values.text(value))


def _name(value: object) -> str:
    return values.composed(values.name(value))


def _pattern(value: object) -> str:
    pattern = values.text(value)
    kind, _, finding = pattern.partition(":")
    if not finding and pattern != "*":
        raise OperatorError(
            f'{quoted(pattern)} is not kind:id; write it like "affordance:checkout"'
        )
    if not _fitting((pattern,), tuple(PROFILES)):
        kinds = _kinds(tuple(PROFILES))
        near = nearest(kind, kinds)
        fix = f'did you mean "{near}"?' if near else f"use one of {', '.join(kinds)}"
        raise OperatorError(f"{quoted(kind)} is no kind of finding; {fix}")
    return pattern


def _expires_after(value: object) -> float:
    seconds = parse_duration(value)
    if seconds > DAY:
        raise OperatorError('the standards let a result last 24 hours; write "24h" or less')
    return seconds


def _network(value: object) -> str:
    given = values.text(value)
    try:
        interface = ipaddress.ip_interface(given)
    except ValueError:
        raise OperatorError(f'{quoted(given)} is no network; write it like "10.2.0.0/16"') from None
    # Rounding down would open a whole network to one mistyped address.
    if interface.ip != interface.network.network_address:
        raise OperatorError(
            f'{quoted(given)} is unclear; write "{interface.network}" or "{interface.ip}"'
        )
    return str(interface.network)
