"""Changes as entries: each cause once, the gravest first. Every view takes its order from here."""

from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.observation import WHOLE
from monitor.render import causes

#: More findings than this that failed, came or went alike are one entry.
_FEW = 3
HINTS = "hints"


class Rank(IntEnum):
    CRITICAL = 0
    BREAK = 1
    DESTRUCTIVE = 2
    NEW = 3
    REVIEW = 4
    HARMLESS = 5


class Entry(NamedTuple):
    """Causes that touch just the same findings."""

    rank: Rank
    type: ChangeType
    changes: Sequence[Change]
    #: One for each cause, the gravest first.
    details: Sequence[Detail]
    #: It has all of its findings, which failed, came or went.
    is_whole: bool = False


def entries(changes: Sequence[Change]) -> list[Entry]:
    """Within a rank, breaks keep their order, and what needs review goes by gravity and width."""
    places = {change.key: place for place, change in enumerate(changes)}
    found = [
        *_of_findings([each for each in changes if _is_whole(each)]),
        *_of_causes([each for each in changes if not _is_whole(each)]),
    ]

    def order(entry: Entry) -> tuple[int, ...]:
        weight = (-entry.type.gravity, -len(entry.changes)) if entry.rank is Rank.REVIEW else ()
        return entry.rank, *weight, places[entry.changes[0].key]

    return sorted(found, key=order)


def is_new(change: Change) -> bool:
    return any((each.type, each.subject) == (ChangeType.EXPANDED, WHOLE) for each in change.details)


def rank_of(change: Change, type_: ChangeType) -> Rank:
    """Of one type of difference within a change."""
    if change.critical and type_ is change.change:
        return Rank.CRITICAL
    if type_.gravity >= ChangeType.RISKY.gravity:
        return Rank.BREAK
    if is_new(change):
        hints = (each.after or "" for each in change.details if each.subject == HINTS)
        is_destructive = any(map(_says_destructive, hints))
        return Rank.DESTRUCTIVE if is_destructive else Rank.NEW
    return Rank.REVIEW if type_ in (*LOSSES, ChangeType.EXPIRING) else Rank.HARMLESS


def _says_destructive(hints: str) -> bool:
    return "destructive" in hints and "not destructive" not in hints


def _is_whole(change: Change) -> bool:
    return not change.details or not all(each.is_of_terms for each in change.details)


def _of_findings(changes: Sequence[Change]) -> Iterator[Entry]:
    alike: dict[Hashable, list[Change]] = {}
    for change in changes:
        likeness = change.key if change.because else (change.critical, causes.signature(change))
        alike.setdefault(likeness, []).append(change)
    for group in alike.values():
        for some in [group] if group[_FEW:] else ([each] for each in group):
            lead, details = some[0], causes.distinct(causes.of_terms(some))
            yield Entry(rank_of(lead, lead.change), lead.change, some, details, is_whole=True)


def _of_causes(changes: Sequence[Change]) -> Iterator[Entry]:
    uses: dict[Hashable, list[tuple[Change, Detail]]] = {}
    for use in causes.of_terms(changes):
        uses.setdefault(use[1].cause_id or causes.cause_of(*use), []).append(use)
    by_findings: dict[tuple[str, ...], list[Entry]] = {}
    for same in uses.values():
        touched = {change.key: change for change, _ in same}
        detail = causes.distinct(same)[0] if same[1:] else same[0][1]
        rank = min(rank_of(change, detail.type) for change in touched.values())
        entry = Entry(rank, detail.type, list(touched.values()), [detail])
        by_findings.setdefault(tuple(touched), []).append(entry)
    for singles in by_findings.values():
        yield from _merged(sorted(singles, key=lambda each: (each.rank, -each.type.gravity)))


def _merged(singles: Sequence[Entry]) -> Iterator[Entry]:
    """Breaks stand apart from texts, but a new argument keeps its own description."""
    broken = {each.details[0].label for each in singles if each.rank <= Rank.BREAK}
    has_review = any(
        each.rank is Rank.REVIEW and each.details[0].label not in broken for each in singles
    )
    parts: dict[bool, list[Entry]] = {}
    for each in singles:
        parts.setdefault(has_review and each.details[0].label not in broken, []).append(each)
    for part in parts.values():
        yield part[0]._replace(details=[each.details[0] for each in part])
