"""What came of asking to take losses into the baseline."""

from monitor.model.frozen import Frozen
from monitor.model.incident import Change, Incident
from monitor.model.text import clip


class Acceptance(Frozen, frozen=True):
    #: By profile, as is `required`. A profile with none is left out.
    accepted: dict[str, list[Change]]
    #: Losses that `require` names, which cannot be accepted.
    required: dict[str, list[Change]]
    resolved: tuple[Incident, ...]

    @property
    def refusal(self) -> str:
        """Why `required` was left as it is, and what to do about it."""
        keys = ", ".join(change.key for changes in self.required.values() for change in changes)
        return (
            f"Not accepted, because it is required: {clip(keys, 300)}."
            " Restore it on the site, or take it out of `require` in the config."
        )
