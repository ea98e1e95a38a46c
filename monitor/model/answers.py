"""What a check has received, before it is made into findings and a report."""

from collections.abc import Callable

from monitor.model.frozen import Frozen
from monitor.model.observation import Lifetime, Observation


class Answers(Frozen, frozen=True):
    """A checker may return this in place of an observation, if every request was answered.

    Nearly every check finds what the last one found. The ledger then stores the last judgement
    again with this check's own values, and `observation` is never called.
    """

    profile: str
    observed_at: float
    #: Of all that the observation depends on, but for `values`, `lifetimes` and the clock.
    #: The clock may count only by whether a lifetime has ended.
    digest: bytes
    #: The report's varying values, in the order that `Report.of` gives them.
    values: tuple[str | int, ...]
    observation: Callable[[], Observation]
    lifetimes: tuple[Lifetime, ...] = ()
    address: str | None = None
    #: Answers that ask for a pause are always judged.
    retry_after: None = None


def observation_of(seen: Observation | Answers) -> Observation:
    return seen.observation() if isinstance(seen, Answers) else seen
