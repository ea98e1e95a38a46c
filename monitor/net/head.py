"""Parsing a response's status line and headers, as tolerantly as curl does.

The usual parsers are strict because a proxy must be: it shares its connections between users. We
share none, and close any connection on which the end of a response was in doubt.
"""

import re
from typing import NamedTuple

_STATUS_LINE = re.compile(r"HTTP/(\d(?:\.\d)?)[ \t]+([1-9]\d\d)(?!\d)", re.ASCII | re.IGNORECASE)
_LENGTH = re.compile(r"[ \t]*\+?0*(\d{1,18})(?!\d)", re.ASCII)


class MalformedHeadError(ValueError):
    """The message says what is wrong, and quotes nothing of the response."""


class Head(NamedTuple):
    version: str
    status: int
    #: The headers in order, with names in lower case.
    fields: list[tuple[str, str]]
    #: By name, with repeats joined by `, `.
    headers: dict[str, str]
    #: False if it has a line that another program on the path might have read differently.
    tidy: bool


class Framing(NamedTuple):
    """How a body ends: with its last chunk, after `length` bytes, or else with the connection."""

    chunked: bool
    length: int | None
    #: Compression that `Transfer-Encoding` names, in the order in which it was applied.
    codings: list[str]
    #: Whether the connection can carry another request after this body.
    reusable: bool


def parse_head(data: bytes) -> Head:
    """Parse the lines before the empty one. Raises MalformedHeadError."""
    text = data.decode("latin-1")
    status_line = _STATUS_LINE.match(text)
    if status_line is None:
        raise MalformedHeadError("its status line is malformed")
    if "\0" in text:
        raise MalformedHeadError("a header holds a NUL byte")
    lines = text.replace("\r\n", "\n").replace("\r", " ").split("\n")
    tidy = text.count("\r") == text.count("\r\n") == len(lines) - 1
    fields: list[tuple[str, str]] = []
    for line in lines[1:]:
        if line[:1] in (" ", "\t") and fields:
            name, value = fields.pop()
            value, tidy = value + " " + line.lstrip(" \t"), False
        else:
            written, colon, value = line.partition(":")
            if not colon:
                raise MalformedHeadError("a header line has no colon")
            name = written.strip(" \t").lower()
            tidy = tidy and len(name) == len(written)
        fields.append((name, value.strip(" \t")))
    return Head(status_line[1], int(status_line[2]), fields, _joined(fields), tidy)


def framing_of(head: Head, *, bodiless: bool) -> Framing:
    """`bodiless` is for the answer to a HEAD or a CONNECT. Raises MalformedHeadError."""
    headers = head.headers
    options = tokens(headers.get("connection", ""))
    persistent = head.version == "1.1" or (head.version == "1.0" and "keep-alive" in options)
    reusable = head.tidy and persistent and "close" not in options
    stated, transfer = headers.get("content-length"), headers.get("transfer-encoding")
    if bodiless or head.status == 304:
        return Framing(False, 0, [], reusable)
    if head.status in (101, 204):
        announces_a_body = transfer is not None or stated not in (None, "0")
        return Framing(False, 0, [], reusable and head.status == 204 and not announces_a_body)
    if transfer is not None:
        names = tokens(transfer)
        codings = [name for name in names if name not in ("chunked", "identity")]
        if "chunked" in names:
            certain = stated is None and head.version == "1.1" and names == [*codings, "chunked"]
            return Framing(True, None, codings, reusable and certain)
        if codings:
            return Framing(False, None, codings, False)
    if stated is None:
        return Framing(False, None, [], False)
    return Framing(False, _length(stated), [], reusable and stated.isdigit() and transfer is None)


def tokens(value: str) -> list[str]:
    """The items of a header that is a list, in lower case."""
    return [item for part in value.lower().split(",") if (item := part.strip(" \t"))]


def _joined(fields: list[tuple[str, str]]) -> dict[str, str]:
    headers = dict(fields)
    if len(headers) == len(fields):
        return headers
    values: dict[str, list[str]] = {name: [] for name in headers}
    for name, value in fields:
        values[name].append(value)
    return {name: ", ".join(each) for name, each in values.items()}


def _length(stated: str) -> int:
    if stated.isdecimal() and len(stated) <= 18:
        return int(stated)
    lengths = set()
    for part in stated.split(","):
        match = _LENGTH.match(part)
        if match is None:
            raise MalformedHeadError("Content-Length is not a number")
        lengths.add(int(match[1]))
    if len(lengths) > 1:
        raise MalformedHeadError("it has two different values of Content-Length")
    return lengths.pop()
