"""Reading a target's output as lines and as JSON."""

import json
from enum import Enum
from typing import Any

from monitor.text import jsontext
from monitor.text.jsonvalues import dig, sequence, walk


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


def keys_within(value: Any) -> set[str]:
    return {key for part in walk(value) if isinstance(part, dict) for key in part}


def elements(value: Any) -> list[str]:
    """The elements of the outermost arrays, each as compact JSON."""
    if isinstance(value, dict):
        return [element for part in value.values() for element in elements(part)]
    return [compact(element) for element in sequence(value)]


def refs(value: Any) -> list[str]:
    """The `ref` of each array element that has one, at any depth."""
    found = (dig(element, "ref") for part in walk(value) for element in sequence(part))
    return list(dict.fromkeys(filter(is_name, found)))
