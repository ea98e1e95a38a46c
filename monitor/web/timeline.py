"""Each finding of a watch over its latest observations, as pure functions."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from monitor.model.change import Change
from monitor.model.observation import Finding, Observation, Reading
from monitor.model.patterns import first_match
from monitor.model.profile import Profile, Role
from monitor.model.standing import Standing, Standings
from monitor.model.status import State
from monitor.store.views import Mark
from monitor.web import presentation

_UNLISTED = "not listed"
_FEW_CHECKS = 4


class Run(NamedTuple):
    """Observations in a row in which a finding stood the same way."""

    word: str
    start: int
    length: int
    first: Mark


class Row(NamedTuple):
    kind: str
    id: str
    #: How it stands now, and what was last seen of it.
    word: str
    finding: Finding | None
    runs: list[Run]
    loss: Change | None = None
    unconfirmed: bool = False
    required: bool = False
    #: It only bears out something else, and is worth a look when it changes.
    supporting: bool = False

    @property
    def in_trouble(self) -> bool:
        return presentation.tone(self.word) in ("bad", "warn")


class _Seen(NamedTuple):
    """What a timeline needs of one content, which may be large."""

    words: dict[str, str]
    whole: bool
    unread: tuple[str, ...]

    def word(self, standing: Standing) -> str:
        key, source = standing.key, standing.source
        if key in self.words:
            return self.words[key]
        # A broken manifest withdraws nothing, and what it listed is not shown as holding.
        unread = first_match(self.unread, key) or (source and first_match(self.unread, source))
        gone = self.whole and standing.listed and not unread
        return _UNLISTED if gone else "unknown"


def rows(
    profile: Profile,
    marks: Sequence[Mark],
    contents: Iterable[tuple[list[int], Observation]],
    standings: Standings,
    state: State,
    most: int,
) -> tuple[list[Row], int]:
    """Up to `most` rows, trouble first, and how many were left out. `marks` is not empty."""
    seen: dict[int, _Seen] = {}
    latest: dict[str, Finding] = {}
    for ids, content in contents:
        words = {finding.key: presentation.finding_word(finding) for finding in content.findings}
        seen |= dict.fromkeys(ids, _Seen(words, content.reading is Reading.WHOLE, content.unread))
        if marks[-1].id in ids:
            latest = {finding.key: finding for finding in content.findings}

    known = {key: Standing(f.kind, f.id, listed=f.listed) for key, f in latest.items()}
    known |= {standing.key: standing for standing in standings}
    present = [
        _row(profile, standing, latest.get(key), seen[marks[-1].id], state)
        for key, standing in known.items()
    ]
    present.sort(key=lambda row: (presentation.tone_rank(row.word), row.supporting))
    shown = [
        row._replace(runs=_runs(known[f"{row.kind}:{row.id}"], marks, seen))
        for row in present[:most]
    ]
    return shown, len(present) - len(shown)


def fold(every: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows to show, and the checks to fold away. OutageDetail is never only among those."""
    checks = [row for row in every if row.supporting]
    if len(checks) <= _FEW_CHECKS:
        return every, []
    shown = [row for row in every if not row.supporting]
    if not any(row.in_trouble for row in shown):
        shown = [row for row in checks[:_FEW_CHECKS] if row.in_trouble] + shown
    return shown, checks


def _row(
    profile: Profile, standing: Standing, finding: Finding | None, seen: _Seen, state: State
) -> Row:
    word = seen.word(standing)
    short = standing.shortfall and standing.shortfall.change
    if short:
        word = short
    elif word == "pass" and state is State.STALE:
        word = "stale"
    return Row(
        standing.kind,
        standing.id,
        word,
        finding,
        runs=[],
        loss=standing.loss.change if short and standing.loss else None,
        unconfirmed=bool(short and not standing.loss),
        required=standing.required_by is not None,
        supporting=profile.kind(standing.kind).role is Role.CHECK,
    )


def _runs(standing: Standing, marks: Sequence[Mark], seen: dict[int, _Seen]) -> list[Run]:
    words = [seen[mark.id].word(standing) for mark in marks]
    if standing.shortfall:
        # An observation alone cannot show that a pass promises less, or that a gap is a loss.
        began = standing.streak.began or marks[-1].id
        words = [
            standing.shortfall.change if mark.id >= began and word in ("pass", _UNLISTED) else word
            for mark, word in zip(marks, words, strict=True)
        ]
    runs, start = [], 0
    for word, same in groupby(words):
        runs.append(Run(word, start, len(list(same)), marks[start]))
        start += runs[-1].length
    return runs
