"""Telling a text document from an HTML page, where servers often name the wrong type."""

import re

from monitor.net import Exchange, Fault
from monitor.profiles.shared.diagnosis import SNIFFED_BYTES, media_type
from monitor.text.decoding import page_text

# Markdown may open with a comment too, so what follows the comments decides.
_PAGE = re.compile(
    r"(?:\s|<!--(?>.*?-->)|<\?xml[^>]*+>)*+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
MARKDOWN_TYPES = ("text/markdown", "text/x-markdown")
_JSON_OBJECT = re.compile(r'\s*+\{\s*+["}]')
_MARKDOWN_HEADING = re.compile(r"(?:\s|<!--(?>.*?-->))*+(?:#|---)", re.DOTALL)


def text_of(body: bytes) -> str:
    """UTF-8, which both standards ask for, unless a byte order mark says otherwise."""
    return page_text(body, "text/plain; charset=utf-8")


def is_truncated(exchange: Exchange) -> bool:
    """Whether the body is sound as far as our limit, where we stopped reading."""
    return exchange.failure is not None and exchange.failure.fault is Fault.OVER_LIMIT


def opens_as_html(exchange: Exchange) -> bool:
    return bool(_PAGE.match(_start(exchange)))


def is_html(exchange: Exchange) -> bool:
    """Whether it opens as HTML, or is called HTML and does not open as Markdown."""
    if media_type(exchange) == "text/html":
        return not _MARKDOWN_HEADING.match(_start(exchange))
    return opens_as_html(exchange)


def is_markdown(exchange: Exchange) -> bool:
    """Whether it is called Markdown, or is text that opens as Markdown."""
    called = media_type(exchange)
    is_text = called in ("", "text/plain", "text/html")
    return called in MARKDOWN_TYPES or (is_text and bool(_MARKDOWN_HEADING.match(_start(exchange))))


def is_blank(exchange: Exchange) -> bool:
    return not (
        exchange.failure or _start(exchange).strip() or exchange.body[SNIFFED_BYTES:].strip()
    )


def is_json(exchange: Exchange) -> bool:
    return media_type(exchange).endswith("json") or bool(_JSON_OBJECT.match(_start(exchange)))


def _start(exchange: Exchange) -> str:
    return text_of(exchange.body[:SNIFFED_BYTES])
