"""Changes as Markdown, for a comment on a pull request. A site's text is only ever in code."""

import re
from collections.abc import Iterator, Sequence

from monitor.model.change import LOSSES
from monitor.render.changes import Block
from monitor.text.strings import clip, counted, printable

#: GitHub refuses a comment of over 65,536 characters.
LONGEST = 60_000
_LONGEST_LINE = 4_000


def document(headline: str, sections: Sequence[tuple[str, Sequence[Block], Sequence[str]]]) -> str:
    """Each section is a title, its changes and notes. All but `headline` may be a site's text."""
    parts = [part for section in sections for part in _section(*section)]
    kept, size = [f"## {headline}"], 0
    for number, part in enumerate(parts):
        size += len(part) + 2
        if size > LONGEST:
            rest = counted(len(parts) - number, "more entry", "more entries")
            kept.append(f"And {rest}. The same command without `--markdown` shows them all.")
            break
        kept.append(part)
    return "\n\n".join(kept)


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
    text = "\n".join(printable(clip(line, _LONGEST_LINE)) for line in lines)
    fence = "`" * max(3, _longest_run(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
