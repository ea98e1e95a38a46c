"""A config's files, and the tables in them."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from monitor.config import values
from monitor.config.document import ConfigFile
from monitor.config.entry import Entry, Reader, TableLocation
from monitor.config.problems import Problems
from monitor.config.sources import files_matching
from monitor.config.targets import site_files
from monitor.errors import OperatorError

_SINGLE = ("monitor", "defaults")
_REPEATED = ("site", "watchlist", "webhook", "maintenance", *(f.table for _, f in site_files()))


def top_readers() -> dict[str, Reader]:
    return {
        "include": values.several(values.text),
        **dict.fromkeys(_SINGLE, _single),
        **dict.fromkeys(_REPEATED, values.tables),
    }


def read_entries(path: Path, problems: Problems) -> dict[str, list[Entry]]:
    """By table name: a file's own entries, then those of the files that it includes."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    seen: set[str] = set()
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if (real := os.path.realpath(file)) in seen:
            continue
        seen.add(real)
        try:
            document = ConfigFile(file, path)
        except OperatorError as error:
            problems.add(error)
            continue
        waiting += reversed(_read_file(document, entries, problems))
    for table in _SINGLE:
        _check_set_once(entries[table])
    return entries


def _read_file(
    document: ConfigFile, entries: dict[str, list[Entry]], problems: Problems
) -> list[Path]:
    """Adds the file's entries, and returns the files that it includes."""
    top = Entry(document.data, TableLocation(document), problems)
    found = top.read(top_readers())
    included = list(_included(top, found.get("include", ())))
    # Below a header TOML gives a key to that table, so this is where people often put it.
    if "include" in found.get("monitor", ()):
        moved = {"include": found["monitor"].pop("include")}
        inner = Entry(moved, TableLocation(document, "monitor"), problems)
        included += _included(inner, inner.read(top_readers()).get("include", ()))
    for table in _SINGLE:
        if table in found:
            entries[table].append(Entry(found[table], TableLocation(document, table), problems))
    for table in _REPEATED:
        entries[table] += (
            Entry(data, TableLocation(document, table, index), problems)
            for index, data in enumerate(found.get(table, ()))
        )
    return included


def _included(entry: Entry, patterns: tuple[str, ...]) -> Iterator[Path]:
    # Relative to the file as it was named, which keeps messages short.
    folder = entry.place.document.path.parent
    for given in patterns:
        try:
            pattern = values.path(Path(), given)
        except OperatorError as error:
            entry.report("include", str(error))
            continue
        if any(char in pattern for char in "*?["):
            yield from (folder / name for name in files_matching(folder, pattern))
        elif os.path.isfile(folder / pattern):  # noqa: PTH113 (Path's can raise)
            yield folder / pattern
        else:
            fix = 'correct the path, or use a pattern like "conf.d/*.toml"'
            entry.report("include", f"{folder / pattern} is not a file; {fix}")


def _single(value: object) -> object:
    if isinstance(value, list):
        raise OperatorError("is a list of tables; write its header with [single brackets]")
    return values.table(value)


def _check_set_once(entries: list[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        for key in entry.data:
            if (other := first.setdefault(key, entry)) is not entry:
                entry.report(key, f"is also set in {other.place.document.path}; remove one")
