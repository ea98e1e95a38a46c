"""Changes as Markdown, for a comment on a pull request. A site's text is only ever in code."""

import re
from collections.abc import Iterator, Sequence

from monitor.model.change import LOSSES
from monitor.render.changes import Block
from monitor.text.strings import printable


def document(headline: str, sections: Sequence[tuple[str, Sequence[Block], Sequence[str]]]) -> str:
    """Each section is a title, its changes and notes. All but `headline` may be a site's text."""
    parts = [part for section in sections for part in _section(*section)]
    return "\n\n".join([f"## {headline}", *parts])


def code(text: str) -> str:
    """A code span that no backtick in the text can end."""
    text = printable(text)
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _section(title: str, blocks: Sequence[Block], notes: Sequence[str]) -> Iterator[str]:
    if title:
        yield f"### {code(title)}"
    if notes:
        yield _fenced(notes)
    for block in blocks:
        word = f"**{block.type}**" if block.type in LOSSES else block.type
        lines = [f"{fact.label}: {fact.text}" for fact in block.facts]
        yield "\n\n".join([f"{word} {code(block.title)}", *([_fenced(lines)] if lines else [])])


def _fenced(lines: Sequence[str]) -> str:
    text = "\n".join(printable(line) for line in lines)
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
