"""A manifest's claims as findings. They are declared by the site, and not verified."""

from monitor.model.observation import Finding, Lifetime, Outcome
from monitor.model.profile import DECLARED
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.surface import timestamps
from monitor.profiles.surface.standard import MANIFEST_PATH
from monitor.profiles.surface.validation import Document
from monitor.text.times import to_second

_RANKS = {"asserted": 1, "tested": 2, "attested": 3}
_NEEDED_KINDS = {"asserted": (), "tested": ("probe", "audit"), "attested": ("signature", "receipt")}


def lifetime_of(claim: Document) -> Lifetime | None:
    """Of the longest-lived evidence of the kind that the claim's state needs; None if asserted."""
    kinds = _NEEDED_KINDS[claim["evidence_state"]]
    spans = [
        (timestamps.seconds(item["expires_at"]), timestamps.seconds(item["observed_at"]))
        for item in claim["evidence"]
        if item["kind"] in kinds
    ]
    if not spans:
        return None
    ends, starts = max(spans)
    return Lifetime("claim", claim["id"], starts, ends)


def claim_finding(
    claim: Document, lifetime: Lifetime | None, now: float, reproduce: str
) -> Finding:
    outcome, state = Outcome(claim["outcome"]), claim["evidence_state"]
    observed = f"declared {outcome}, {state}"
    expected = fix = ""
    expired = lifetime is not None and lifetime.ends <= now
    if outcome is Outcome.FAIL:
        expected = "declared pass"
        fix = (
            f"The outcome is {DECLARED}. Its owner should restore what the claim states, "
            'then publish "outcome": "pass".'
        )
    elif lifetime and expired:
        kinds = " or ".join(_NEEDED_KINDS[state])
        observed += ", evidence expired"
        expected = f"{kinds} evidence that has not expired"
        fix = f"Publish new {kinds} evidence: the last expired at {to_second(lifetime.ends)}."
    return Finding(
        "claim",
        claim["id"],
        outcome,
        observed,
        expected,
        reproduce,
        fix,
        request=f"GET {MANIFEST_PATH}",
        terms=_terms(claim),
        declared=True,
        expired=expired,
    )


def _terms(claim: Document) -> Terms:
    state = claim["evidence_state"]
    return (
        Term(Rule.FLOOR, "evidence state", (state,), _RANKS[state]),
        *(Term(Rule.PROMISE, f'scope "{entry}"') for entry in sorted(claim["scope"])),
        Term(Rule.WORDING, "statement", (claim["statement"],)),
    )
