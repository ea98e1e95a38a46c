"""Printing for people and for programs. All text passes through `printable` here."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TextIO

import click

from monitor.render.tones import tone
from monitor.text.strings import printable

_COLOURS = {"ok": "green", "bad": "red", "warn": "yellow", "doubt": "yellow"}


class Styled(NamedTuple):
    text: str
    colour: str | None = None
    bold: bool = False


Cell = str | Styled


def toned(word: str) -> Styled:
    """A state, verdict, outcome or change in its own colour."""
    return Styled(word, _COLOURS.get(tone(word)))


def bold(text: str) -> Styled:
    return Styled(text, bold=True)


def dim(text: str) -> Styled:
    return Styled(text, "bright_black")


def say(*cells: Cell, err: bool = False) -> None:
    """Print one line, joined from cells."""
    stream = sys.stderr if err else sys.stdout
    colour = _wants_colour(stream)
    print(inert("".join(_render(cell, colour) for cell in cells).rstrip()), file=stream, flush=True)


def say_field(label: str, text: str) -> None:
    """A line under a finding or a change."""
    say(dim(f"    {label:<11}"), text)


def inert(line: str) -> str:
    """A CI runner obeys a line of a log that starts with `::`, or holds `##[` anywhere."""
    line = line.replace("##[", "##\\[")
    return line.replace("::", "\\::", 1) if line.lstrip().startswith("::") else line


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Print aligned columns. The last is not padded, so it may hold a sentence."""
    lines: list[Sequence[Cell]] = [[bold(title.upper()) for title in header], *rows]
    widths = [max(_width(line[column]) for line in lines) for column in range(len(header))]
    colour = _wants_colour(sys.stdout)
    for line in lines:
        cells = (
            _render(cell, colour) + " " * (width - _width(cell))
            for cell, width in zip(line, widths, strict=True)
        )
        print("  ".join(cells).rstrip())


def print_json(document: Any) -> None:
    """One document: indented on a terminal, else on one line."""
    text = json.dumps(document, indent=2 if sys.stdout.isatty() else None)
    print(text.replace("##[", "##\\u005b"), flush=True)  # See `inert`.


def print_json_line(document: Any) -> None:
    print(json.dumps(document), flush=True)


class Progress:
    """A counter on the last line of stderr, on a terminal only."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._shown = sys.stderr.isatty()
        self._draw()

    def step(self) -> None:
        self._done += 1
        self._draw()

    def clear(self) -> None:
        """Call before printing anything else."""
        self._write("")

    def _draw(self) -> None:
        pending = self._done < self._total
        self._write(f"{self._label} {self._done:,} of {self._total:,}" if pending else "")

    def _write(self, text: str) -> None:
        if self._shown:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _width(cell: Cell) -> int:
    return len(_render(cell, colour=False))


def _render(cell: Cell, colour: bool) -> str:
    if isinstance(cell, str):
        return printable(cell)
    text = printable(cell.text)
    return click.style(text, fg=cell.colour, bold=cell.bold or None) if colour else text
