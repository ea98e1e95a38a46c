"""Decoding a body as a browser does (the WHATWG Encoding and HTML standards)."""

import re
from contextlib import suppress
from html.parser import HTMLParser

import webencodings

from monitor.net.exchange import Exchange

#: The standard looks at 1,024 bytes first, but browsers also obey a later `<meta>`.
_SCANNED_BYTES = 16_384
# Possessive, or a long run of spaces would be tried in every split, on the event loop.
_CHARSET = re.compile(r"""charset\s*+=\s*+["']?\s*+([^\s;"',]+)""", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*?encoding\s*=\s*["']([^"']+)""")
_MAY_BE_HTML = ("", "text/html", "application/xhtml+xml")
# The standard decodes these labels with a superset of Python's codec of the same name.
_SUPERSETS = {"gbk": "gb18030"}


def decode(exchange: Exchange) -> str:
    """The body as text, by its byte order mark, else `Content-Type`, else its own declaration.

    With none of these it is UTF-8 if it is valid as that, and otherwise Windows-1252.
    """
    content_type = exchange.header("content-type") or ""
    encoding = _known(_CHARSET.findall(content_type)) or _declared(exchange.body, content_type)
    if encoding is None:
        encoding = "utf-8" if is_utf8(exchange.body) else "windows-1252"
    text: str = webencodings.decode(exchange.body, _SUPERSETS.get(encoding, encoding))[0]
    return text


def is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True


def _declared(body: bytes, content_type: str) -> str | None:
    start = body[:_SCANNED_BYTES].decode("latin-1")
    finder = _MetaFinder()
    if content_type.partition(";")[0].strip().lower() in _MAY_BE_HTML:
        with suppress(AssertionError):  # The parser's way to refuse a section such as `<![x]>`.
            finder.feed(start)
    xml = _XML_DECLARATION.match(start)
    encoding = _known([*finder.labels, *(xml.groups() if xml else ())])
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8" if encoding in ("utf-16le", "utf-16be") else encoding


def _known(labels: list[str]) -> str | None:
    """The standard's name for the first of these labels that it knows."""
    return next((found.name for found in map(webencodings.lookup, labels) if found), None)


class _MetaFinder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.labels: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "meta":
            return
        values = {name: value or "" for name, value in reversed(attrs)}
        if "charset" in values:
            self.labels.append(values["charset"])
        elif values.get("http-equiv", "").lower() == "content-type":
            self.labels += _CHARSET.findall(values.get("content", ""))
