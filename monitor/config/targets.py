"""Letting each profile read its own table."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Protocol, cast

from monitor.config.entry import Entry
from monitor.model.profile import ConfigTable
from monitor.model.target import Target
from monitor.profiles import PROFILES


class TableModule(Protocol):
    """What the module that a `ConfigTable` names must define."""

    def read(self, entry: Entry, origin: str | None, inherited: Target | None) -> Target | None:
        """Read the profile's keys of a site, and report each mistake to `entry`.

        `origin` is None where the entry serves many sites, or the site has no URL. `inherited`
        is what `[defaults]` gave. None turns the profile off.
        """

    def keys(self) -> dict[str, Iterable[str]]:
        """The keys of each of its tables, by header, for telling where a stray key belongs."""


def tables(*, only_shared: bool = False) -> Iterator[tuple[str, ConfigTable]]:
    """Each profile that has a table, by name."""
    for name, profile in PROFILES.items():
        if profile.table and (profile.table.shared or not only_shared):
            yield name, profile.table


def module_of(table: ConfigTable) -> TableModule:
    return cast(TableModule, import_module(table.module))


def read_targets(
    entry: Entry, keys: Iterable[str], origin: str | None, inherited: dict[str, Target]
) -> dict[str, Target]:
    """The inherited targets, with those that the entry's `keys` set in their place."""
    targets: dict[str, Target | None] = dict(inherited)
    for name, table in tables():
        if own := {key: entry.data[key] for key in table.keys if key in keys}:
            part = Entry(own, entry.place, entry.problems)
            targets[name] = module_of(table).read(part, origin, inherited.get(name))
    found = {name: target for name, target in targets.items() if target is not None}
    # One dict for all sites that add nothing, which keeps a large config small.
    return inherited if found == inherited else found
