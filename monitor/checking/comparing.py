"""Comparing the schemas that the rules ask for, away from the event loop and the writer."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from monitor.model.budget import BudgetExceededError
from monitor.model.difference import Difference, Effect
from monitor.model.observation import Observation, Obstacle, Outcome, Verdict
from monitor.model.terms import SchemaPair
from monitor.model.watch import CheckResult
from monitor.process import offload
from monitor.profiles import PROFILES

#: It alerts, since it may be a loss, and since accepting it is the way to a whole baseline again.
_UNCOMPARABLE = Difference(
    Effect.BREAKING, "definition", "as in a stored document that is damaged", "changed in some way"
)


async def compare_schemas(
    profile: str, pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]
) -> dict[str, tuple[Difference, ...]]:
    """By `SchemaPair.key`. Raises `OffloadError`, with a whole sentence, if they cost too much."""
    stored = {"", *documents}
    lost: dict[str, tuple[Difference, ...]] = {
        pair.key: (_UNCOMPARABLE,)
        for pair in pairs
        if not {pair.old.document, pair.new.document} <= stored
    }
    pairs = [pair for pair in pairs if pair.key not in lost]
    if not pairs:
        return lost
    try:
        found = await offload.call(PROFILES[profile].compare, list(pairs), dict(documents))
    except (offload.OffloadError, BudgetExceededError) as error:
        raise offload.OffloadError(f"Comparing the schemas that changed {error}.") from None
    return lost | {pair.key: tuple(each) for pair, each in zip(pairs, found, strict=True)}


async def with_comparisons(
    result: CheckResult, pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]
) -> CheckResult:
    """The result with these pairs compared, or else with the findings that have them unknown.

    An unknown finding keeps its baseline and makes its watch go stale, and the others are judged.
    So a costly schema hides no loss.
    """
    try:
        found = await compare_schemas(result.observation.profile, pairs, documents)
    except offload.OffloadError as error:
        return replace(result, observation=_with_unknown(result.observation, pairs, str(error)))
    return replace(result, comparisons=result.comparisons | found)


def _with_unknown(observation: Observation, pairs: Sequence[SchemaPair], why: str) -> Observation:
    uncompared = {pair.new.fingerprint for pair in pairs}
    findings = tuple(
        replace(each, outcome=Outcome.UNKNOWN, observed=why.rstrip("."), declared=False)
        if any(term.schema and term.schema.fingerprint in uncompared for term in each.terms)
        else each
        for each in observation.findings
    )
    verdict = Verdict.worst((observation.verdict, Verdict.UNKNOWN))
    return replace(observation, findings=findings, verdict=verdict, obstacle=Obstacle.BUDGET)
