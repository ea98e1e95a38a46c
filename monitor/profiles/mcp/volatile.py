"""Masking text that differs on every start of a server, such as today's date."""

import re
from collections.abc import Sequence
from typing import Any

MASK = "[volatile]"

#: Masking these would change what a schema means.
_STRUCTURE = ("$schema", "type", "pattern", "format")


def masked(value: Any, patterns: Sequence[str], key: str = "") -> Any:
    """A JSON value with each match replaced, in names too. `key` is what it stands under."""
    if not patterns:
        return value
    if isinstance(value, dict):
        return {masked(k, patterns): masked(inner, patterns, k) for k, inner in value.items()}
    if isinstance(value, list):
        return [masked(inner, patterns, key) for inner in value]
    if isinstance(value, str) and key not in _STRUCTURE:
        return masked_text(value, patterns)
    if key in ("default", "examples") and type(value) in (int, float):
        return MASK if any(re.fullmatch(each, str(value)) for each in patterns) else value
    return value


def masked_text(text: str, patterns: Sequence[str]) -> str:
    """No pattern matches within a mask, so a text can be masked twice."""
    for pattern in patterns:
        parts = text.split(MASK)
        text = MASK.join(re.sub(pattern, lambda match: match[0] and MASK, each) for each in parts)
    return text
