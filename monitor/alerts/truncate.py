"""Cutting text and lists to a receiver's limit. Pure."""

import json
from bisect import bisect_right
from collections.abc import Callable


def most(count: int, size: Callable[[int], int], limit: int) -> int:
    """How many of `count` things fit, where `size(n)` is the size with the first n of them."""
    if size(count) <= limit:
        return count
    return bisect_right(range(1, count), limit, key=size)


def cut(text: str, limit: int, escape: Callable[[str], str] = str) -> str:
    """Escape printable text, and keep it within `limit` bytes without cutting an escape in two.

    Receivers count characters, each in its own way. None counts more than there are bytes.
    """
    return escape(_shorten(text, limit, lambda part: len(escape(part).encode())))


def cut_for_json(text: str, limit: int) -> str:
    """Keep any text within `limit` bytes of ASCII JSON."""
    return _shorten(text, limit, lambda part: len(json.dumps(part)))


def _shorten(text: str, limit: int, size: Callable[[str], int]) -> str:
    if len(text) <= limit and size(text) <= limit:
        return text
    return text[: most(min(len(text), limit), lambda n: size(text[:n] + "…"), limit)] + "…"
