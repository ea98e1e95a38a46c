"""The base of every model type, and its JSON form."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Frozen(msgspec.Struct, frozen=True, omit_defaults=True):
    """An immutable record. Subclasses repeat `frozen=True`, which type checkers need to see."""


def encode(value: Any) -> str:
    """Write model values as ASCII JSON, the one form in which a lone surrogate survives."""
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))


def decode(text: str | bytes, kind: type[T]) -> T:
    """Read what `encode` wrote. Raises ValueError if it is not a `kind`."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        # The fast decoder refuses lone surrogates, which are valid in a site's text.
        return msgspec.convert(json.loads(text), kind)
