"""Comparing the schemas that the rules ask for, away from the event loop and the writer."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from monitor.model.budget import BudgetExceededError
from monitor.model.difference import Difference, Effect
from monitor.model.observation import Observation, Obstacle, Outcome, Verdict
from monitor.model.terms import SchemaPair
from monitor.model.watch import CheckResult, Uncompared
from monitor.process import offload
from monitor.profiles import PROFILES

T = TypeVar("T")

#: It alerts: it may be a loss, and accepting it replaces the damaged baseline.
_UNCOMPARABLE = Difference(
    Effect.BREAKING, "definition", "as in a stored document that is damaged", "changed in some way"
)


async def with_comparisons(
    result: CheckResult, judge: Callable[[CheckResult], Awaitable[T | Uncompared]]
) -> tuple[CheckResult, T]:
    """Have a result judged, comparing first whichever schemas the judge asks for.

    If that fails, the findings that have those schemas are unknown: they keep their baseline and
    make their watch go stale. The others are judged, so a costly schema hides no loss.
    """
    while isinstance(judged := await judge(result), Uncompared):
        seen = result.observation
        try:
            found = await _compare(seen.profile, judged.pairs, judged.documents | seen.documents)
        except (offload.OffloadError, BudgetExceededError) as error:
            why = f"Comparing the schemas that changed {error}"
            result = replace(result, observation=_with_unknown(seen, judged.pairs, why))
        else:
            result = replace(result, comparisons=result.comparisons | found)
    return result, judged


async def _compare(
    profile: str, pairs: Sequence[SchemaPair], documents: dict[str, bytes]
) -> dict[str, tuple[Difference, ...]]:
    """By `SchemaPair.key`."""
    whole = [p for p in pairs if {p.old.document, p.new.document} <= {"", *documents}]
    found = await offload.call(PROFILES[profile].compare, whole, documents) if whole else []
    compared = {pair.key: tuple(each) for pair, each in zip(whole, found, strict=True)}
    return {pair.key: compared.get(pair.key, (_UNCOMPARABLE,)) for pair in pairs}


def _with_unknown(observation: Observation, pairs: Sequence[SchemaPair], why: str) -> Observation:
    uncompared = {pair.new.fingerprint for pair in pairs}
    findings = tuple(
        replace(each, outcome=Outcome.UNKNOWN, observed=why, declared=False)
        if any(term.schema and term.schema.fingerprint in uncompared for term in each.terms)
        else each
        for each in observation.findings
    )
    verdict = Verdict.worst((observation.verdict, Verdict.UNKNOWN))
    return replace(observation, findings=findings, verdict=verdict, obstacle=Obstacle.BUDGET)
