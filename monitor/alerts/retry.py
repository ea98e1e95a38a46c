"""How an attempt went, and when to make the next. Pure but for the jitter."""

import random

from monitor.model.frozen import Frozen
from monitor.text.times import HOUR, MINUTE

GIVE_UP_AFTER = 72 * HOUR
LONGEST_WAIT = 5 * MINUTE
LONGEST_RETRY_AFTER = HOUR


class Attempt(Frozen, frozen=True):
    #: Empty if it was delivered. Always our own words, since a receiver's may echo a secret.
    failure: str = ""
    #: Trying again cannot help.
    final: bool = False
    #: Seconds that the receiver asked us to stay away.
    retry_after: float = 0.0
    #: Seconds before this delivery may be tried again. Others need not wait for it.
    least_wait: float = 0.0
    #: The receiver wants no more requests to this URL.
    deleted: bool = False


def wait(failures: int, attempt: Attempt) -> float:
    """Seconds until the next attempt: 1 at first, then about a third of the time spent failing."""
    backoff = min(1.3 ** min(failures - 1, 50), LONGEST_WAIT)
    return max(backoff * random.uniform(0.8, 1.0), attempt.retry_after, attempt.least_wait)
