"""Reading text files as editors and spreadsheets save them."""

import codecs
import re
from pathlib import Path

from monitor.config.sources import note_file
from monitor.errors import OperatorError

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, document or ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file",
    b"\x1f\x8b": "compressed",
    b"{\\rtf": "rich text",
    b"%PDF-": "a PDF",
    b"SQLite format 3": "a database",
}
_LARGEST = 256 * 2**20
_END_OF_FILE = "\x1a\x00"


def read_text(path: Path) -> str:
    """The file's text, with no byte order mark and with `\\n` for every line end."""
    raw = _read_bytes(path)
    note_file(path, raw)
    for start, kind in _NOT_TEXT.items():
        if raw.startswith(start):
            raise OperatorError(f"{path}: is {kind}, not plain text; save it as UTF-8 text or CSV")
    try:
        text = _decode(raw).rstrip(_END_OF_FILE)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise OperatorError(
            f"{path}: line {line}: the encoding is unknown or mixed; save the file as UTF-8"
        ) from None
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise OperatorError(f"{path}: line {line}: holds a NUL byte; save the file as UTF-8 text")
    # Files that were joined keep their marks in the middle.
    return _unfenced(text.lstrip("\ufeff").replace("\n\ufeff", "\n"))


def _unfenced(text: str) -> str:
    """Drop the Markdown fence that comes along from a chat, keeping the line numbers."""
    opening = re.match(r"(\s*)```\w*", text)
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST + 1)
    except OSError as error:
        raise OperatorError(
            f"{path}: cannot be read ({error.strerror}); check its path and permissions"
        ) from None
    if len(raw) > _LARGEST:
        raise OperatorError(f"{path}: is over {_LARGEST >> 20} MB; check its path, or split it")
    return raw


def _decode(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding)
    # In UTF-16, every other byte of ASCII text is zero.
    head = raw[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) * 8 > len(head):
        return raw.decode("utf-16-be" if even > odd else "utf-16-le")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        # Read as Windows-1252, a file that is partly UTF-8 would give other names than it shows.
        valid = raw.decode(errors="ignore")
        if len(valid.encode()) - len(valid) > len(raw) - len(valid.encode()):
            raise
        return raw.decode("cp1252")
