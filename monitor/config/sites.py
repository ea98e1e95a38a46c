"""The keys of a site, as `[defaults]`, `[[site]]` and `[[watchlist]]` set them."""

import ipaddress
import json
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from monitor.config import credentials, values
from monitor.config.duration import parse_duration
from monitor.config.entry import Entry, Reader
from monitor.config.labels import LabelNames, read_labels
from monitor.config.problems import nearest, quoted
from monitor.config.queues import read_queue
from monitor.config.site_url import SiteUrl, parse_site_url
from monitor.config.targets import read_targets, tables
from monitor.errors import OperatorError
from monitor.model.change import TOLERABLE
from monitor.model.site import WATCHLIST_PROFILES, Scope, Site, Target
from monitor.profiles import ALL, PROFILES, expand, scope_problem
from monitor.text.times import DAY

#: Fields of `Site`, by name.
Fields = dict[str, Any]

_INHERITED = " ([defaults] names it, so set profiles here)"
_PATTERN_KEYS = ("require", "only", "ignore")


@lru_cache(maxsize=64)
def shared_readers(folder: Path) -> dict[str, Reader]:
    """The keys that may serve many sites at once."""
    return {
        "labels": read_labels,
        "profiles": values.several(values.one_of([*PROFILES, ALL])),
        "interval": parse_duration,
        "retry": parse_duration,
        "confirm": values.whole_number(1, 1000),
        "expires_after": _expires_after,
        "warn_before": lambda value: parse_duration(0 if value is False else value, zero_ok=True),
        "accept_after": values.or_off(parse_duration),
        **dict.fromkeys(_PATTERN_KEYS, values.several(_pattern)),
        "tolerate": _tolerate,
        "allow_networks": values.several(_network),
        "allow_writes": values.boolean,
        **values.network_readers(folder),
        "timeout": values.or_off(parse_duration),
        **credentials.credential_readers(folder),
        "queue": values.or_off(read_queue),
        **_table_readers(only_shared=True),
    }


@lru_cache(maxsize=64)
def site_readers(folder: Path) -> dict[str, Reader]:
    return {"url": _url, "name": _name, **shared_readers(folder), **_table_readers()}


@cache
def _table_readers(*, only_shared: bool = False) -> dict[str, Reader]:
    """These keys are only let through. Their profiles read them."""
    keys = (key for _, table in tables(only_shared=only_shared) for key in table.keys)
    return dict.fromkeys(keys, lambda value: value)


def read_fields(entry: Entry, readers: dict[str, Reader], label_names: LabelNames) -> Fields:
    """What one table sets, with the profiles' own keys as they were written."""
    fields = entry.read(readers)
    credentials.read_tables(entry, fields)
    for problem in filter(None, map(label_names.problem, fields.get("labels", ()))):
        entry.report("labels", problem)
    return fields


def take_targets(entry: Entry, fields: Fields, inherited: dict[str, Target]) -> bool:
    """Replace the profiles' own keys in `fields` with `targets`.

    False if a mistake cost something that decides the profiles: more errors would be false ones.
    """
    mistakes = entry.problems.count
    keys = [key for key in _table_readers() if fields.pop(key, None) is not None]
    url = fields.get("url")
    fields["targets"] = read_targets(entry, keys, url, inherited) if keys else inherited
    all_read = entry.data.keys() & {"url", "profiles"} <= fields.keys()
    return all_read and entry.problems.count == mistakes


def resolve(entry: Entry, own: Fields, defaults: Fields, *, plain_http: bool) -> Fields:
    """A site's own fields over the defaults. What it inherits and cannot use is dropped."""
    fields = defaults | own
    if "labels" in own and "labels" in defaults:
        fields["labels"] = defaults["labels"] | own["labels"]
    fields["profiles"], optional = _profiles(entry, own, fields, plain_http=plain_http)
    unnamed = (name for name in fields["profiles"] if name not in fields["targets"])
    fields["optional"] = tuple(name for name in unnamed if name in optional)
    for pattern in chain(*own.get("tolerate", {}).values()):
        if fields["profiles"] and not _fitting((pattern,), fields["profiles"]):
            entry.report("tolerate", _misfit(pattern, fields["profiles"]))
    for key in _PATTERN_KEYS:
        if key in fields and fields["profiles"]:
            fitting = _fitting(fields[key], fields["profiles"])
            for pattern in (each for each in own.get(key, ()) if each not in fitting):
                entry.report(key, _misfit(pattern, fields["profiles"]))
            fields[key] = fitting
    return fields


def over_plain_http(site: Site) -> Site:
    """A watchlist's keys, as far as they fit a row on plain HTTP."""
    profiles = _without_https(site.profiles)
    patterns = {key: _fitting(getattr(site, key), profiles) for key in _PATTERN_KEYS}
    return replace(site, profiles=profiles, optional=_without_https(site.optional), **patterns)


def https_problem(profiles: tuple[str, ...], where: str) -> str | None:
    """What to tell someone who asked for these profiles on plain HTTP, if they do not all fit."""
    needing = [name for name in profiles if PROFILES[name].needs_https]
    if not needing:
        return None
    rest = json.dumps(_without_https(profiles) or _without_https(WATCHLIST_PROFILES))
    fix = f"use https://, or set profiles = {rest} {where}"
    return f"{needing[0]} needs HTTPS beyond loopback; {fix}"


def _without_https(profiles: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in profiles if not PROFILES[name].needs_https)


def _profiles(
    entry: Entry, own: Fields, fields: Fields, *, plain_http: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The site's profiles, and those of them that came through `all`."""
    scope = Scope.of(own.get("url", ""))
    profiles, optional = expand(fields.get("profiles", (ALL,)), https=not plain_http, scope=scope)
    if problem := scope_problem(profiles, scope):
        profiles = tuple(name for name in profiles if scope <= PROFILES[name].scope)
        if "profiles" in own or not (profiles or fields["targets"]):
            entry.report("profiles", problem + ("" if "profiles" in own else _INHERITED))
            return (), ()
    for name, table in tables():
        if name in fields["targets"]:
            if problem := scope_problem([name], scope):
                entry.report(table.keys[0], problem)
            profiles += () if name in profiles else (name,)
        elif name in optional and any(entry.data.get(key) is False for key in table.keys):
            profiles = tuple(each for each in profiles if each != name)
        elif table.required and name in profiles:
            if "profiles" in own:
                entry.report("profiles", f"{name} needs {table.header}; add one, or remove {name}")
                return (), ()
            profiles = tuple(each for each in profiles if each != name)
    if plain_http and (problem := https_problem(profiles, "here")):
        entry.report("profiles", problem)
        profiles = _without_https(profiles)
    elif not profiles:
        entry.report("profiles", "there is nothing to check; name a profile, or add an assertion")
    return profiles, optional


def _misfit(pattern: str, profiles: tuple[str, ...]) -> str:
    return f"{quoted(pattern)} fits no profile here; use one of {', '.join(_kinds(profiles))}"


@lru_cache(maxsize=256)
def _fitting(patterns: tuple[str, ...], profiles: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each for each in patterns if any(PROFILES[p].has_kind(each) for p in profiles))


def _kinds(profiles: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(kind.name for name in profiles for kind in PROFILES[name].kinds))


def _url(value: object) -> SiteUrl:
    return parse_site_url(values.text(value))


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


def _tolerate(value: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(value, dict):
        raise values.wrong_type(value, 'a table, such as { redefined = ["*"] }')
    change, patterns = values.one_of(TOLERABLE), values.several(_pattern)
    return {change(name): patterns(given) for name, given in value.items()}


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
