"""The profile `custom`: the operator's own assertions about any site."""

import shlex
from functools import cache, partial
from typing import Any

from msgspec.structs import replace

from monitor.model.observation import ManifestStatus, Observation, Obstacle, Outcome, Revised
from monitor.model.site import Site
from monitor.net import Session
from monitor.net.request import Headers
from monitor.net.urls import parse_url
from monitor.profiles.custom.expect import read_check, separated
from monitor.profiles.custom.paths import plain_steps
from monitor.profiles.custom.predicates import Within
from monitor.profiles.custom.target import Affordance, Assertion, CustomTarget, under
from monitor.profiles.probe.checks import Mask, steps_of
from monitor.profiles.probe.findings import VERSION, observe
from monitor.profiles.probe.judge import Withholds
from monitor.profiles.probe.plan import Assertion as PlannedAssertion
from monitor.profiles.probe.plan import Plan, read_affordance, read_assertion
from monitor.profiles.probe.result import AssertionResult
from monitor.profiles.probe.run import LIMITS, AssertionSecrets, Limits, Run
from monitor.profiles.shared import sign_in
from monitor.profiles.shared.curl import curl
from monitor.render.reproduce import secret_header
from monitor.secrets import masking
from monitor.secrets.detection import parts_of, secrets_in
from monitor.secrets.secret import Secret, SecretError

_PLACEHOLDER = "<secret>"
#: The values of these are common words, which a site may use of itself.
_ORDINARY = ("accept", "accept-encoding", "accept-language", "cache-control", "content-type")
_TIME_TAKEN = shlex.join(["-w", r"\n%{time_total}s\n"])


async def check(site: Site, session: Session, now: float, limits: Limits = LIMITS) -> Observation:
    assert site.url is not None
    target = site.target(CustomTarget)
    revealed = {assertion.id: _reveal(assertion) for assertion in target.assertions}
    own = frozenset(
        header
        for assertion in target.assertions
        if not isinstance(headers := revealed[assertion.id], str)
        for header in headers
        if header not in _shown(assertion.headers).items()
    )
    repeated = (part for each in _secret(own) for part in secrets_in(*each, indirect=True))
    subject, mask = parse_url(site.origin), partial(masking.Mask(repeated).text, mask=_PLACEHOLDER)
    withholds = cache(_withholds)
    plan = Plan(
        site.url,
        VERSION,
        tuple(
            _with_options(
                read_assertion(_assertion(each, site, mask), subject, mask, read_own=read_check),
                each,
            )
            for each in target.assertions
        ),
        tuple(read_affordance(_affordance(each, mask)) for each in target.affordances),
    )

    def withholding() -> Withholds:
        return withholds(own | session.sent_credentials)

    run = Run(session, now, allow_writes=site.allow_writes, limits=_limits(limits, site, plan))
    results = await run.results(plan, AssertionSecrets(revealed, withholding))
    seen = observe("custom", now, plan, results, fallback=curl(site.url))
    seen = _as_a_whole(replace(seen, revised=_revised(target)), results)
    if missing := {
        f"assertion:{id_}": why for id_, why in revealed.items() if isinstance(why, str)
    }:
        observed = seen.observed or f"An assertion cannot be sent: {next(iter(missing.values()))}."
        return replace(seen, observed=observed, obstacle=Obstacle.SETUP, obstructed=tuple(missing))
    refusals = {
        f"assertion:{each.id}": result.refusal
        for each, result in zip(target.assertions, results, strict=True)
        if result.sent and (site.credentials or _has_credentials(each))
    }
    return sign_in.with_requests_refused(seen, refusals)


def _has_credentials(assertion: Assertion) -> bool:
    return any(
        value.source != "literal" or secrets_in(name, value.reveal())
        for name, value in assertion.headers
    )


def _revised(target: CustomTarget) -> tuple[Revised, ...]:
    """Revision 1 read every path as PROBE does, if PROBE could: `$.a.*` named the key `*`."""
    ids = [
        assertion.id
        for assertion in target.assertions
        if any(
            steps_of(path) != plain_steps(path)
            for each in assertion.expect
            if isinstance(path := each.get("json"), str)
        )
    ]
    resting = (each.id for each in target.affordances if not set(ids).isdisjoint(each.requires))
    keys = (*(f"assertion:{id_}" for id_ in ids), *(f"affordance:{id_}" for id_ in resting))
    return tuple(Revised(2, key) for key in keys)


def _secret(headers: frozenset[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _ORDINARY]


def _withholds(headers: frozenset[tuple[str, str]]) -> Withholds:
    values = (part for _, value in _secret(headers) for part in (value, *parts_of(value)))
    return masking.Mask(values).overlaps


def _limits(limits: Limits, site: Site, plan: Plan) -> Limits:
    """By default an answer is awaited past its `within`, so that slow is not taken for down."""
    extensions = (each for assertion in plan.assertions for each in assertion.extensions)
    slowest = max((each.value for each in extensions if isinstance(each, Within)), default=0)
    seconds = site.timeout or max(limits.request_seconds, 2 * slowest)
    if seconds == limits.request_seconds:
        return limits
    # One slow answer must leave the other assertions their time.
    return limits._replace(
        request_seconds=seconds, run_seconds=max(limits.run_seconds, 2 * seconds)
    )


def _shown(headers: tuple[tuple[str, Secret], ...]) -> dict[str, str]:
    """Only a `Host` that stands in the config itself is no secret."""
    return {
        name: value.reveal()
        if name.lower() == "host" and value.source == "literal"
        else _PLACEHOLDER
        for name, value in headers
    }


def _with_options(planned: PlannedAssertion, assertion: Assertion) -> PlannedAssertion:
    """In its `curl` lines, name where each secret is kept, and show the time taken if it counts."""

    def completed(line: str) -> str:
        for name, secret in assertion.headers:
            line = line.replace(shlex.quote(f"{name}: {_PLACEHOLDER}"), secret_header(name, secret))
        return f"{line} {_TIME_TAKEN}" if line and planned.is_timed else line

    return planned._replace(
        reproduce=completed(planned.reproduce),
        reproduce_following=completed(planned.reproduce_following),
        reproduce_with_cookies=completed(planned.reproduce_with_cookies),
    )


def _reveal(assertion: Assertion) -> Headers | str:
    try:
        return tuple((name, secret.reveal()) for name, secret in assertion.headers)
    except SecretError as error:
        return str(error)


def _assertion(assertion: Assertion, site: Site, mask: Mask) -> dict[str, Any]:
    """As a manifest would have it, with placeholders for the headers' values."""
    request = {
        "method": assertion.method,
        "path": under(site.request_url, assertion.path),
        "headers": _shown(assertion.headers),
        "body": assertion.body,
        "follow": assertion.follow,
    }
    return {
        "id": assertion.id,
        "describe": mask(assertion.describe),
        "request": request,
        "expect": separated(assertion.expect),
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
            observation, reading=ManifestStatus.UNSEEN, observed=unknown.observed, fix=unknown.fix
        )
    troubles = [result.trouble for result in sent if result.trouble]
    if len(troubles) < len(sent):
        return observation
    limited = [trouble for trouble in troubles if trouble.reading is ManifestStatus.UNJUDGED]
    if limited and len(limited) < len(troubles):
        return observation  # A rate limit shows that the site is up, so the rest has failed.
    first = troubles[0]
    return replace(
        observation,
        reading=first.reading,
        cause=first.cause,
        observed=first.observed,
        fix=first.fix,
    )
