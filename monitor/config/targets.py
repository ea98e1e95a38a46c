"""Letting each profile read its own table."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from monitor.config.entry import Entry, Reader
from monitor.model.config import Listed
from monitor.model.profile import ConfigTable, SiteFile
from monitor.model.site import Target
from monitor.profiles import PROFILES


class TableModule(Protocol):
    """What the module that a `ConfigTable` names must define."""

    def read(self, entry: Entry, url: str | None, inherited: Target | None) -> Target | None:
        """Read the profile's keys of a site, and report each mistake to `entry`.

        `url` is the site's, and None if it has none or the entry serves many sites. `inherited`
        is what `[defaults]` gave. None turns the profile off.
        """

    def keys(self) -> dict[str, Iterable[str]]:
        """The keys of each of its tables, by header, for telling where a stray key belongs."""


class ArgumentModule(Protocol):
    """What that module also defines if its table has an `argument`."""

    def read_argument(self, text: str) -> tuple[str, Target]:
        """A name that holds no secret, and the target. Raises OperatorError."""


class FileModule(Protocol):
    """What the module that a `SiteFile` names must define."""

    def readers(self, folder: Path) -> dict[str, Reader]:
        """The keys of its table, beside `file`, `skip` and those of `[defaults]`."""

    def read_file(self, path: Path, config: Path, options: dict[str, Any]) -> list[Listed]:
        """`options` were read by `readers`. Raises OperatorError if the whole file is unusable."""

    def find_files(self, project: Path) -> list[Path]:
        """Those that a project's folder has."""

    def merge(self, first: Target, second: Target) -> Target:
        """One target for the same entry in two files."""


def site_files() -> Iterator[tuple[str, SiteFile]]:
    """Each profile that has one, by name."""
    return ((name, table.file) for name, table in tables() if table.file)


def file_module(file: SiteFile) -> FileModule:
    return cast(FileModule, import_module(file.module))


def argument_module(profile: str) -> ArgumentModule:
    return cast(ArgumentModule, module_of(dict(tables())[profile]))


def tables(*, only_shared: bool = False) -> Iterator[tuple[str, ConfigTable]]:
    """Each profile that has a table, by name."""
    for name, profile in PROFILES.items():
        if profile.table and (profile.table.shared or not only_shared):
            yield name, profile.table


def module_of(table: ConfigTable) -> TableModule:
    return cast(TableModule, import_module(table.module))


def read_targets(
    entry: Entry, keys: Iterable[str], url: str | None, inherited: dict[str, Target]
) -> dict[str, Target]:
    """The inherited targets, with those that the entry's `keys` set in their place."""
    targets: dict[str, Target | None] = dict(inherited)
    for name, table in tables():
        if own := {key: entry.data[key] for key in table.keys if key in keys}:
            part = Entry(own, entry.place, entry.problems)
            targets[name] = module_of(table).read(part, url, inherited.get(name))
    found = {name: target for name, target in targets.items() if target is not None}
    # One dict for all sites that add nothing, which keeps a large config small.
    return inherited if found == inherited else found
