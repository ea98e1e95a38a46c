"""Each finding of a watch over its latest observations, as pure functions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from monitor.ledger.since import Lapse
from monitor.model.observation import Finding, ManifestStatus, Observation
from monitor.model.profile import Profile, Role
from monitor.model.standing import Standing, Standings
from monitor.model.status import CheckHealth, WatchState
from monitor.render.tones import tone
from monitor.store.views import Mark
from monitor.text.patterns import first_match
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
    standing: Standing
    #: How it stands now, and what the latest check saw of it.
    word: str
    finding: Finding | None
    #: A check of the standard, and no promise of the site. Pages fold these away.
    supporting: bool
    runs: Sequence[Run] = ()

    @property
    def in_trouble(self) -> bool:
        return tone(self.word) in ("bad", "warn")


class _Seen(NamedTuple):
    """What a timeline needs of one content, which may be large."""

    words: dict[str, str]
    whole: bool
    unread: tuple[str, ...]

    def word(self, standing: Standing) -> str:
        if standing.key in self.words:
            return self.words[standing.key]
        # A broken manifest withdraws nothing, and what it listed is not shown as holding.
        keys = filter(None, (standing.key, standing.source))
        unread = any(first_match(self.unread, key) for key in keys)
        gone = self.whole and standing.listed and not unread
        return _UNLISTED if gone else "unknown"


class Timeline:
    def __init__(
        self,
        marks: Sequence[Mark],
        contents: Iterable[tuple[list[int], Observation]],
        lapses: Mapping[str, Sequence[Lapse]],
    ) -> None:
        """`marks` is not empty."""
        self.marks, self._lapses = marks, lapses
        self._seen: dict[int, _Seen] = {}
        self._latest: dict[str, Finding] = {}
        for ids, content in contents:
            words = {each.key: presentation.finding_word(each) for each in content.findings}
            seen = _Seen(words, content.reading is ManifestStatus.WHOLE, content.unread)
            self._seen |= dict.fromkeys(ids, seen)
            if marks[-1].id in ids:
                self._latest = {finding.key: finding for finding in content.findings}

    def rows(self, profile: Profile, standings: Standings, state: WatchState) -> list[Row]:
        """Trouble first, and without their runs."""
        known = {
            key: Standing(each.kind, each.id, terms=each.terms, listed=each.listed)
            for key, each in self._latest.items()
        }
        known |= {standing.key: standing for standing in standings}
        found = [self._row(profile, standing, state) for standing in known.values()]
        return sorted(found, key=lambda row: (presentation.tone_rank(row.word), row.supporting))

    def with_runs(self, row: Row) -> Row:
        lapses = self._lapses.get(row.standing.key, ())
        words = (
            word_in_check(self._seen[mark.id].word(row.standing), mark.id, mark.health, lapses)
            for mark in self.marks
        )
        runs, start = [], 0
        for word, same in groupby(words):
            runs.append(Run(word, start, len(list(same)), self.marks[start]))
            start += runs[-1].length
        return row._replace(runs=runs)

    def _row(self, profile: Profile, standing: Standing, state: WatchState) -> Row:
        word = self._seen[self.marks[-1].id].word(standing)
        if standing.latest_loss:
            word = standing.latest_loss.change
        elif word == "pass" and (standing.loss or state is WatchState.STALE):
            word = "recovering" if standing.loss else "stale"
        supporting = profile.kind(standing.kind).role is Role.CHECK
        return Row(standing, word, self._latest.get(standing.key), supporting)


def word_in_check(word: str, id_: int, health: CheckHealth, lapses: Iterable[Lapse]) -> str:
    """An observation alone cannot show that a pass promises less, or that a gap is a loss."""
    had_losses = health in (CheckHealth.LOST, CheckHealth.CHANGED, CheckHealth.IGNORED)
    if presentation.is_trouble(word) or not had_losses:
        return word
    return next((lapse.change for lapse in lapses if lapse.start <= id_ < lapse.end), word)


def fold(every: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows to show, and the checks to fold away. Trouble is never only among those."""
    checks = [row for row in every if row.supporting]
    if len(checks) <= _FEW_CHECKS:
        return every, []
    shown = [row for row in every if not row.supporting]
    if not any(row.in_trouble for row in shown):
        shown = [row for row in checks[:_FEW_CHECKS] if row.in_trouble] + shown
    return shown, checks
