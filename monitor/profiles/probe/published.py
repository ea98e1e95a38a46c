"""The profile `probe`: the assertions that a site publishes about itself."""

from functools import partial

from msgspec.structs import replace

from monitor.model.observation import Finding, Observation, Outcome, Verdict
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.profiles.probe import manifest
from monitor.profiles.probe.findings import observe, report
from monitor.profiles.probe.plan import Plan
from monitor.profiles.probe.run import LIMITS, AssertionSecrets, Limits, Run
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import Diagnosis

_VALID = Finding(
    "check",
    "manifest",
    Outcome.PASS,
    "a valid manifest",
    request=f"GET {manifest.PATH}",
    listed=False,
)


async def check(site: Site, session: Session, now: float, limits: Limits = LIMITS) -> Observation:
    assert site.url is not None
    url = site.url + manifest.PATH
    run = Run(session, now, allow_writes=site.allow_writes, limits=limits)
    exchange = await session.fetch(
        url,
        headers=(("Accept", "application/json"),),
        timeout=limits.request_seconds,
        limit=manifest.LIMIT,
        redirects=limits.redirects,
    )
    read = partial(manifest.read_manifest, exchange, site.url)
    plan = await run.compute(read, heavy=manifest.is_large(exchange))
    line = curl(url, follow=exchange.url != url)
    if isinstance(plan, Diagnosis):
        return _without_a_plan(site.url, now, exchange, plan, line)
    session.budget.admit_findings(len(plan.assertions) + len(plan.affordances))
    results = await run.results(plan, AssertionSecrets())
    work = partial(observe, "probe", now, plan, results, fallback=line, leading=(_VALID,))
    return await run.compute(work, heavy=plan.large)


def _without_a_plan(
    origin: str, now: float, exchange: Exchange, found: Diagnosis, line: str
) -> Observation:
    finding = replace(
        _VALID,
        outcome=Outcome.FAIL if found.reading.judged else Outcome.UNKNOWN,
        observed=found.observed,
        expected="status 200 and a valid PROBE manifest",
        reproduce=line,
        fix=found.fix,
    )
    # To the standard, any answer but a manifest is a missing one, a 503 and a 429 included.
    refused = exchange.status is not None and exchange.status >= 400
    missing = found.reading.judged or refused or (exchange.failure is None and exchange.decoded)
    return Observation(
        "probe",
        now,
        Verdict.FAIL if missing else Verdict.UNKNOWN,
        found.reading,
        (finding,),
        report(Plan(origin, None, (), ()), ()),
        observed=found.observed,
        fix=found.fix,
        cause=found.cause,
        retry_after=diagnosis.retry_after(exchange, now),
    )
