"""The profile `custom`: the operator's own assertions about any site."""

from functools import cache
from typing import Any

from msgspec.structs import replace

from monitor.model.observation import Observation, Outcome, Reading
from monitor.model.secret import SecretError
from monitor.model.site import Site
from monitor.net import Session
from monitor.net.request import Headers
from monitor.net.urls import parse_url
from monitor.profiles.curl import curl
from monitor.profiles.custom.target import Affordance, Assertion, CustomTarget
from monitor.profiles.probe.checks import Mask
from monitor.profiles.probe.findings import VERSION, observe
from monitor.profiles.probe.plan import Plan, read_affordance, read_assertion
from monitor.profiles.probe.result import AssertionResult
from monitor.profiles.probe.run import LIMITS, AssertionSecrets, Limits, Run
from monitor.profiles.probe.secrecy import PLACEHOLDER, Secrecy


async def check_custom(
    site: Site, session: Session, now: float, limits: Limits = LIMITS
) -> Observation:
    assert site.url is not None
    target = site.target(CustomTarget)
    revealed = {assertion.id: _reveal(assertion) for assertion in target.assertions}
    secrecy = Secrecy(
        header
        for headers in revealed.values()
        if not isinstance(headers, str)
        for header in headers
    )
    subject, mask = parse_url(site.url), secrecy.mask
    plan = Plan(
        site.url,
        VERSION,
        tuple(
            read_assertion(_assertion(each, mask), subject, mask, own=True)
            for each in target.assertions
        ),
        tuple(read_affordance(_affordance(each, mask)) for each in target.affordances),
    )
    # A token is known only once it has been sent.
    of_site = cache(Secrecy)

    def withholds(text: str) -> bool:
        return secrecy.withholds(text) or of_site(session.sent_credentials).withholds(text)

    if site.timeout:
        # One slow answer must leave the other assertions their time.
        run_seconds = max(limits.run_seconds, 2 * site.timeout)
        limits = limits._replace(request_seconds=site.timeout, run_seconds=run_seconds)
    run = Run(session, now, allow_writes=site.allow_writes, limits=limits)
    results = await run.results(plan, AssertionSecrets(revealed, withholds))
    return _as_a_whole(observe("custom", now, plan, results, fallback=curl(site.url)), results)


def _reveal(assertion: Assertion) -> Headers | str:
    try:
        return tuple((name, secret.reveal()) for name, secret in assertion.headers)
    except SecretError as error:
        return str(error)


def _assertion(assertion: Assertion, mask: Mask) -> dict[str, Any]:
    """As a manifest would have it, with placeholders for the headers' values."""
    request = {
        "method": assertion.method,
        "path": assertion.path,
        "headers": {name: PLACEHOLDER for name, _ in assertion.headers},
        "body": assertion.body,
    }
    return {
        "id": assertion.id,
        "describe": mask(assertion.describe),
        "request": request,
        "expect": assertion.expect,
    }


def _affordance(affordance: Affordance, mask: Mask) -> dict[str, Any]:
    return {
        "id": affordance.id,
        "describe": mask(affordance.describe),
        "requires": affordance.requires,
        "via": _masked(affordance.via, mask),
    }


def _masked(value: Any, mask: Mask) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def _as_a_whole(observation: Observation, results: list[AssertionResult]) -> Observation:
    """With no manifest to tell, the site is down only if every request that was sent says so."""
    sent = [result for result in results if result.sent]
    if not sent:
        unknown = next((each for each in results if each.outcome is Outcome.UNKNOWN), None)
        if unknown is None:
            return observation
        return replace(
            observation, reading=Reading.UNSEEN, note=f"{unknown.observed}. {unknown.fix}"
        )
    troubles = [result.trouble for result in sent if result.trouble]
    if len(troubles) < len(sent):
        return observation
    limited = [trouble for trouble in troubles if trouble.reading is Reading.UNJUDGED]
    if limited and len(limited) < len(troubles):
        return observation  # A rate limit shows that the site is up, so the rest has failed.
    first = troubles[0]
    return replace(observation, reading=first.reading, cause=first.cause, note=first.note)
