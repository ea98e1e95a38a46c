"""The difference between two texts, word by word."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from functools import lru_cache
from io import StringIO
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from monitor.text.strings import collapse_whitespace, spelt_out

#: A word with the space after it. Chinese and Japanese have no spaces, so each character is one.
_WORD = re.compile(r"[^ \n\u2e80-\u9fff]+[ \n]?|[^ \n][ \n]?")
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "。 ")
#: The product of two lengths that `difflib` may be given. Beyond it, all counts as replaced.
_MOST_PAIRS = 100_000
#: `difflib` can take cubic time on words that repeat. Prose needs far fewer steps than this.
_STEPS_FOR_A_WORD = 40
#: Words kept on each side of a change.
CONTEXT_WORDS = 6
GAP = "… "
_TOKEN = re.compile(r" ?(?:\w+|[^ ])")
#: An edit of fewer words and signs than this has its meaning from those beside it.
_SHORT_EDIT = 4


class Piece(NamedTuple):
    action: Literal["same", "deleted", "inserted"]
    #: Ends with its space, if one follows it.
    text: str


class _BoundedMatcher(SequenceMatcher[str]):
    """Takes time in proportion to its input. What it has no steps left for counts as replaced."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new, autojunk=False)
        uses = Counter(new)
        self._steps_before = [0, *accumulate(1 + uses[word] for word in old)]
        self._left = _STEPS_FOR_A_WORD * (len(old) + len(new))

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self._left -= self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if self._left < 0:
            return Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def word_diff(
    before: str, after: str, context: int | None = CONTEXT_WORDS, *, keep_lines: bool = False
) -> list[Piece]:
    """Runs of white space count as one space. With `context`, longer unchanged runs are cut.

    With `keep_lines`, a run that ends a line is given as a line break. It is still no difference.
    """
    pieces = list(_pieces(before, after))
    if keep_lines:
        pieces = list(_with_line_breaks(pieces, before, after))
    if context is None:
        return pieces
    last = len(pieces) - 1
    return [
        _shortened(piece, context * (at > 0), context * (at < last))
        if piece.action == "same"
        else piece
        for at, piece in enumerate(pieces)
    ]


def edit_of(before: str, after: str) -> tuple[str, str]:
    """Both texts without the start and end that they share. It takes linear time."""
    old, new = (_WORD.findall(f"{collapse_whitespace(text)} ") for text in (before, after))
    old, new = _trimmed(_sentences(old), _sentences(new))
    if old and new:
        old, new = (_TOKEN.findall(" " + "".join(each)) for each in (old, new))
        is_short = max(map(len, _trimmed(old, new))) < _SHORT_EDIT
        old, new = _trimmed(old, new, keep=2 * is_short)
    return "".join(old).strip(" "), "".join(new).strip(" ")


def _trimmed(old: list[str], new: list[str], keep: int = 0) -> tuple[list[str], list[str]]:
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    head, tail = max(head - keep, 0), max(tail - keep, 0)
    return old[head : len(old) - tail], new[head : len(new) - tail]


def sides(pieces: Sequence[Piece]) -> tuple[str, str]:
    """The text before and the text after, as far as the pieces hold them."""
    before = "".join(piece.text for piece in pieces if piece.action != "inserted")
    after = "".join(piece.text for piece in pieces if piece.action != "deleted")
    return before.rstrip(" "), after.rstrip(" ")


def marked(pieces: Sequence[Piece]) -> str:
    """One line, in the notation of `git diff --word-diff`: `a [-small-] {+large+} box`."""
    forms = {"same": "{}", "deleted": "[-{}-]", "inserted": "{{+{}+}}"}
    words = (
        forms[action].format(spelt_out(text.rstrip(" "))) + " " * text.endswith(" ")
        for action, text in pieces
    )
    return "".join(words).rstrip(" ")


def _with_line_breaks(pieces: Sequence[Piece], before: str, after: str) -> Iterator[Piece]:
    """A line break takes the place of one space, so the pieces keep their lengths."""
    old, new = (
        StringIO("\n".join(filter(None, map(collapse_whitespace, text.split("\n")))) + " ")
        for text in (before, after)
    )
    for action, text in pieces:
        was = old.read(len(text)) if action != "inserted" else ""
        yield Piece(action, was if action == "deleted" else new.read(len(text)))


@lru_cache(maxsize=16)  # A view words each change several times: in its title, in brief, in full.
def _pieces(before: str, after: str) -> tuple[Piece, ...]:
    old, new = (_WORD.findall(f"{collapse_whitespace(text)} ") for text in (before, after))
    return tuple(
        Piece(action, "".join(piece.text for piece in run))
        for action, run in groupby(_by_sentence(old, new), key=lambda piece: piece.action)
    )


def _by_sentence(old: list[str], new: list[str]) -> Iterator[Piece]:
    """Whole sentences first, so that two small edits far apart in a long text stay small."""
    budget = 10 * _MOST_PAIRS
    for is_same, gone, come in _blocks(_sentences(old), _sentences(new), _MOST_PAIRS):
        if is_same:
            yield Piece("same", "".join(gone))
            continue
        old, new = _WORD.findall("".join(gone)), _WORD.findall("".join(come))
        yield from _by_word(old, new, min(budget, _MOST_PAIRS))
        budget -= min(len(old) * len(new), _MOST_PAIRS)


def _by_word(old: list[str], new: list[str], most_pairs: int) -> Iterator[Piece]:
    for is_same, gone, come in _blocks(old, new, most_pairs):
        if gone:
            yield Piece("same" if is_same else "deleted", "".join(gone))
        if come and not is_same:
            yield Piece("inserted", "".join(come))


def _sentences(words: list[str]) -> list[str]:
    ends = [at for at, word in enumerate(words, 1) if word.endswith(_SENTENCE_ENDS)]
    spans = zip([0, *ends], [*ends, len(words)], strict=True)
    return ["".join(words[start:end]) for start, end in spans if start < end]


def _blocks(
    old: list[str], new: list[str], most_pairs: int
) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Runs of the two lists, and whether they are the same."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    if head:
        yield True, old[:head], new[:head]
    if len(gone) * len(come) > most_pairs:
        yield False, gone, come
    else:
        for tag, i, j, k, m in _BoundedMatcher(gone, come).get_opcodes():
            yield tag == "equal", gone[i:j], come[k:m]
    if tail:
        yield True, old[-tail:], new[-tail:]


def _common_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _shortened(piece: Piece, first: int, last: int) -> Piece:
    words = _WORD.findall(piece.text)
    if len(words) <= first + last + 1:
        return piece
    return Piece("same", "".join([*words[:first], GAP, *words[len(words) - last :]]))
