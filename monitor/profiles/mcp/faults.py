"""A check of a listing that has found faults."""

from collections.abc import Sequence

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Terms

_SHOWN = 5


def failed_check(
    id_: str, faults: Sequence[str], terms: Terms, failing: Sequence[str], expected: str, fix: str
) -> Finding:
    """`failing` names the terms that do not hold. The others stay watched."""
    more = f"; and {len(faults) - _SHOWN:,} more" if faults[_SHOWN:] else ""
    return Finding(
        "check",
        id_,
        Outcome.FAIL,
        "; ".join(faults[:_SHOWN]) + more,
        expected=expected,
        fix=fix,
        terms=terms,
        listed=False,
        failing=tuple(failing),
        holding=tuple(term for term in terms if term.name not in failing),
    )
