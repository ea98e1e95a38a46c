"""How a finding differs from what it was."""

import hashlib
from enum import StrEnum

from monitor.model.difference import Example
from monitor.model.frozen import Frozen, encode


class ChangeType(StrEnum):
    REGRESSED = "regressed"
    WITHDRAWN = "withdrawn"
    WEAKENED = "weakened"
    EXPIRED = "expired"
    RISKY = "risky"
    REDEFINED = "redefined"
    DEPRECATED = "deprecated"
    EXPANDED = "expanded"
    EXPIRING = "expiring"
    ADDED = "added"
    EDITED = "edited"
    RECOVERED = "recovered"

    @property
    def gravity(self) -> int:
        """Where a finding has changed in several ways, the gravest names the change."""
        return _GRAVITY.get(self, 0)

    @property
    def is_failure(self) -> bool:
        """Whether something that worked no longer does."""
        return self in (ChangeType.REGRESSED, ChangeType.WITHDRAWN)


_GRAVITY = {
    ChangeType.REGRESSED: 5,
    ChangeType.WITHDRAWN: 5,
    ChangeType.WEAKENED: 4,
    ChangeType.EXPIRED: 4,
    ChangeType.RISKY: 3,
    ChangeType.REDEFINED: 2,
    ChangeType.DEPRECATED: 2,
    ChangeType.EXPANDED: 1,
}
#: The types of change that open a `drift` incident.
LOSSES = tuple(_GRAVITY)
#: A failure or an expiry leaves nothing that could become the baseline.
TOLERABLE = tuple(each for each in LOSSES if each not in (ChangeType.REGRESSED, ChangeType.EXPIRED))


class Remedy(StrEnum):
    """What the operator can do about a change. `render/advice.py` has the words."""

    REVIEW = "review"
    MARK_VOLATILE = "mark_volatile"
    RESTORE = "restore"
    RESTORE_REQUIRED = "restore_required"
    PUBLISH_REQUIRED = "publish_required"
    RENEW_CERTIFICATE = "renew_certificate"
    RENEW_CLIENT_CERT = "renew_client_cert"
    RENEW_EVIDENCE = "renew_evidence"


class Detail(Frozen, frozen=True):
    """One of the ways in which a finding has changed."""

    type: ChangeType
    #: The name of a term or a check. Empty for the finding as a whole.
    subject: str = ""
    #: The place within a schema.
    where: str = ""
    #: Tells this loss from another of the same subject, as a second rewording from the first.
    variant: str = ""
    #: None where the subject was not there, or no longer is.
    before: str | None = None
    after: str | None = None
    #: `before` and `after` are whole texts, which views show as a difference.
    is_text: bool = False
    #: The site edited a failing test, which now passes.
    edited_to_pass: bool = False
    #: The shared component in which the change lies.
    cause: str = ""
    example: Example | None = None
    #: The place within that component.
    within: str = ""
    #: Set by `render.causes.with_ids`, and stored only in a message, which may leave some out.
    cause_id: str = ""

    @property
    def id(self) -> tuple[str, ...]:
        """Equal for the same loss, whatever its symptom."""
        return self.type, self.subject, self.where, self.variant

    @property
    def place(self) -> tuple[str, str]:
        """Equal for all that can happen to one term, check or part of a schema."""
        return self.subject, self.where

    @property
    def is_of_terms(self) -> bool:
        """Whether it is about what a finding promises, and not about how it fared."""
        return bool(self.subject) and self.type is not ChangeType.REGRESSED

    @property
    def label(self) -> str:
        return self.where or self.subject

    def bare(self) -> "Detail":
        """Only what identifies it."""
        return Detail(self.type, self.subject, self.where, self.variant)


class ConfigUse(Frozen, frozen=True):
    """What a command needs to check a site from any folder."""

    path: str
    #: The variables that must be set.
    needs: tuple[str, ...] = ()


class Change(Frozen, frozen=True):
    """Facts only. `render/` words them for each view."""

    kind: str
    id: str
    change: ChangeType
    #: What was observed of the finding as a whole. Empty where only its terms have changed.
    before: str = ""
    after: str = ""
    #: These five are as the checker gave them; see `Finding`.
    expected: str = ""
    reproduce: str = ""
    fix: str = ""
    request: str = ""
    because: tuple[str, ...] = ()
    #: All that changed, the gravest first.
    details: tuple[Detail, ...] = ()
    #: The site's own version when the finding last held, and now, if it gives one.
    versions: tuple[str, str] | None = None
    #: The site's `Observation.size` when nothing was last lost, and now, if they differ.
    sizes: tuple[int, int] | None = None
    #: Some of `details` was cut, to fit it in a message.
    truncated: bool = False
    critical: bool = False
    #: For where the checker gives no `fix`.
    remedy: Remedy | None = None
    #: Where a withdrawn finding was offered.
    url: str = ""
    #: Set where `reproduce` would pass, since only a check against the baseline shows the change.
    recheck_with: ConfigUse | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def losses(self) -> tuple[Detail, ...]:
        return tuple(detail for detail in self.details if detail.type in LOSSES)

    @property
    def token(self) -> str:
        """Names exactly this loss, so that accepting it can take nothing that came later."""
        return short_digest((self.key, self.change, sorted(each.id for each in self.losses)))


def reference(key: str) -> str:
    """Stands for a finding in URLs and forms, which cannot carry every character of a key."""
    return short_digest(key)


def short_digest(value: object) -> str:
    return hashlib.sha256(encode(value).encode()).hexdigest()[:16]
