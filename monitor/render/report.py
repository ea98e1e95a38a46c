"""A report: a line that says what matters, and then as many blocks as a reader will read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from monitor.model.change import Change, ChangeType
from monitor.render import sizes
from monitor.render.advice import Commands
from monitor.render.causes import with_ids
from monitor.render.changes import WHICH, Block, Fact, block_of, mark
from monitor.render.grouping import Entry, Rank, entries, rank_of
from monitor.text.strings import clip, counted

MOST_WORDS = 600
NOT_SHOWN = "Not shown:"
#: A text with few spaces counts as a word for so many characters.
_LONGEST_WORD = 16
#: When not all fits, the shares of the words: for one block, and for the names in a line that
#: stands for those left out.
_BLOCK_SHARE = {Rank.CRITICAL: 0.4, Rank.BREAK: 0.3, Rank.REVIEW: 0.12}
_OTHER_BLOCK_SHARE = 0.06
_NAMES_SHARE = {Rank.REVIEW: 0.015, Rank.HARMLESS: 0.0}
_GRAVE_NAMES_SHARE = 0.45
_DELETED = re.compile(r"(?<=\[-)(?:(?!\[-|-\]).)*(?=-\])")


class Part(NamedTuple):
    """The changes of one watch."""

    profile: str | None
    changes: Sequence[Change]
    commands: Commands | None = None
    heading: str = ""
    #: Goes before the name of a finding, where a report is of several sites.
    site: str = ""


class Report(NamedTuple):
    blocks: list[Block]
    #: Each counts and names the findings of entries that there was no room for.
    rest: Sequence[Block] = ()
    #: `12 of 30 entries, and part of 2 more`. Empty if nothing is.
    left_out: str = ""

    @property
    def words(self) -> int:
        return _words_in([*self.blocks, *self.rest])


def headline(changes: Sequence[Change]) -> str:
    """`Breaks: 1 tool withdrawn. To review: 2 new tools (1 destructive).` It counts findings."""
    ranked = [(rank_of(each, each.change), each) for each in changes]
    breaks = _tally(each for rank, each in ranked if rank <= Rank.BREAK)
    new = Counter(each.kind for rank, each in ranked if rank in (Rank.DESTRUCTIVE, Rank.NEW))
    destructive = Counter(each.kind for rank, each in ranked if rank is Rank.DESTRUCTIVE)
    review = [
        counted(count, f"new {kind}")
        + f" ({destructive[kind]:,} destructive)" * (kind in destructive)
        for kind, count in new.items()
    ]
    review += _tally(each for rank, each in ranked if rank is Rank.REVIEW)
    parts = (("Breaks", breaks), ("To review", review))
    return " ".join(f"{label}: {', '.join(some)}." for label, some in parts if some)


def size_line(watches: Iterable[Sequence[Change]]) -> str:
    """Of all the listings whose size changed, together."""
    found = [next((each.sizes for each in changes if each.sizes), (0, 0)) for changes in watches]
    before, after = (sum(each[side] for each in found) for side in (0, 1))
    return f"Size: {sizes.in_words(before, after)}." if before else ""


def report(parts: Sequence[Part], words: int | None, most_blocks: int = MOST_WORDS) -> Report:
    """In at most so many words, or with None in full."""
    parts = [part._replace(changes=with_ids(part.changes)) for part in parts]
    found = [(part, entry) for part in parts for entry in entries(part.changes)]
    found.sort(key=lambda each: each[1].rank)
    if words is None:
        return Report(list(_blocks(found)))
    whole: list[Block] = []
    short: list[Block] = []
    for (_, entry), block in zip(found, islice(_blocks(found), most_blocks), strict=False):
        whole.append(block)
        short.append(_cut(block, int(words * _BLOCK_SHARE.get(entry.rank, _OTHER_BLOCK_SHARE))))
        if _words_in(short) > words:
            break
    if len(whole) == len(found) and _words_in(whole) <= words:
        return Report(whole)
    while True:
        rest = _rest(found[len(short) :], words)
        if not short or _words_in([*short, *rest]) <= words:
            break
        while short and _words_in([*short, *rest]) > words:
            short.pop()
    for place in range(len(short)):  # What room is left goes to the gravest that were cut.
        longer = [*short[:place], whole[place], *short[place + 1 :]]
        if _words_in([*longer, *rest]) <= words:
            short = longer
    cut = sum(a != b for a, b in zip(short, whole, strict=False))
    missing = len(found) - len(short)
    said = [f"{missing:,} of {counted(len(found), 'entry')}"] * bool(missing)
    said += [f"part of {counted(cut, 'entry')} above"] * bool(cut)
    return Report(short, rest, ", and ".join(said))


def count_words(*texts: str) -> int:
    return sum(max(len(text.split()), len(text) // _LONGEST_WORD) for text in texts)


def first_words(text: str, count: int) -> str:
    if count_words(text) <= count:
        return text
    return clip(" ".join(text.split()[:count]) + "…", count * _LONGEST_WORD)


def _tally(changes: Iterable[Change]) -> list[str]:
    counts = Counter((each.kind, each.change) for each in changes)
    return [f"{counted(count, kind)} {type_}" for (kind, type_), count in counts.items()]


def _blocks(found: Iterable[tuple[Part, Entry]]) -> Iterator[Block]:
    """Advice is given once, and what follows from another change only points to it."""
    advised: set[Fact] = set()
    keys: dict[int, set[str]] = {}
    for part, entry in found:
        if id(part) not in keys:
            keys[id(part)] = {change.key for change in part.changes}
        block = block_of(part.profile, entry, part.commands)._replace(heading=part.heading)
        if keys[id(part)].intersection(because := entry.changes[0].because):
            yield block._replace(facts=[Fact("because of", ", ".join(because))], advice=())
            continue
        advice = [each for each in block.advice if each not in advised]
        if not any(each.label == "fix" for each in advice):
            advice = [each for each in advice if each.label != "note"]
        advised.update(each for each in advice if each.label != "note")
        yield block._replace(advice=advice)


def _words_in(blocks: Sequence[Block]) -> int:
    total, heading = 0, ""
    for block in blocks:
        lines = (f"{label} {text}" for label, text in (*block.facts, *block.advice))
        total += count_words(block.type, block.title, *lines)
        total += count_words(block.heading) if block.heading != heading else 0
        heading = block.heading
    return total


def _cut(block: Block, words: int) -> Block:
    """Keeps the first lines in about so many words, and says how many more there are."""
    facts: list[Fact] = []
    for label, text in block.facts:
        if words < 8 and any(each.label != WHICH for each in facts):
            more = counted(len(block.facts) - len(facts), "more line")
            return block._replace(facts=[*facts, Fact("not shown", more)])
        if label == WHICH:
            is_all = block.type is ChangeType.WITHDRAWN
            shown = _names([each.id for each in block.changes], words if is_all else words // 5)
        elif (
            count_words(shown := text) > words
        ):  # What a text now says matters more than what went.
            shown = first_words(
                _DELETED.sub(lambda run: first_words(run[0], 4), text), max(words, 8)
            )
        facts.append(Fact(label, shown))
        words -= count_words(label, shown)
    return block._replace(facts=facts)


def _rest(found: Sequence[tuple[Part, Entry]], words: int) -> list[Block]:
    groups: dict[tuple[Rank, ChangeType], dict[tuple[str, str], Change]] = {}
    for part, entry in found:
        group = groups.setdefault((entry.rank, entry.type), {})
        group.update({(part.site, each.key): each for each in entry.changes})
    blocks, for_grave = [], int(words * _GRAVE_NAMES_SHARE)
    grave = sum(rank not in _NAMES_SHARE for rank, _ in groups)
    for (rank, type_), group in groups.items():
        changes = list(group.values())
        names = [f"{site} {each.id}".lstrip() for (site, _), each in group.items()]
        if rank in _NAMES_SHARE:
            listed = _names(names, int(words * _NAMES_SHARE[rank]))
        else:  # What one line does not need is left for the next.
            listed = _names(names, for_grave * 2 // (grave + 1))
            for_grave, grave = for_grave - count_words(listed), grave - 1
        kinds = {each.kind for each in changes}
        name = counted(len(changes), kinds.pop() if len(kinds) == 1 else "finding")
        facts = [Fact(WHICH, listed)] if listed else []
        blocks.append(Block(type_, name, facts, changes, mark(rank)))
    return blocks


def _names(names: Sequence[str], words: int) -> str:
    shown = []
    for name in names:
        words -= count_words(f"{clip(name, 200)},")
        if words < 0:
            break
        shown.append(clip(name, 200))
    more = len(names) - len(shown)
    return ", ".join(shown) + f" and {more:,} more" * bool(shown and more)
