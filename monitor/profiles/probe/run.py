"""Sending a plan's requests, within the run's time and without hogging the process."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, TypeVar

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
from monitor.profiles.shared import diagnosis

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

#: How long to wait for the start of a body that only helps to explain a failure.
_SNIFF_SECONDS = 1.0


class Limits(NamedTuple):
    body: int = 5_000_000
    redirects: int = 10
    request_seconds: float = 10.0
    run_seconds: float = 120.0


LIMITS = Limits()


def _withholds_nothing(_: str) -> bool:
    """Not a lambda, since it is pickled for a child process."""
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
        timeout = min(self._limits.request_seconds, self._deadline - time.monotonic())
        if timeout <= 0:
            return out_of_time(assertion)
        filled_in = {name for name, _ in secret}
        exchange = await self._session.fetch(
            str(request.url),
            method=request.method,
            headers=tuple(header for header in request.headers if header[0] not in filled_in),
            secret_headers=secret,
            body=None if request.body is None else request.body.encode(),
            timeout=timeout,
            limit=self._limits.body,
            redirects=self._limits.redirects if assertion.follows_redirects else 0,
            as_browser=assertion.own,
            reader=None if assertion.reads_body else _read_for_diagnosis,
        )
        timed_out = exchange.failure is not None and exchange.failure.cause is Cause.TIMEOUT
        if timed_out and timeout < self._limits.request_seconds:
            return out_of_time(assertion)  # It was not given its full time.
        return await self._judge(assertion, exchange, secrets.withholding())

    async def _judge(
        self, assertion: Assertion, exchange: Exchange, withholds: Withholds
    ) -> AssertionResult:
        judge = partial(result_of, assertion, exchange, withholds, self._now)
        size, extensions = len(exchange.body), assertion.extensions
        if not any(each.needs_process(size) for each in extensions):
            large = offload.is_large(size if assertion.reads_body else 0, len(assertion.checks))
            return await self.compute(judge, heavy=large or bool(extensions))
        try:
            return await self.compute(judge, heavy=True, cpu_seconds=MOST_CPU_SECONDS)
        except offload.TooCostlyError:
            return too_costly(assertion)


async def _read_for_diagnosis(response: "httpx.Response") -> Exchange:
    """No check needs this body, but the start of a page or an error may show a bot challenge."""
    from monitor.net import transport

    may_explain = response.is_error or diagnosis.is_page(transport.exchange_of(response))
    size = diagnosis.SNIFFED_BYTES if may_explain else 0
    return await transport.read_start(response, size, _SNIFF_SECONDS)
