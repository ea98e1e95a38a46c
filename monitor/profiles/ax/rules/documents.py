"""Reading a target's output as lines and as JSON."""

import json
from collections.abc import Iterator
from enum import Enum
from typing import Any

from monitor.text import jsontext


class _NotJson(Enum):
    NOT_JSON = "not JSON"


#: Stands for a text that does not parse, since None is JSON's null.
NOT_JSON = _NotJson.NOT_JSON


def parse(text: str) -> Any:
    try:
        return jsontext.parse(text)
    except jsontext.NotJsonError:
        return NOT_JSON


def parse_lines(text: str) -> list[Any] | None:
    """The document on each line that is not blank, or None if a line is not JSON."""
    documents = []
    for line in filled_lines(text):
        if (document := parse(line)) is NOT_JSON:
            return None
        documents.append(document)
    return documents


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def lines(text: str) -> list[str]:
    """Only a line feed ends a line: `str.splitlines` knows more ends than the standard does."""
    text = text.rstrip("\r\n")
    return [line.removesuffix("\r") for line in text.split("\n")] if text else []


def filled_lines(text: str) -> list[str]:
    """The lines that are not blank, trimmed."""
    return [line for line in map(str.strip, text.split("\n")) if line]


def first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0].strip()


def is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def is_name(value: Any) -> bool:
    """A string that is not empty, though it may be blank."""
    return isinstance(value, str) and bool(value)


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: Any) -> list[Any]:
    """An array's elements. Anything else has none."""
    return value if isinstance(value, list) else []


def strings(value: Any) -> list[str]:
    """An array's strings."""
    return [item for item in items(value) if isinstance(item, str)]


def walk(value: Any) -> Iterator[Any]:
    """The value and all within it, depth first."""
    stack = [value]
    while stack:
        yield (value := stack.pop())
        if isinstance(value, dict):
            stack.extend(reversed(value.values()))
        elif isinstance(value, list):
            stack.extend(reversed(value))


def keys_within(value: Any) -> set[str]:
    return {key for part in walk(value) if isinstance(part, dict) for key in part}


def elements(value: Any) -> list[str]:
    """The elements of the outermost arrays, each as compact JSON."""
    if isinstance(value, dict):
        return [element for part in value.values() for element in elements(part)]
    return [compact(element) for element in items(value)]


def refs(value: Any) -> list[str]:
    """The `ref` of each array element that has one, at any depth."""
    found = (dig(element, "ref") for part in walk(value) for element in items(part))
    return list(dict.fromkeys(filter(is_name, found)))
