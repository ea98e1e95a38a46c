"""From a run's checks to its observation."""

from monitor.model.frozen import Frozen
from monitor.model.observation import Finding, ManifestStatus, Observation
from monitor.profiles.surface import standard
from monitor.profiles.surface.advice import with_vary_causes
from monitor.profiles.surface.checks import Check, unsent
from monitor.profiles.surface.claims import claim_finding, lifetime_of
from monitor.profiles.surface.discovery import Discovery
from monitor.profiles.surface.findings import check_finding, reproduce, resource_finding
from monitor.profiles.surface.matrix import Ask
from monitor.profiles.surface.report import not_tested, report_of, verdict_of
from monitor.profiles.surface.validation import Document


class RunResult(Frozen, frozen=True):
    origin: str
    user_agent: str
    began: float
    discovery: Discovery
    #: After a valid manifest: the checks of each request, with the wrong route's last.
    requests: list[list[Check]] = []


def observation_of(run: RunResult) -> Observation:
    manifest = run.discovery.manifest
    if run.discovery.trouble or manifest is None:
        return _without_manifest(run)
    return _with_manifest(run, manifest)


def _without_manifest(run: RunResult) -> Observation:
    found, origin = run.discovery, run.origin
    trouble = found.trouble
    assert trouble is not None
    checks = found.checks + [
        Check(
            name,
            unsent(Ask(name, origin, "/", accept, accept), run.user_agent),
            "not_run",
            expected,
            "the manifest's checks did not all pass",
            trouble.fix,
        )
        for name, accept, expected in (
            ("R.NOT_RUN", standard.JSON, "each resource's checks"),
            ("E.NOT_RUN", standard.PROBLEM, "the checks of a wrong route"),
        )
    ]
    return Observation(
        "surface",
        run.began,
        verdict_of(checks),
        trouble.reading,
        tuple(map(check_finding, checks)),
        report_of(origin, run.began, checks, found.manifest),
        trouble.observed,
        trouble.cause,
        fix=trouble.fix,
        not_tested=not_tested(found.manifest),
        retry_after=checks[0].trace.retry_after,
    )


def _with_manifest(run: RunResult, manifest: Document) -> Observation:
    *listed, wrong_route = run.requests
    checks = list(run.discovery.checks)
    of_checks = list(map(check_finding, checks))
    of_resources: list[Finding] = []
    for resource in manifest["resources"]:
        sent = (check for each in listed for check in each if check.trace.ask.resource == resource)
        own = with_vary_causes(list(sent))
        findings = [check_finding(check, f"resource:{resource['id']}") for check in own]
        checks += own
        of_checks += findings
        of_resources.append(resource_finding(resource, findings))
    checks += wrong_route
    of_checks += map(check_finding, wrong_route)

    line = reproduce(checks[0].trace.ask)
    of_claims = [claim_finding(c, lifetime_of(c), run.began, line) for c in manifest["claims"]]
    pauses = [check.trace.retry_after for check in checks if check.trace.retry_after is not None]
    return Observation(
        "surface",
        run.began,
        verdict_of(checks),
        ManifestStatus.WHOLE,
        (*of_claims, *of_resources, *of_checks),
        report_of(run.origin, run.began, checks, manifest),
        not_tested=not_tested(manifest),
        lifetimes=tuple(filter(None, map(lifetime_of, manifest["claims"]))),
        retry_after=max(pauses, default=None),
    )
