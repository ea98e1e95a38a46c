"""From a run's results to its findings, its report and its observation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from monitor.model.change import short_digest
from monitor.model.observation import WHOLE, Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report, Varying
from monitor.model.terms import Terms
from monitor.profiles.probe.checks import Check
from monitor.profiles.probe.plan import Affordance, Assertion, Plan
from monitor.profiles.probe.result import AssertionResult
from monitor.profiles.probe.terms import holding_terms
from monitor.text.strings import clip, counted, printable

VERSION = "0.1"

#: Thousands of affordances may repeat one assertion's curl line.
_LONGEST_REPEATED = 500
_MOST_NAMED = 3
#: Of an affordance that does not pass, worst first.
_STATES = {Outcome.FAIL: "unavailable", Outcome.UNKNOWN: "unknown", Outcome.SKIPPED: "untested"}


def observe(
    profile: str,
    now: float,
    plan: Plan,
    results: Sequence[AssertionResult],
    *,
    fallback: str,
    leading: tuple[Finding, ...] = (),
) -> Observation:
    """`fallback` is the shell line for a finding that has no request of its own."""
    assertions = {
        assertion.id: _assertion_finding(assertion, result, fallback)
        for assertion, result in zip(plan.assertions, results, strict=True)
    }
    affordances = [_affordance_finding(each, assertions, fallback) for each in plan.affordances]
    verdict = Verdict.worst(result.verdict for result in results)
    waits = [result.retry_after for result in results if result.retry_after is not None]
    return Observation(
        profile,
        now,
        verdict,
        ManifestStatus.WHOLE,
        (*leading, *affordances, *assertions.values()),
        report(plan, results),
        not_tested=_not_tested(plan, results),
        retry_after=max(waits, default=None),
    )


def report(plan: Plan, results: Sequence[AssertionResult]) -> Report:
    """In the reference verifier's form."""
    pairs = list(zip(plan.assertions, results, strict=True))
    passed = {assertion.id for assertion, result in pairs if result.word == "pass"}
    counts = Counter(result.word for result in results)
    return Report.of(
        {
            "subject": plan.subject,
            "probe": plan.version,
            "verdict": "pass" if results and len(passed) == len(results) else "fail",
            "counts": {word: counts[word] for word in ("pass", "fail", "error")},
            "results": [_result_entry(assertion, result) for assertion, result in pairs],
            "affordances": [_affordance_entry(each, passed) for each in plan.affordances],
        }
    )


def _result_entry(assertion: Assertion, result: AssertionResult) -> dict[str, Any]:
    timing = {} if result.milliseconds is None else {"milliseconds": Varying(result.milliseconds)}
    return {
        "id": assertion.id,
        "describe": assertion.describe,
        "verdict": result.word,
        "url": assertion.url,
        "checks": [{"ok": ok, "detail": detail} for ok, detail in result.checks],
        **timing,
    }


def _affordance_entry(affordance: Affordance, passed: set[str]) -> dict[str, Any]:
    missing = [name for name in affordance.requires if name not in passed]
    return {
        "id": affordance.id,
        "describe": affordance.describe,
        "available": not missing,
        "requires": affordance.requires,
        "missing": missing,
        "via": affordance.via,
    }


def _assertion_finding(assertion: Assertion, result: AssertionResult, fallback: str) -> Finding:
    passes = result.outcome is Outcome.PASS
    line = assertion.reproduce_following if result.redirected else assertion.reproduce
    if result.cookies:
        line = assertion.reproduce_with_cookies
    failing, holding = _by_check(assertion, result) if result.outcome is Outcome.FAIL else ((), ())
    return Finding(
        "assertion",
        assertion.id,
        result.outcome,
        observed=result.observed,
        expected=result.expected,
        reproduce="" if passes else line or fallback,
        fix=result.fix,
        request=assertion.label,
        terms=assertion.terms,
        failing=failing,
        holding=holding,
    )


def _by_check(assertion: Assertion, result: AssertionResult) -> tuple[tuple[str, ...], Terms]:
    """Of an assertion that fails: the names of the checks that fail, and the terms of the rest."""
    names = _check_names(assertion.checks)
    judged = result.verdict is Verdict.FAIL and len(result.checks) == len(assertion.checks)
    holds = [ok for ok, _ in result.checks] if judged else [False] * len(assertion.checks)
    failing = {name for name, ok in zip(names, holds, strict=True) if not ok}
    holding = holding_terms(assertion.terms, list(compress(assertion.checks, holds)))
    return tuple(sorted(failing if judged else {WHOLE, *failing})), holding


def _check_names(checks: Sequence[Check]) -> list[str]:
    """Checks that differ have different names, even if they differ only where a claim is cut."""
    pairs = [
        (
            # A wrong status explains the other failures, as no answer does.
            WHOLE if check[0].source == "status" else "; ".join(sorted(p.claim for p in check)),
            tuple((p.subject, p.test, p.spelling) for p in check),
        )
        for check in checks
    ]
    uses = Counter(name for name, _ in set(pairs))
    return [
        name if name == WHOLE or uses[name] == 1 else f"{name} #{short_digest(whole)}"
        for name, whole in pairs
    ]


def _affordance_finding(
    affordance: Affordance, assertions: Mapping[str, Finding], fallback: str
) -> Finding:
    outcomes = {
        name: assertions[name].outcome if name in assertions else Outcome.FAIL
        for name in sorted(affordance.requires)
    }
    outcome = next((each for each in _STATES if each in outcomes.values()), Outcome.PASS)
    if outcome is Outcome.PASS:
        return Finding("affordance", affordance.id, outcome, "available", terms=affordance.terms)
    causes = [name for name, each in outcomes.items() if each is outcome]
    first = assertions.get(causes[0])
    undefined = f"No assertion has the id {_names(causes[:1])}. Add one, or correct requires."
    line = first.reproduce if first and len(first.reproduce) <= _LONGEST_REPEATED else fallback
    return Finding(
        "affordance",
        affordance.id,
        outcome,
        observed=f"{_STATES[outcome]}: it requires {_names(causes)}",
        expected="every assertion that it requires passes",
        reproduce=line,
        fix=first.fix if first else undefined,
        terms=affordance.terms,
        because=tuple(f"assertion:{name}" for name in causes),
    )


def _not_tested(plan: Plan, results: Sequence[AssertionResult]) -> tuple[str, ...]:
    notes = ["anything that no assertion checks"]
    if plan.affordances:
        notes.append("an affordance's own via request")
    if skipped := sum(result.outcome is Outcome.SKIPPED for result in results):
        notes.append(f"{counted(skipped, 'write')}, since allow_writes is off")
    if str(plan.version) != VERSION:
        notes.append(f"anything that the manifest's version of PROBE adds to {VERSION}")
    return tuple(notes)


def _names(names: Sequence[str]) -> str:
    shown = ", ".join(clip(printable(name[:80]), 60) for name in names[:_MOST_NAMED])
    return f"{shown} and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else shown
