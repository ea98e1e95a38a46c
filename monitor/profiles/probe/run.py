"""Sending a plan's requests, within the run's time and without hogging the process."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

from monitor.model.observation import Cause, Outcome
from monitor.net import Exchange, Session
from monitor.net.request import Headers
from monitor.process import offload
from monitor.profiles.probe.judge import Withholds
from monitor.profiles.probe.plan import Assertion, Plan
from monitor.profiles.probe.result import (
    MOST_CPU_SECONDS,
    AssertionResult,
    malformed_result,
    out_of_time,
    result_of,
    too_costly,
    unjudged,
)
from monitor.profiles.probe.sending import send

T = TypeVar("T")


class Limits(NamedTuple):
    body: int = 5_000_000
    redirects: int = 10
    request_seconds: float = 10.0
    run_seconds: float = 120.0


LIMITS = Limits()


def _withholds_nothing(_: str) -> bool:
    return False


class AssertionSecrets(NamedTuple):
    """The real values of the headers that a plan holds placeholders for."""

    #: By assertion id: the headers, or why they cannot be read.
    headers: Mapping[str, Headers | str] = {}
    #: Called once an answer has come, since only then is the token known that was sent for it.
    withholding: Callable[[], Withholds] = lambda: _withholds_nothing

    def __repr__(self) -> str:
        return "<AssertionSecrets>"


class Run:
    """One check of one site. Its time starts when it is made."""

    def __init__(self, session: Session, now: float, *, allow_writes: bool, limits: Limits) -> None:
        self._session = session
        self._now = now
        self._allow_writes = allow_writes
        self._limits = limits
        self._deadline = time.monotonic() + limits.run_seconds

    async def fetch_manifest(self, url: str, limit: int) -> Exchange:
        return await self._session.fetch(
            url,
            headers=(("Accept", "application/json"),),
            timeout=self._limits.request_seconds,
            limit=limit,
            redirects=self._limits.redirects,
        )

    async def results(self, plan: Plan, secrets: AssertionSecrets) -> list[AssertionResult]:
        """Each assertion's result. A write waits for all before it, and all after it wait."""
        perform = partial(self._perform, secrets)
        results: list[AssertionResult] = []
        for writes, stretch in groupby(plan.assertions, self._sends_a_write):
            if writes:
                results += [await perform(assertion) for assertion in stretch]
            else:
                results += await self._session.map(perform, stretch)
        return results

    async def compute(
        self, work: Callable[[], T], *, heavy: bool, cpu_seconds: float | None = None
    ) -> T:
        asked, budget = time.monotonic(), self._session.budget
        try:
            if cpu_seconds:
                return await offload.run(work, budget, cpu_seconds=cpu_seconds)
            return await offload.run_if(heavy, work, budget)
        finally:
            self._deadline += time.monotonic() - asked  # That time was ours, not the site's.

    @property
    def _time_left(self) -> float:
        return self._deadline - time.monotonic()

    def _sends_a_write(self, assertion: Assertion) -> bool:
        return self._allow_writes and assertion.request is not None and assertion.request.writes

    async def _perform(self, secrets: AssertionSecrets, assertion: Assertion) -> AssertionResult:
        request = assertion.request
        if request is None:
            return malformed_result(assertion.problem)
        if request.writes and not self._allow_writes:
            fix = "If it is safe to repeat at every check, give the site allow_writes = true."
            return unjudged(assertion, Outcome.SKIPPED, "not sent: it is a write", fix)
        secret = secrets.headers.get(assertion.id, ())
        if isinstance(secret, str):
            fix = "Make the secret readable by the monitor."
            return unjudged(assertion, Outcome.UNKNOWN, f"not sent: {secret}", fix)
        timeout = min(self._limits.request_seconds, self._time_left)
        if timeout <= 0:
            return out_of_time(assertion)
        limit, redirects = self._limits.body, self._limits.redirects
        exchange = await send(
            self._session, assertion, secret, timeout=timeout, limit=limit, redirects=redirects
        )
        timed_out = exchange.failure is not None and exchange.failure.cause is Cause.TIMEOUT
        if timed_out and timeout < self._limits.request_seconds:
            return out_of_time(assertion)  # It was not given its full time.
        return await self._judge(assertion, exchange, secrets.withholding())

    async def _judge(
        self, assertion: Assertion, exchange: Exchange, withholds: Withholds
    ) -> AssertionResult:
        judge = partial(result_of, assertion, exchange, withholds, self._now)
        if not any(each.needs_process(len(exchange.body)) for each in assertion.extensions):
            return await self.compute(judge, heavy=_is_heavy(assertion, exchange))
        try:
            return await self.compute(judge, heavy=True, cpu_seconds=MOST_CPU_SECONDS)
        except offload.TooCostlyError:
            return too_costly(assertion)


def _is_heavy(assertion: Assertion, exchange: Exchange) -> bool:
    size = len(exchange.body) if assertion.reads_body else 0
    return bool(assertion.extensions) or offload.is_large(size, len(assertion.checks))
