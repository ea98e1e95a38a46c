"""JSON as the standards' reference checkers read it, which is as JavaScript does."""

import hashlib
import json
import re
from typing import Any, NoReturn

from monitor.text.strings import clip, printable

#: What `parse` returns nests at most one level deeper than this, so any code may recurse over it.
MAX_DEPTH = 128

_EXACT_DIGITS = 15
_PLAIN_DIGITS = 21
# An unclosed string takes the rest of the text, so that no position is scanned twice.
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}


class NotJsonError(ValueError):
    """The message says why, and holds nothing of the text."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def parse(source: bytes | str, *, top_level: bool = False) -> Any:
    """Read JSON, or raise NotJsonError. Bytes must be UTF-8, and may open with a byte order mark.

    Numbers have a double's precision, so one that is too large is infinite. An array or object
    below `MAX_DEPTH` is checked like the rest, then holds only a digest of its content. A caller
    that reads only the `top_level` saves the search for those, and must not recurse.
    """
    try:
        text = source if isinstance(source, str) else source.decode("utf-8-sig")
        value = _decode(text)
    except UnicodeDecodeError:
        raise NotJsonError("it is not UTF-8") from None
    except RecursionError:
        return _decode(_fold(text))
    may_be_deep = not top_level and text.count("[") + text.count("{") > MAX_DEPTH
    return _decode(_fold(text)) if may_be_deep and is_too_deep(value) else value


def text_of(body: bytes) -> str:
    """A body as `fetch` reads it: UTF-8, with no byte order mark and U+FFFD for a bad byte."""
    return body.decode("utf-8", "replace").removeprefix("\ufeff")


def equal(left: Any, right: Any) -> bool:
    """`1` equals `1.0` and never `true`, at any depth. The order of keys does not count."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def canonical(value: Any) -> str:
    """ASCII text that is the same for values that are `equal`, and for no others."""
    return json.dumps(_whole_numbers(value), sort_keys=True, separators=(",", ":"))


def type_name(value: Any) -> str:
    """`object`, `array`, `string`, `number`, `boolean` or `null`."""
    return _TYPE_NAMES[type(value)]


def brief(value: Any, limit: int = 80) -> str:
    """A value as one short, printable line of JSON, for a message."""
    return clip(printable(json.dumps(value, ensure_ascii=False)[: limit + 1]), limit)


def _integer(digits: str) -> int | float:
    if len(digits) <= _EXACT_DIGITS:
        return int(digits)
    # Unlike int(), float() takes any length in linear time.
    return int(float(digits)) if len(digits) <= _PLAIN_DIGITS else float(digits)


def _refuse(constant: str) -> NoReturn:
    raise NotJsonError(f"{constant} is not a JSON value")


_DECODER = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse)


def _decode(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        # No column: it moves with a timestamp in the body, while the fault stays the same.
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        if not text.strip():
            raise NotJsonError("it is empty") from None
        raise NotJsonError(reason[0].lower() + reason[1:], error.lineno) from None


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def _fold(text: str) -> str:
    """Cut text into layers that the decoder can take, and put digests for all but the top one."""
    layers: list[list[str]] = [[]]
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        at = token.start()
        if text[at] in "[{":
            if depth == MAX_DEPTH * len(layers):
                layers[-1].append(text[start:at])
                layers.append([])
                start = at
            depth += 1
        elif text[at] in "]}":
            depth -= 1
            if len(layers) > 1 and depth == MAX_DEPTH * (len(layers) - 1):
                inner = "".join(layers.pop()) + text[start : at + 1]
                layers[-1].append(_stand_in(_decode(inner)))
                start = at + 1
    if len(layers) > 1:
        raise NotJsonError("an array or object is never closed")
    return "".join(layers[0]) + text[start:]


def _stand_in(value: Any) -> str:
    if not value:
        return "[]" if isinstance(value, list) else "{}"
    digest = hashlib.sha256(canonical(value).encode()).hexdigest()[:32]
    return f'["…{digest}"]' if isinstance(value, list) else f'{{"…":"{digest}"}}'


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
