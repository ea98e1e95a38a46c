"""Reading a JSON value whose members may be missing, or of the wrong type."""

from collections.abc import Iterator
from typing import Any

Raw = dict[str, Any]


def mapping(value: Any) -> Raw:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def strings(value: Any) -> list[str]:
    return [item for item in sequence(value) if isinstance(item, str)]


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    return text(dig(value, *keys))


def walk(value: Any) -> Iterator[Any]:
    """The value and all within it, depth first."""
    stack = [value]
    while stack:
        yield (value := stack.pop())
        if isinstance(value, dict):
            stack.extend(reversed(value.values()))
        elif isinstance(value, list):
            stack.extend(reversed(value))
