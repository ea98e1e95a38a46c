"""Lists of sites: one a line, or a CSV, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from monitor.config import values
from monitor.config.files import read_text
from monitor.config.origin import INVISIBLE, parse_origin
from monitor.config.problems import Problems, quoted
from monitor.errors import OperatorError

#: Headings of the column that holds the site, the most certain first.
_SITE_HEADINGS = [
    heading + plural
    for heading in ("url", "domain", "site", "website", "origin", "hostname", "host")
    for plural in ("", "s")
]
_DELIMITERS = ",;\t|"
_QUOTES = "\"'\u201c\u201d\u201e\u2018\u2019"
_PADDING = f"{_DELIMITERS}{_QUOTES} \u00a0"
_LINES_ABOVE_HEADER = 100
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
#: What a program leaves behind when its coloured output is sent to a file.
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_END_COMMENT = re.compile(r"(?:^|\s)#.*")
# Within a URL's query a delimiter is only text, unless another URL follows it.
_SEVERAL_COLUMNS = re.compile(r"\t|^[^?]*[,;|]|[,;|]\s*https?://")
_ADD_HEADER = 'list one site a line, or add a header that names a "url", "domain" or "site" column'


class WatchlistLine(NamedTuple):
    path: Path
    number: int

    def __str__(self) -> str:
        return f"{self.path}: line {self.number}"


class WatchlistRow(NamedTuple):
    line: WatchlistLine
    origin: str
    name: str
    labels: dict[str, str]


class _Header(NamedTuple):
    #: Its index among the lines.
    at: int
    delimiter: str
    #: Empty for a column that is not read.
    headings: list[str]
    site_column: int


def read_origins(path: Path | str) -> list[str]:
    """Each site once, in the order written."""
    problems = Problems()
    origins = list(dict.fromkeys(row.origin for row in read_rows(Path(path), problems)))
    problems.raise_any()
    if not origins:
        raise OperatorError(f"{path}: lists no sites; {_ADD_HEADER}")
    return origins


def read_rows(path: Path, problems: Problems) -> Iterator[WatchlistRow]:
    """The good rows, repeats included. Raises OperatorError if the file cannot be read at all."""
    lines = _COLOUR.sub("", read_text(path)).split("\n")
    delimiters = _DELIMITERS
    if sep := _SEP_LINE.fullmatch(lines[0]):
        delimiters, lines[0] = sep[1].strip('"') or delimiters, ""
    header = _find_header(lines, delimiters)
    if header is None:
        return _list_rows(path, lines, problems)
    _check_header(path, lines, header)
    return _table_rows(path, lines, header, problems)


def _list_rows(path: Path, lines: list[str], problems: Problems) -> Iterator[WatchlistRow]:
    for number, text in enumerate(lines, 1):
        # A spreadsheet pads rows with delimiters, and quotes what it likes.
        cell = _END_COMMENT.sub("", _visible(text).lstrip(_PADDING)).rstrip().rstrip(_PADDING)
        if not cell or cell.lower() in _SITE_HEADINGS:
            continue
        try:
            if _SEVERAL_COLUMNS.search(cell):
                raise OperatorError(f"the row has several columns; {_ADD_HEADER}")
            yield WatchlistRow(WatchlistLine(path, number), _origin(_clean(cell)), "", {})
        except OperatorError as error:
            problems.add(WatchlistLine(path, number), error)


def _table_rows(
    path: Path, lines: list[str], header: _Header, problems: Problems
) -> Iterator[WatchlistRow]:
    at = header.at + 1
    while at < len(lines):
        line = WatchlistLine(path, at + 1)
        if lines[at].lstrip().startswith("#"):
            at += 1
            continue
        try:
            cells, length = _record(lines, at, header.delimiter)
            at += length - 1
            if row := _row(line, cells, header):
                yield row
        except OperatorError as error:
            problems.add(line, error)
        at += 1


def _record(lines: list[str], at: int, delimiter: str) -> tuple[list[str], int]:
    """The cells that start at a line, and how many lines they take."""
    if '"' not in lines[at]:
        return [_clean(cell) for cell in lines[at].split(delimiter)], 1
    try:
        cells = _parse(lines, at, delimiter, strict=False)
        length = 1 + sum(cell.count("\n") for cell in cells)
        if length > 1:  # an unclosed quote would swallow the rows below it
            _parse(lines, at, delimiter, strict=True)
    except csv.Error:
        raise OperatorError("a quote is never closed; close or remove it") from None
    return [_clean(cell) for cell in cells], length


def _parse(lines: list[str], at: int, delimiter: str, *, strict: bool) -> list[str]:
    rest = (lines[index] + "\n" for index in range(at, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return next(reader)


def _row(line: WatchlistLine, cells: list[str], header: _Header) -> WatchlistRow | None:
    site = cells[header.site_column] if header.site_column < len(cells) else ""
    if not any(cells) or site.startswith("#") or (not site and cells[0].startswith("#")):
        return None
    if _heading(site) == header.headings[header.site_column]:
        return None  # the header again, where files were joined
    extra = " ".join(cells[len(header.headings) :]).strip()
    if extra and not extra.startswith("#") and " #" not in site:
        raise OperatorError("the row has more cells than the header; quote the cell that is split")
    if not site:
        heading = header.headings[header.site_column]
        raise OperatorError(f"the {heading} is empty; fill it in, or start the line with #")
    labels = {
        head: cell for head, cell in zip(header.headings, cells, strict=False) if head and cell
    }
    del labels[header.headings[header.site_column]]
    try:
        name = values.name(labels.pop("name")) if "name" in labels else ""
    except OperatorError as error:
        raise OperatorError(f"the name {error}") from None
    return WatchlistRow(line, _origin(_END_COMMENT.sub("", site)), name, labels)


def _find_header(lines: list[str], delimiters: str) -> _Header | None:
    """The last line that could be a header before the first site: a title may read "Sites" too."""
    header = None
    written = ((at, text) for at, text in enumerate(lines) if text.strip())
    for at, text in islice(written, _LINES_ABOVE_HEADER):
        if re.match(r"\s*#(?![,;\t|])", text):
            continue
        has_site = _has_site(text)
        # A heading such as "k8s.team" looks like a site, but then only a title can stand above it.
        if has_site and header and sum(map(bool, header.headings)) > 1:
            break
        found = _as_header(lines, at, delimiters)
        if has_site and header and not found:
            break
        header = found or header
    if header and len(header.headings) == 1 and any(map(_has_site, lines[: header.at])):
        return None
    return header


def _as_header(lines: list[str], at: int, delimiters: str) -> _Header | None:
    found = []
    for delimiter in delimiters:
        try:
            cells, length = _record(lines, at, delimiter)
        except OperatorError:
            continue
        headings = [_heading(cell) for cell in cells]
        if known := [heading for heading in _SITE_HEADINGS if heading in headings]:
            found.append(_Header(at + length - 1, delimiter, headings, headings.index(known[0])))
    return max(found, key=lambda header: len(header.headings), default=None)


def _check_header(path: Path, lines: list[str], header: _Header) -> None:
    named = Counter(filter(None, header.headings))
    if twice := next((heading for heading, count in named.items() if count > 1), None):
        where = WatchlistLine(path, header.at + 1)
        raise OperatorError(f"{where}: two columns are named {quoted(twice)}; rename one")
    for number, text in enumerate(lines[: header.at], 1):
        if _has_site(text) and not text.lstrip().startswith("#"):
            fix = "move it below the header, or start the line with #"
            raise OperatorError(
                f"{WatchlistLine(path, number)}: a site stands above the header; {fix}"
            )


def _has_site(text: str) -> bool:
    for cell in re.split(f"[{_DELIMITERS}]", _END_COMMENT.sub("", text)):
        try:
            origin = _origin(_clean(cell))
        except OperatorError:
            continue
        if not origin.endswith((".csv", ".tsv", ".txt", ".xlsx")):  # a file's name as the title
            return True
    return False


def _origin(cell: str) -> str:
    cell = cell.strip(_QUOTES + " ")
    if " " in cell:
        raise OperatorError("the site has a space in it; correct it, or start the line with #")
    origin = parse_origin(cell)
    # One word is a valid host, but here it is far more often a title, "n/a" or "Total".
    host = origin.partition("://")[2]
    if "." not in host and ":" not in host and host != "localhost" and "://" not in cell:
        raise OperatorError(
            f"{quoted(host)} is not a domain; write it in full, or start the line with #"
        )
    return origin


def _heading(cell: str) -> str:
    heading = cell.strip(_QUOTES + ": ").lower().replace(" ", "_")
    return "" if heading == "#" else heading


def _clean(cell: str) -> str:
    return " ".join(_visible(cell).split())


def _visible(text: str) -> str:
    return text if text.isascii() else values.composed(text.translate(INVISIBLE))
