"""The standard's result document."""

from collections.abc import Sequence
from typing import Any

from monitor.model.observation import Verdict
from monitor.model.report import Report, Varying
from monitor.product import NAME, VERSION
from monitor.profiles.surface import standard
from monitor.profiles.surface.checks import Check
from monitor.profiles.surface.validation import Document
from monitor.text.times import DAY, rfc3339

_RESULTS = {
    Verdict.PASS: "conformant",
    Verdict.FAIL: "nonconformant",
    Verdict.UNKNOWN: "indeterminate",
}
_SCOPE = "GET without credentials: the manifest, each resource that it lists, and one random path."
_LIMITS = {
    "request_timeout_ms": standard.REQUEST_SECONDS * 1000,
    "total_timeout_ms": standard.RUN_SECONDS * 1000,
    "manifest_problem_max_bytes": standard.DOCUMENT_BYTES,
    "resource_max_bytes": standard.REPRESENTATION_BYTES,
}


def verdict_of(checks: Sequence[Check]) -> Verdict:
    results = {check.result for check in checks}
    if "fail" in results:
        return Verdict.FAIL
    return Verdict.PASS if results == {"pass"} else Verdict.UNKNOWN


def not_tested(manifest: Document | None) -> tuple[str, ...]:
    declared = manifest["not_covered"] if manifest else ()
    return tuple(dict.fromkeys((*standard.NOT_TESTED, *declared)))


def report_of(now: float, checks: list[Check], manifest: Document | None) -> Report:
    """`manifest` is given only if it is valid."""
    origin, results = checks[0].trace.request.origin, [check.result for check in checks]
    return Report.of(
        {
            "schema_version": "xenia.surface.result/0.1",
            "profile": standard.PROFILE,
            "target": f"{origin}/",
            "manifest_url": origin + standard.MANIFEST_PATH,
            "verifier": {"name": NAME, "version": VERSION},
            "observed_at": Varying(rfc3339(now)),
            "expires_at": Varying(rfc3339(now + DAY)),
            "result": _RESULTS[verdict_of(checks)],
            "scope": _SCOPE,
            "limits": _LIMITS,
            "counts": {
                each: results.count(each) for each in ("pass", "fail", "unknown", "not_run")
            },
            "checks": [
                {
                    "id": check.id,
                    "outcome": check.result,
                    "expected": check.expected,
                    "observed": check.observed,
                    "observation": check.trace.record,
                }
                for check in checks
            ],
            "claims": _tested_claims(checks, manifest),
            "declared_claims": manifest["claims"] if manifest else [],
            "not_tested": not_tested(manifest),
        }
    )


def _tested_claims(checks: list[Check], manifest: Document | None) -> list[dict[str, Any]]:
    groups: dict[str, list[Check]] = {"M": [], "R": [], "E": []}
    for check in checks:
        groups[check.id[0]].append(check)
    claims = [_claim("surface.discovery", [_url(groups["M"][0])], groups["M"])]
    if manifest and verdict_of(groups["M"]) is Verdict.PASS:
        hrefs = [resource["href"] for resource in manifest["resources"]]
        claims.append(_claim("surface.representations", hrefs, groups["R"]))
        claims.append(_claim("surface.route_not_found", [_url(groups["E"][0])], groups["E"]))
    return claims


def _url(check: Check) -> Any:
    return check.trace.record["request"]["url"]


def _claim(name: str, scope: list[Any], checks: list[Check]) -> dict[str, Any]:
    return {
        "id": name,
        "scope": scope,
        "evidence_state": "tested",
        "outcome": verdict_of(checks).value,
        "test_ids": [check.id for check in checks],
    }
