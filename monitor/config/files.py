"""Reading text files as editors and spreadsheets save them."""

from pathlib import Path

from monitor import fixes
from monitor.config.sources import note_file
from monitor.errors import OperatorError
from monitor.text.decoding import file_text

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
        text = file_text(raw).rstrip(_END_OF_FILE)
    except UnicodeError as error:
        raise OperatorError(f"{path}: is {error}; save the file as UTF-8") from None
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise OperatorError(f"{path}: line {line}: holds a NUL byte; save the file as UTF-8 text")
    if text.lstrip().startswith("```"):
        raise OperatorError(f"{path}: is in a Markdown fence; remove the lines that start with ```")
    # Files that were joined keep their marks in the middle.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(_LARGEST + 1)
    except OSError as error:
        raise OperatorError(
            f"{path}: cannot be read ({error.strerror}); {fixes.unreadable_file(path)}"
        ) from None
    if len(raw) > _LARGEST:
        raise OperatorError(f"{path}: is over {_LARGEST >> 20} MB; check its path, or split it")
    return raw
