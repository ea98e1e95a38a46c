"""What it means when a site answers 401 or 403 to the credentials that we sent."""

from collections.abc import Mapping
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.observation import ManifestStatus, Observation, Obstacle, Outcome, Verdict

_RENEW = "Renew the credentials in headers, oauth or client_cert."


def with_document_refused(seen: Observation) -> Observation:
    """The profile's document may well be there, so nothing is lost and nothing is absent."""
    failing = tuple(each.key for each in seen.findings if each.fails)
    return replace(_unjudged(seen, failing), reading=ManifestStatus.UNJUDGED)


def with_requests_refused(seen: Observation, refusals: Mapping[str, int | None]) -> Observation:
    """`refusals` has each finding whose request was signed, and the status if that was refused.

    While some requests get in, a refused one is a failure of its endpoint. A 403 then says no more
    than that, but a 401 is still about the credentials: the others may need none.
    """
    if refusals and all(refusals.values()):
        status = min(filter(None, refusals.values()))
        observed = f"Every request with credentials was refused (status {status})"
        return replace(_unjudged(seen, tuple(refusals)), observed=observed, fix=_RENEW)
    keys = tuple(key for key, status in refusals.items() if status == HTTPStatus.UNAUTHORIZED)
    if not keys:
        return seen
    observed = f"The credentials were refused for {keys[0]} (status 401)"
    return replace(seen, observed=observed, fix=_RENEW, obstacle=Obstacle.SIGN_IN, obstructed=keys)


def _unjudged(seen: Observation, keys: tuple[str, ...]) -> Observation:
    """These findings are unknown, and so is whatever fails only because of them."""
    unknown = set(keys)
    findings = tuple(
        replace(each, outcome=Outcome.UNKNOWN)
        if each.key in unknown or (each.fails and each.because and unknown >= set(each.because))
        else each
        for each in seen.findings
    )
    verdict = Verdict.FAIL if any(each.fails for each in findings) else Verdict.UNKNOWN
    return replace(
        seen, findings=findings, verdict=verdict, obstacle=Obstacle.SIGN_IN, obstructed=keys
    )
