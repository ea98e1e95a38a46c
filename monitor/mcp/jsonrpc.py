"""Reading JSON-RPC messages, whose parts may be of any type."""

from typing import Any

from monitor.model import jsontext


def parse(text: str) -> Any:
    """The value, or None if the text is not JSON."""
    try:
        return jsontext.parse(text)
    except jsontext.NotJsonError:
        return None


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: Any) -> list[str]:
    """An array's strings."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
