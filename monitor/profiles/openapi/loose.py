"""Reading a document whose members may be missing, or of the wrong type."""

from typing import Any

Raw = dict[str, Any]


def mapping(value: Any) -> Raw:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""
