"""What one check of one watch saw."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import field
from msgspec.structs import replace

from monitor.model.frozen import Frozen
from monitor.model.report import Report
from monitor.model.terms import Terms
from monitor.text.patterns import first_match, matches

#: In place of a check's or a term's name: the finding as a whole.
WHOLE = ""
#: The kind of a skipped finding that names a part of a document which could not be read.
UNREAD = "unread"
#: The kind of a TLS certificate's `Lifetime`. Every profile depends on certificates.
CERTIFICATE = "certificate"


class Verdict(StrEnum):
    """The standard's own judgement of a whole run."""

    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """A failure outranks a doubt."""
        found = set(verdicts)
        return next((each for each in (cls.FAIL, cls.UNKNOWN) if each in found), cls.PASS)


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"


class ManifestStatus(StrEnum):
    """How far a check got with the manifest."""

    #: It is valid, and was read whole.
    WHOLE = "whole"
    #: It is meant as this profile's manifest, and is not valid.
    BROKEN = "broken"
    #: The site answered with something else: a 404, an app's page, another standard's file.
    ABSENT = "absent"
    #: The site answered, and we could not judge it: a 429, a body cut short.
    UNJUDGED = "unjudged"
    #: No response, a 5xx or a bot challenge.
    DOWN = "down"
    #: The fault is ours, so this says nothing about the site.
    UNSEEN = "unseen"

    @property
    def answered(self) -> bool:
        return self not in (ManifestStatus.DOWN, ManifestStatus.UNSEEN)

    @property
    def judged(self) -> bool:
        return self in (ManifestStatus.WHOLE, ManifestStatus.BROKEN, ManifestStatus.ABSENT)


class Cause(StrEnum):
    """Why a site is down."""

    DNS = "dns"
    TLS = "tls"
    REFUSED = "refused"
    TIMEOUT = "timeout"
    STATUS = "status"
    BLOCKED = "blocked"

    @property
    def could_be_our_network(self) -> bool:
        return self not in (Cause.STATUS, Cause.BLOCKED)


class Obstacle(StrEnum):
    """What keeps a check from judging, and will not go away until somebody acts."""

    #: A 401 or 403 from an MCP server, a whole site or to our credentials; or no token is given.
    SIGN_IN = "sign-in"
    #: A program, variable, file or folder of the config is missing or cannot be used.
    SETUP = "setup"
    #: The server answers, and will not give its list.
    LISTING = "listing"
    #: Judging it would pass a limit in `model.budget`.
    BUDGET = "budget"
    #: Our own code failed.
    BUG = "bug"


class Finding(Frozen, frozen=True):
    """One thing that holds or does not.

    While the site does not change, no field does: times, durations and random paths belong in
    the report. Equal findings are stored once.
    """

    kind: str
    id: str
    outcome: Outcome
    #: What came, in a few words that serve as an alert's `before` and `after`: `status 200`.
    observed: str = ""
    #: On whatever does not pass: what should have come, a shell line that shows it, and the fix.
    expected: str = ""
    reproduce: str = ""
    fix: str = ""
    #: The request behind it, for a summary: `GET /cart`.
    request: str = ""
    terms: Terms = ()
    #: The keys of the findings that keep this one from passing.
    because: tuple[str, ...] = ()
    #: The key of the finding that this is a check of.
    parent: str = ""
    #: Where a site can have several documents: the key of the finding for the one that lists it.
    #: While `unread` names that key this is not withdrawn, and it leaves the config with it.
    source: str = ""
    #: The outcome is the site's own statement, so even `unknown` is a known fact.
    declared: bool = False
    #: It passes as declared, but has no unexpired evidence of the kind that its state needs.
    expired: bool = False
    #: False for what no manifest lists, such as a check: it can vanish, but is never withdrawn.
    listed: bool = True
    #: The site has announced its end, so its withdrawal is only a warning.
    deprecated: bool = False
    #: The date of that end, as the site gives it.
    sunset: str = ""
    #: Where it fails and has several checks: the names of those that fail, with `WHOLE` for a
    #: failure that explains the others, and the terms of those that hold.
    failing: tuple[str, ...] = ()
    holding: Terms = ()
    #: What is wrong with it though it passes, a line each. They are shown, and never compared.
    warnings: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.PASS and not self.expired

    @property
    def holds(self) -> bool:
        """It passes, or it is a promise whose outcome the site declares as unknown."""
        undecided = self.declared and self.outcome is Outcome.UNKNOWN
        return self.ok or (undecided and not self.expired)

    @property
    def fails(self) -> bool:
        return self.outcome is Outcome.FAIL

    @property
    def known(self) -> bool:
        return self.outcome is not Outcome.UNKNOWN or self.declared


class Absence(Frozen, frozen=True):
    """What came in place of something that was looked for.

    It is no finding, since most sites never offered it. It counts only where the baseline or
    `require` has it, and is then a withdrawal, even of a finding that is not `listed`.
    """

    #: A pattern over `kind:id`.
    pattern: str
    #: As for a finding.
    observed: str
    reproduce: str
    #: False if it may well be there, as after a 429. Nothing is then withdrawn.
    known: bool = True


def qualified(id_: str, source: str) -> str:
    """For a finding whose id another document has taken: `GET /a (document /v2.json)`."""
    return f"{id_} ({source.partition(':')[2]})"


def unqualified(id_: str, source: str) -> str:
    return id_.removesuffix(qualified("", source))


class Revised(Frozen, frozen=True):
    """Something that a revision of its profile was the first to read, or to read in this way.

    Against a baseline of an older revision it has its day one, so that an upgrade alerts nobody.
    """

    revision: int
    #: A pattern over `kind:id`.
    pattern: str
    #: A pattern over the names of those findings' terms, if the rest of them is read as ever.
    terms: str = WHOLE


class Lifetime(Frozen, frozen=True):
    """How long a claim's longest-lived evidence, or a TLS certificate, is good for."""

    #: `claim` with its id, or `certificate` with its host and, for an issuer's, also its name.
    kind: str
    id: str
    starts: float
    ends: float
    #: For a certificate, the `host:port` whose chain it is in.
    served_by: str = ""
    #: For our own client certificate, its path.
    file: str = ""

    def warn_at(self, warn_before: float) -> float:
        """From then on, less than `warn_before` and less than a tenth of its life is left."""
        return self.ends - min(warn_before, (self.ends - self.starts) / 10)


def note_of(observed: str, fix: str) -> str:
    """What came and what to do, as one text."""
    return f"{observed.rstrip('.')}. {fix}" if fix else observed


class Observation(Frozen, frozen=True):
    profile: str
    #: When the check began.
    observed_at: float
    verdict: Verdict
    reading: ManifestStatus
    #: With unique keys.
    findings: tuple[Finding, ...]
    report: Report
    #: What came instead of a valid manifest, or kept a part of it from being judged.
    observed: str = field(default="", name="note")
    cause: Cause | None = None
    #: Patterns of the keys whose own listing could not be read, so that missing means unknown.
    unread: tuple[str, ...] = ()
    #: Why findings are missing, where there is more to say than "no longer listed".
    absences: tuple[Absence, ...] = ()
    #: What a pass does not show.
    not_tested: tuple[str, ...] = ()
    lifetimes: tuple[Lifetime, ...] = ()
    #: Seconds that the site asked us to stay away.
    retry_after: float | None = None
    #: The IP address that answered, or that was tried.
    address: str | None = None
    #: The site's own version, if it gives one.
    version: str = ""
    #: The bytes that a model is given with every request, where that is known.
    size: int = 0
    #: What the findings' schemas refer to, by digest, compressed with zlib.
    documents: dict[str, bytes] = {}
    #: Patterns of the keys that the site refused to show, as with a 403, so that asking again will
    #: not help. `*` is the whole profile.
    denied: tuple[str, ...] = ()
    obstacle: Obstacle | None = None
    #: The keys of the findings that met the obstacle, where it is known which.
    obstructed: tuple[str, ...] = ()
    revised: tuple[Revised, ...] = ()
    #: What to do about `observed`.
    fix: str = ""
    #: As `unread`, where another finding, such as one of the kind `UNREAD`, or an absence says why.
    hidden: tuple[str, ...] = ()

    @property
    def note(self) -> str:
        return note_of(self.observed, self.fix)

    @property
    def is_denied(self) -> bool:
        """Whether the site refused to show whether it has the profile at all."""
        return self.reading is ManifestStatus.UNJUDGED and "*" in self.denied

    def absence(self, key: str) -> Absence | None:
        """Why the finding with this key is missing."""
        return next((each for each in self.absences if matches(each.pattern, key)), None)

    def has_unread_source(self, source: str) -> bool:
        """Whether the document that a `Finding.source` names could not be read."""
        if not (source and first_match(self.unread, source)):
            return False
        return not next((each.ok for each in self.findings if each.key == source), False)

    @classmethod
    def unseen(
        cls,
        profile: str,
        observed_at: float,
        observed: str,
        obstacle: Obstacle | None = None,
        *,
        fix: str = "",
    ) -> "Observation":
        """A check that failed on our side."""
        nothing = (
            Verdict.UNKNOWN,
            ManifestStatus.UNSEEN,
            (),
            Report.of({"error": note_of(observed, fix)}),
        )
        return cls(profile, observed_at, *nothing, observed, obstacle=obstacle, fix=fix)

    @classmethod
    def given_up(cls, profile: str, observed_at: float, excess: str) -> "Observation":
        """A check that passed a limit. `excess` completes "It ..."."""
        observed = f"The check is over its budget: it {excess}"
        fix = (
            "It was not judged, and the baseline is kept. "
            "Make the site send less, or accept the changes that are meant."
        )
        seen = cls.unseen(profile, observed_at, observed, Obstacle.BUDGET, fix=fix)
        return replace(seen, reading=ManifestStatus.UNJUDGED)
