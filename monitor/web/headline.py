"""The fleet, or a filtered part of it, in one sentence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from monitor.model.shown_state import ShownState
from monitor.store.fleet import Tier, Urgency
from monitor.text.strings import counted
from monitor.web.presentation import label

_Phrases = dict[str, tuple[str, str]]

#: What is said of one site, and of several. Each is counted once, under the first that fits.
_TROUBLES: _Phrases = {
    ShownState.UNAVAILABLE: ("is down", "are down"),
    ShownState.STALE: ("has no current result", "have no current result"),
    ShownState.DRIFTED: ("has broken or changed a promise", "have broken or changed a promise"),
    ShownState.FAILING: ("fails a check", "fail a check"),
    "incident": ("has an open incident", "have an open incident"),
    "expiring": ("has something about to expire", "have something about to expire"),
}
_DOUBTS: _Phrases = {
    ShownState.UNANSWERED: ("did not answer", "did not answer"),
    ShownState.UNCONFIRMED: ("may have lost something", "may have lost something"),
    ShownState.INCONCLUSIVE: ("could not be judged", "could not be judged"),
    ShownState.PARTIAL: ("could be tested only in part", "could be tested only in part"),
    ShownState.PENDING: ("waits for a first result", "wait for a first result"),
}
_PHRASES: _Phrases = {
    **_TROUBLES,
    **_DOUBTS,
    ShownState.ABSENT: ("offers nothing that is watched", "offer nothing that is watched"),
}


class Headline(NamedTuple):
    text: str
    #: What else is so.
    clauses: list[str]
    #: How many sites need attention.
    troubled: int = 0


def of_state(state: ShownState, watches: int, sites: int) -> Headline:
    """Of a view that hides the sites' other watches, and so cannot speak for the sites."""
    where = f"{counted(watches, 'watch', 'watches')} on {counted(sites, 'site')}"
    return Headline(f"{label(state).capitalize()}: {where}", [])


def of(tiers: Sequence[Tier], noun: str, confirming: Mapping[str, str]) -> Headline:
    """`confirming` has, by state, when its next check comes."""
    counts: Counter[str] = Counter()
    for urgency, worst, ids in tiers:
        counts[_concern(urgency, worst)] += len(ids)
    clauses = [
        f"{counted(counts[key], 'site')} {forms[counts[key] > 1]}"
        + (f"; confirming {confirming[key]}" if key in confirming else "")
        for key, forms in _PHRASES.items()
        if counts[key]
    ]
    troubled, total = sum(counts[key] for key in _TROUBLES), counted(counts.total(), noun)
    if troubled:
        verb = "needs" if troubled == 1 else "need"
        return Headline(f"{troubled:,} of {total} {verb} attention", clauses, troubled)
    if counts[ShownState.PASSING] and not any(counts[key] for key in _DOUBTS):
        return Headline(f"No trouble seen on {total}", clauses)
    return Headline(clauses[0], clauses[1:]) if clauses else Headline(f"No {noun}", [])


def _concern(urgency: Urgency, worst: ShownState) -> str:
    if worst in _TROUBLES or urgency is Urgency.NONE:
        return worst
    return "expiring" if urgency is Urgency.EXPIRING else "incident"
