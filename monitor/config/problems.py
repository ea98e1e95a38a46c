"""Collecting every error, so that the operator mends them in one go."""

import difflib
from collections.abc import Iterable

from monitor.errors import OperatorError
from monitor.text.strings import clip, counted, printable

_MOST_SHOWN = 50


class Problems:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self.count = 0

    def add(self, *parts: object) -> None:
        """Parts run from the file to the fix. They become text only if they will be shown."""
        self.count += 1
        if len(self._lines) < _MOST_SHOWN:
            self._lines.append(printable(": ".join(filter(None, map(str, parts)))))

    def raise_any(self) -> None:
        lines = list(self._lines)
        if hidden := self.count - len(lines):
            lines.append(f"and {counted(hidden, 'more error')}; mend these to see the rest")
        if lines:
            raise OperatorError("\n".join(lines))


def name_taken(name: str, place: object) -> str:
    return f"the name {quoted(name)} is used twice, also at {place}; rename one"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    close = difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=cutoff)
    return close[0] if close else None


def quoted(text: str) -> str:
    """Text for a message, unless it may be a URL or a key that was pasted in the wrong place."""
    if "://" in text or "whsec_" in text:
        return "(not shown)"
    return f'"{printable(clip(text, 60))}"'
