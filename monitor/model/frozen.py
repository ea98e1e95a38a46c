"""The base of every model type, and its JSON form."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    """An immutable record. Subclasses repeat `frozen=True`, which type checkers need to see."""


def encode(value: Any) -> str:
    """Write model values as JSON that is valid UTF-8, whatever text they hold."""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        # A lone surrogate is valid in a site's text, and survives only as an escape.
        return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))


def decode(text: str | bytes, kind: type[T]) -> T:
    """Read what `encode` wrote. Raises ValueError if it is not a `kind`."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        # The fast decoder refuses those escapes.
        return msgspec.convert(json.loads(text), kind)
