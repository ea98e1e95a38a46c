"""From a run's checks to its observation."""

from itertools import groupby

from monitor.model.observation import Finding, ManifestStatus, Observation
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.profiles.surface import standard
from monitor.profiles.surface.advice import with_vary_causes
from monitor.profiles.surface.checks import Check, unsent
from monitor.profiles.surface.claims import claim_finding, lifetime_of
from monitor.profiles.surface.findings import check_finding, reproduce, resource_finding
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.report import not_tested, report_of, verdict_of
from monitor.profiles.surface.validation import Document


def without_manifest(
    checks: list[Check], manifest: Document | None, trouble: Diagnosis, user_agent: str, now: float
) -> Observation:
    """`checks` are the manifest's, which did not all pass. It may still be valid."""
    origin, observed = checks[0].trace.request.origin, "the manifest's checks did not all pass"
    for name, accept, expected in (
        ("R.NOT_RUN", standard.JSON, "each resource's checks"),
        ("E.NOT_RUN", standard.PROBLEM, "the checks of a wrong route"),
    ):
        trace = unsent(Request(name, origin, "/", accept, accept), user_agent)
        checks = [*checks, Check(name, trace, "not_run", expected, observed, trouble.fix)]
    return Observation(
        "surface",
        now,
        verdict_of(checks),
        trouble.reading,
        tuple(map(check_finding, checks)),
        report_of(now, checks, manifest),
        trouble.observed,
        trouble.cause,
        fix=trouble.fix,
        not_tested=not_tested(manifest),
        retry_after=checks[0].trace.retry_after,
    )


def with_manifest(sent: list[Check], manifest: Document, now: float) -> Observation:
    """`sent` are the checks of the manifest, then of each resource, then of the wrong route."""
    checks: list[Check] = []
    of_checks: list[Finding] = []
    of_resources: list[Finding] = []
    for resource, group in groupby(sent, lambda check: check.trace.request.resource):
        own = list(group)
        if resource:
            own = with_vary_causes(own)
        parent = f"resource:{resource['id']}" if resource else ""
        findings = [check_finding(check, parent) for check in own]
        checks += own
        of_checks += findings
        if resource:
            of_resources.append(resource_finding(resource, findings))
    claims = [(claim, lifetime_of(claim)) for claim in manifest["claims"]]
    line = reproduce(checks[0].trace.request) if claims else ""
    of_claims = [claim_finding(claim, lifetime, now, line) for claim, lifetime in claims]
    pauses = [check.trace.retry_after for check in checks if check.trace.retry_after is not None]
    return Observation(
        "surface",
        now,
        verdict_of(checks),
        ManifestStatus.WHOLE,
        (*of_claims, *of_resources, *of_checks),
        report_of(now, checks, manifest),
        not_tested=not_tested(manifest),
        lifetimes=tuple(lifetime for _, lifetime in claims if lifetime),
        retry_after=max(pauses, default=None),
    )
