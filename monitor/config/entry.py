"""One table of the config: reading its keys, and saying where it stands."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from monitor.config.document import ConfigFile
from monitor.config.keys import unknown_key
from monitor.config.origin import parse_origin, without_scheme
from monitor.config.positions import KeyPath
from monitor.config.problems import Problems, quoted
from monitor.config.site_url import parse_site_url
from monitor.errors import OperatorError

#: Turns a TOML value into the model's, or raises OperatorError with the cause and the fix.
Reader = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class TableLocation:
    """Where a table stands. Finding its line is slow, so that waits until it is shown."""

    document: ConfigFile
    table: str = ""
    index: int = 0
    #: The way from that table to a key or table inside it.
    inside: KeyPath = ()

    def at(self, *steps: str | int) -> "TableLocation":
        return replace(self, inside=self.inside + steps)

    def __str__(self) -> str:
        repeated = bool(self.table) and isinstance(self.document.data[self.table], list)
        start = (self.table, self.index) if repeated else (self.table,) if self.table else ()
        line = self.document.line_of((*start, *self.inside))
        file = f"{self.document.path}: line {line}" if line else str(self.document.path)
        if not self.table:
            return file
        if not repeated:
            return f"{file}: [{self.table}]"
        return f"{file}: [[{self.table}]] {self._title() or self.index + 1}"

    def _title(self) -> str | None:
        """What the operator knows it by. A webhook's URL is a secret, so only a site's serves."""
        data = self.document.data[self.table][self.index]
        name, url = data.get("name"), data.get("url")
        if name and isinstance(name, str):
            return quoted(name)
        if self.table == "site" and isinstance(url, str):
            with suppress(OperatorError):
                return quoted(without_scheme(_shown(url)))
        return None


def _shown(url: str) -> str:
    try:
        return parse_site_url(url).url
    except OperatorError:
        return parse_origin(url)


@dataclass(slots=True)
class Entry:
    data: dict[str, Any]
    place: TableLocation
    problems: Problems
    #: For a table inside another: its path from there, such as `assertion "cart": request`.
    within: str = ""

    def read(self, readers: Mapping[str, Reader]) -> dict[str, Any]:
        """The values that are right. Each other key is reported."""
        values = {}
        for key, value in self.data.items():
            if key not in readers:
                self.report(key, unknown_key(key, tuple(readers)), name_key=False)
                continue
            try:
                values[key] = readers[key](value)
            except OperatorError as error:
                self.report(key, str(error))
        return values

    def require(self, key: str, example: str) -> None:
        if key not in self.data:
            self.report("", f"{key} is missing; add {key} = {example}")

    def report(self, key: str, problem: str, *, name_key: bool = True) -> None:
        place = self.place.at(key) if key else self.place
        self.problems.add(place, self.within, key if name_key else "", problem)

    def inner(self, title: str, data: dict[str, Any]) -> "Entry":
        within = f"{self.within}: {title}" if self.within else title
        return Entry(data, self.place.at(*self._steps_to(data)), self.problems, within)

    def _steps_to(self, table: dict[str, Any]) -> KeyPath:
        """Empty for a table that is not in the file as such: a default, or a copy."""
        for key, value in self.data.items():
            if value is table:
                return (key,)
            for index, item in enumerate(value if isinstance(value, list) else ()):
                if item is table:
                    return key, index
        return ()
