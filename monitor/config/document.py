"""One TOML file: its data, where its tables stand, and why it does not parse."""

import re
import tomllib
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any

from monitor.config.files import read_text
from monitor.config.origin import INVISIBLE
from monitor.config.positions import KeyPath, lines_of
from monitor.config.problems import quoted
from monitor.errors import OperatorError

_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
#: Python reads a number of any length in hex, but will not write one as text.
_TOO_LARGE = 10**100
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019\u201a\u00ab\u00bb"
_QUOTE_IT = 'put text in straight quotes, as in interval = "1h"; true and false are lower case'
_ONCE = "set each key and [table] once; a repeated table has double brackets, as in [[site]]"
_BACKSLASH = "a backslash starts an escape; put such text in 'single quotes'"
_CLOSE_IT = "close the quote on the line that opens it"
#: By the start of the parser's message.
_FIXES = {
    "Invalid value": _QUOTE_IT,
    "Expected newline": _QUOTE_IT,
    "Expected '='": 'write key = "value", or start a comment with #',
    "Invalid statement": 'write key = "value", or start a comment with #',
    "Cannot": _ONCE,
    "Duplicate": _ONCE,
    "Unescaped": _BACKSLASH,
    "Invalid hex": _BACKSLASH,
    "Illegal character": _CLOSE_IT,
    "Found invalid character": _CLOSE_IT,
    "Unterminated": _CLOSE_IT,
    "Unclosed array": "put commas between the items, and end the list with ]",
    "Unclosed inline": "keep a { table } on one line, with commas between its keys",
    "Invalid initial": "keep a { table } on one line, with no comma after its last key",
}


class ConfigFile:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        #: The config that includes it, or else the file itself.
        self.root = root.absolute()
        #: Where the file's relative paths start.
        self.folder = path.absolute().parent
        self._text = read_text(path)
        try:
            self.data: dict[str, Any] = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise OperatorError(f"{path}: {_explain(error, self._text)}") from None
        if (key := _key_of_huge_number(self.data)) is not None:
            fix = 'shorten it, or put it "in quotes" if it is text'
            raise OperatorError(f"{path}: {quoted(key)} holds a number of over 100 digits; {fix}")

    def line_of(self, path: KeyPath) -> int | None:
        """The line of a value or, if it is not written, of the nearest table around it."""
        nearest_first = (path[:length] for length in range(len(path), 0, -1))
        return next((self._lines[each] for each in nearest_first if each in self._lines), None)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        return lines_of(self._text)


def _key_of_huge_number(data: dict[str, Any]) -> str | None:
    waiting = list(data.items())
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += ((key, item) for item in value)
        elif isinstance(value, int) and abs(value) >= _TOO_LARGE:
            return key
    return None


def _explain(error: Exception, text: str) -> str:
    """Gives the position but never the line's text, which may hold a secret."""
    position = _POSITION.fullmatch(str(error))
    if not position:
        return "not valid TOML: a value is too long or nested too deep; simplify it"
    lines = text.rstrip("\n").split("\n")
    number = min(int(position[2] or len(lines)), len(lines))
    line = lines[number - 1]
    column = int(position[3] or len(line) + 1)
    where = f"line {number}, column {column}: not valid TOML"
    if odd := _odd_character(line, column):
        return f"{where}: {odd}"
    message = position[1]
    fix = next((fix for start, fix in _FIXES.items() if message.startswith(start)), "correct it")
    if message.startswith(("Cannot", "Duplicate")):
        message = "Set twice"  # the parser's own words quote the key
    return f"{where}: {message[0].lower()}{message[1:]}; {fix}"


def _odd_character(line: str, column: int) -> str | None:
    """What word processors, chat programs and web pages put in place of what was typed."""
    char = line[column - 1 : column]
    if char and not char.isascii() and char not in _CURLY_QUOTES:
        name = f"U+{ord(char):04X} ({unicodedata.name(char, 'unnamed').lower()})"
        if char.isspace() or ord(char) in INVISIBLE:
            return f"a non-breaking or invisible space, {name}; retype it as a plain space"
        return f"the character {name} stands outside quotes; quote the text, or retype it"
    if any(quote in line for quote in _CURLY_QUOTES):
        return 'curly (smart) quotes; retype them as straight quotes, "like these"'
    return None
