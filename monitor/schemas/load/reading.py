"""From the bytes of a JSON or YAML document to a JSON value, within limits."""

import json
import re
from typing import Any

from monitor.errors import OperatorError
from monitor.text.decoding import file_text
from monitor.text.jsontext import MAX_DEPTH, is_too_deep
from monitor.text.linked_files import MAX_BYTES

MAX_JSON_BYTES = MAX_BYTES
MAX_YAML_BYTES = 16_000_000


class UnreadableError(OperatorError):
    """One line on why a document cannot be used, to follow its name: `it is empty`."""


def read(data: bytes) -> Any:
    """Raises UnreadableError. A byte order mark, CRLF and UTF-16 change nothing."""
    _check_size(len(data), MAX_JSON_BYTES, "a document")
    try:
        text = file_text(data)
    except UnicodeError as error:
        raise UnreadableError(f"it is {error}; save it as UTF-8") from None
    start = re.search(r"\S", text)
    if start is None:
        raise UnreadableError("it is empty")
    if start[0] == "<":
        raise UnreadableError("it is HTML or XML, not JSON or YAML")
    if text.startswith(("//", "/*"), start.start()):
        raise UnreadableError("it is not valid JSON: it starts with a comment; remove that")
    if start[0] not in "{[":
        return _yaml(text)
    try:
        return _json(text)
    except json.JSONDecodeError as error:
        if text.startswith(("//", "/*"), error.pos):
            # YAML would take the comment for a part of the next key.
            comment = f"it has a comment at line {error.lineno:,}; remove that"
            raise UnreadableError(f"it is not valid JSON: {comment}") from None
        if error.pos >= len(text.rstrip()) or text.rstrip()[-1] not in "}]":
            problem = f"it is cut short: the JSON ends unfinished at line {error.lineno:,}"
        else:
            reason = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            problem = f"it is not valid JSON: {reason} at line {error.lineno:,}"
    try:
        # YAML may be written in braces too.
        return _yaml(text)
    except UnreadableError:
        raise UnreadableError(problem) from None


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UnreadableError(f"it is larger than {limit // 10**6} MB, the limit for {what}")


def _json(text: str) -> Any:
    too_deep = UnreadableError(f"it is nested more than {MAX_DEPTH} levels deep")
    try:
        value = json.loads(text, parse_constant=str)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise UnreadableError("it holds a number with thousands of digits") from None
    if is_too_deep(value):
        raise too_deep
    return value


def _yaml(text: str) -> Any:
    # Imported here, since most documents are JSON and PyYAML is slow to import.
    from monitor.schemas.load.yaml12 import YamlError, load

    _check_size(len(text), MAX_YAML_BYTES, "YAML")
    try:
        return load(text, MAX_DEPTH)
    except YamlError as error:
        raise UnreadableError(str(error)) from None
