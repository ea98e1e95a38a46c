"""What came of asking to take losses into the baseline."""

from collections.abc import Iterator
from enum import StrEnum

from monitor.model.change import Change
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident
from monitor.text.strings import clip


class Decision(StrEnum):
    ACCEPTED = "accepted"
    #: Accepted, and nothing of it holds, so it has left the baseline.
    UNWATCHED = "unwatched"
    #: Refused: `require` names it.
    REQUIRED = "required"
    #: Refused: it has changed again since it was shown.
    SUPERSEDED = "superseded"
    #: Refused: it has not been seen often enough.
    UNCONFIRMED = "unconfirmed"
    #: Refused: the latest check saw it hold again.
    MENDED = "mended"

    @property
    def is_refusal(self) -> bool:
        return self not in (Decision.ACCEPTED, Decision.UNWATCHED)


class Decided(Frozen, frozen=True):
    profile: str
    change: Change
    decision: Decision
    #: For `SUPERSEDED`, the incident that shows the loss as it now is.
    incident: int | None = None
    #: It was accepted with failing checks, so only its other checks stay watched.
    in_part: bool = False


class Acceptance(Frozen, frozen=True):
    losses: tuple[Decided, ...]
    resolved: tuple[Incident, ...]
    #: The findings that were asked for by name, and have no loss.
    not_lost: tuple[str, ...] = ()

    @property
    def accepted(self) -> list[Decided]:
        return [each for each in self.losses if not each.decision.is_refusal]

    def decided(self, decision: Decision) -> list[Decided]:
        return [each for each in self.losses if each.decision is decision]

    @property
    def warning(self) -> str:
        """What the acceptance has taken out of the baseline, if anything."""
        keys = [each.change.key for each in self.decided(Decision.UNWATCHED)]
        keys += [f"what fails of {each.change.key}" for each in self.losses if each.in_part]
        return f"Not watched until it passes again: {clip(', '.join(keys), 300)}." if keys else ""

    def refusals(self) -> Iterator[str]:
        """Why each refused loss was left as it is, and what to do about it."""
        if keys := self._keys(Decision.REQUIRED):
            yield (
                f"Not accepted, because it is required: {keys}."
                " Restore it on the site, or take it out of `require` in the config."
            )
        if keys := self._keys(Decision.SUPERSEDED):
            ids = sorted({each.incident or 0 for each in self.decided(Decision.SUPERSEDED)} - {0})
            newer = ", ".join(f"incident {id_}" for id_ in ids) or "the site as it now is"
            yield f"Not accepted, because the site has changed since: {keys}. Review {newer}."
        if keys := self._keys(Decision.UNCONFIRMED):
            yield (
                f"Not accepted, because the loss is not confirmed yet: {keys}."
                " Run `recheck` until it opens an incident, and accept that."
            )

        if keys := self._keys(Decision.MENDED):
            yield (
                f"Not accepted, because the latest check saw it mended: {keys}."
                " Its incident resolves once that is confirmed."
            )
        if keys := clip(", ".join(self.not_lost), 300):
            yield (
                f"Not accepted, because there is no such loss: {keys}."
                " Give a finding as `kind:id`, as `incidents` shows it."
            )

    def _keys(self, decision: Decision) -> str:
        return clip(", ".join(each.change.key for each in self.decided(decision)), 300)
