"""The line of each key, table and list item in valid TOML, which `tomllib` does not keep."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator

#: The keys and list indexes that lead to a value: `("site", 0, "assertion", 2, "id")`.
KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}'
    r"|'''(?:[^']++|'(?!''))*+'{3,5}"
    r'|"(?:[^"\\]++|\\.)*+"'
    r"|'[^']*+'"
    r"|#[^\n]*+"
    r"|[\[\]{},=.\n]"
    r"""|[^\s\[\]{},=.#"']++""",
    re.DOTALL,
)


def lines_of(text: str) -> dict[KeyPath, int]:
    """A table that is written in several places has its first line."""
    scanner = _Scanner(text)
    scanner.read_document()
    return scanner.lines


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for token in _TOKEN.findall(text):
        if not token.startswith("#"):
            yield token, line
        line += token.count("\n")


class _Scanner:
    def __init__(self, text: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        #: How many `[[headers]]` each list of tables has had so far.
        self._counts: Counter[KeyPath] = Counter()
        self._tokens = _tokens(text)
        self._token, self._line = "\n", 1

    def read_document(self) -> None:
        table: KeyPath = ()
        while self._skip("\n"):
            if self._token == "[":
                table = self._read_header()
            else:
                self._read_pair(table)

    def _read_header(self) -> KeyPath:
        self._advance()
        repeated = self._token == "["
        self._skip("[")
        path: KeyPath = ()
        keys = self._read_keys()
        for position, key in enumerate(keys, 1):
            path = self._mark((*path, key))
            if repeated and position == len(keys):
                self._counts[path] += 1
            if path in self._counts:
                path = self._mark((*path, self._counts[path] - 1))
        self._skip("]")
        return path

    def _read_pair(self, path: KeyPath) -> None:
        for key in self._read_keys():
            path = self._mark((*path, key))
        self._advance()
        self._read_value(path)

    def _read_keys(self) -> list[str]:
        keys: list[str] = []
        while self._skip(".") not in ("=", "]", ""):
            is_quoted = self._token[0] in "\"'"
            keys.append(tomllib.loads(f"k = {self._token}")["k"] if is_quoted else self._token)
            self._advance()
        return keys

    def _read_value(self, path: KeyPath) -> None:
        opening = self._token
        if opening not in ("[", "{"):
            while self._token not in (",", "]", "}", "\n", ""):
                self._advance()
            return
        self._advance()
        index = 0
        while self._skip(",", "\n") not in ("]", "}", ""):
            if opening == "{":
                self._read_pair(path)
            else:
                self._read_value(self._mark((*path, index)))
                index += 1
        self._advance()

    def _mark(self, path: KeyPath) -> KeyPath:
        self.lines.setdefault(path, self._line)
        return path

    def _skip(self, *tokens: str) -> str:
        """Move past any of these. Returns the next token, which is empty at the end."""
        while self._token in tokens:
            self._advance()
        return self._token

    def _advance(self) -> None:
        self._token, self._line = next(self._tokens, ("", self._line))
