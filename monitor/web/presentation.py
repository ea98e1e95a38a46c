"""How results are shown, as pure functions. Nothing looks better than what was seen."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from monitor.model.incident import Incident, Kind
from monitor.model.observation import Finding, Reading
from monitor.model.status import State
from monitor.model.terms import Rule
from monitor.model.text import clip, counted, first_sentence
from monitor.model.watch import HistoryEntry, Watch
from monitor.store.views import Mark, Span

#: A tone has a colour, a symbol and a height in a strip, so that colour is never needed.
_WORDS = {
    "ok": "passing pass recovered delivered",
    "bad": "unavailable drifted failing fail down lost regressed withdrawn critical given_up",
    "warn": "stale partial unconfirmed weakened expired redefined expanded expiring skipped"
    " warning",
    "doubt": "pending unknown",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}
SYMBOLS = {"ok": "✓", "bad": "✕", "warn": "!", "doubt": "?", "plain": "\N{EN DASH}"}

_READINGS = {
    Reading.DOWN: "down",
    Reading.ABSENT: "absent",
    Reading.UNJUDGED: "unknown",
    Reading.UNSEEN: "unknown",
}
_DESCRIPTIONS = ("statement", "describe", "description")


class Cell(NamedTuple):
    word: str
    tone: str
    observed_at: float


class HistoryGroup(NamedTuple):
    """Observations of one profile in a row, of which only the first may have changed anything."""

    first: HistoryEntry
    last: HistoryEntry
    checks: int


class OutageDetail(NamedTuple):
    observed: str
    fix: str
    reproduce: str


def tone(word: str) -> str:
    return _TONES.get(word, "plain")


def watch_word(watch: Watch, now: float) -> str:
    """Its state, unless that is a pass which the latest check did not bear out."""
    state = watch.state_at(now)
    in_doubt = state is State.PASSING and (
        watch.status.baseline.unconfirmed or watch.status.inconclusive
    )
    return "unconfirmed" if in_doubt else state


def tone_rank(word: str) -> int:
    """Sorts trouble first."""
    return ("bad", "warn", "doubt", "ok", "plain").index(tone(word))


def reason(watch: Watch, now: float) -> str:
    """One line on why a watch is as it is."""
    status = watch.status
    if watch.note:
        return clip(first_sentence(watch.note), 140)
    if status.baseline.unconfirmed:
        return f"{counted(status.baseline.unconfirmed, 'loss', 'losses')} seen, not yet confirmed"
    if watch.state_at(now) is State.STALE:
        return "The last result has expired"
    if status.baseline.lost:
        return f"{counted(status.baseline.lost, 'finding')} lost"
    return {
        State.FAILING: "Has failed since it was first checked",
        State.PARTIAL: "Something was skipped, or could not be judged",
        State.PENDING: "Waits for its first result",
    }.get(watch.state, "")


def result_word(result: Mark | HistoryEntry, has_baseline: bool = True) -> str:
    """A missing manifest is a failure only where there once was one."""
    if result.reading is Reading.ABSENT and has_baseline:
        return result.verdict
    return _READINGS.get(result.reading, result.verdict)


def finding_word(finding: Finding) -> str:
    return "expired" if finding.expired else finding.outcome


def description(finding: Finding) -> str:
    """What the site says that a finding stands for."""
    notes = (t for t in finding.terms if t.rule is Rule.NOTE and t.name in _DESCRIPTIONS)
    return next((" ".join(term.values) for term in notes), "")


def outage_detail(incident: Incident) -> OutageDetail | None:
    """The `detail` of an outage or of staleness is a note, and then a shell line."""
    if incident.kind not in (Kind.UNAVAILABLE, Kind.STALE):
        return None
    note, _, reproduce = incident.detail.rpartition("\n")
    observed, _, fix = note.partition(". ")
    return OutageDetail(observed, fix, reproduce)


def strip(watch: Watch, marks: Sequence[Mark], drifts: Sequence[Span]) -> list[Cell]:
    """A verdict stays `pass` when a site deletes a claim, so a pass during a drift is `lost`."""

    def word(mark: Mark) -> str:
        said = result_word(mark, watch.status.baseline.exists)
        if said != "pass":
            return said
        if mark.id == watch.observation_id and watch.status.baseline.unconfirmed:
            return "unconfirmed"
        return "lost" if any(drift.holds(mark) for drift in drifts) else said

    return [Cell(said := word(mark), tone(said), mark.observed_at) for mark in marks]


def strip_in_words(cells: Sequence[Cell]) -> str:
    counts = Counter(cell.word for cell in cells)
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    return f"Last {counted(len(cells), 'check')}: {tally}" if cells else "No checks yet"


def fold_history(
    entries: Iterable[HistoryEntry], most: int
) -> tuple[list[HistoryGroup], int | None]:
    """Fold a history, given newest first. Also returns the id of the oldest entry that it took."""
    found: list[HistoryGroup] = []
    growing: dict[str, int] = {}
    oldest = None
    for entry in entries:
        at = growing.get(entry.profile)
        if at is not None and _continues(entry, found[at].first):
            found[at] = found[at]._replace(first=entry, checks=found[at].checks + 1)
        elif len(found) == most:
            break
        else:
            growing[entry.profile] = len(found)
            found.append(HistoryGroup(entry, entry, 1))
        oldest = entry.id
    return sorted(found, key=lambda group: -group.first.id), oldest


def _continues(earlier: HistoryEntry, later: HistoryEntry) -> bool:
    same = (earlier.verdict, earlier.reading) == (later.verdict, later.reading)
    return same and not later.changes
