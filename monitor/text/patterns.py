"""Patterns, as in `require`: `*` stands for any text and `?` for one character."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(pattern: str, text: str) -> bool:
    # Ids may hold brackets, so these never open a character class.
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def first_match(patterns: Iterable[str], text: str) -> str | None:
    return next((pattern for pattern in patterns if matches(pattern, text)), None)
