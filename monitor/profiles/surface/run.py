"""One run: the manifest, then each resource's matrix and a wrong route, within one deadline."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from monitor.model.observation import Cause, Observation
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.process import offload
from monitor.profiles.surface import matrix, standard
from monitor.profiles.surface.answers import judge_resource, judge_wrong_route
from monitor.profiles.surface.checks import OUT_OF_TIME, Check, Trace, trace_of
from monitor.profiles.surface.discovery import discover
from monitor.profiles.surface.matrix import Ask
from monitor.profiles.surface.result import RunResult, observation_of

T = TypeVar("T")

#: Up to this size, judging a body costs too little to be worth timing.
_TRIVIAL_BYTES = 4096


async def check(site: Site, session: Session, now: float) -> Observation:
    assert site.url is not None
    return observation_of(await Run(site.url, session, now).send())


class Run:
    def __init__(
        self, origin: str, session: Session, now: float, seconds: float = standard.RUN_SECONDS
    ) -> None:
        self._origin, self._session, self._now = origin, session, now
        self._deadline = time.monotonic() + seconds

    async def send(self) -> RunResult:
        origin = self._origin
        found = await self._ask(matrix.for_manifest(origin), discover)
        requests = []
        if found.manifest and not found.trouble:
            resources = found.manifest["resources"]
            asks = [ask for each in resources for ask in matrix.for_resource(origin, each)]
            asks.append(matrix.for_wrong_route(origin))
            requests = await self._session.map(self._ask_listed, asks)
        return RunResult(origin, self._session.user_agent, self._now, found, requests)

    async def _ask_listed(self, ask: Ask) -> list[Check]:
        return await self._ask(ask, judge_resource if ask.resource else judge_wrong_route)

    async def _ask(self, ask: Ask, judge: Callable[[Trace, Exchange], T]) -> T:
        exchange = await self._fetch(ask)
        trace = trace_of(ask, exchange, self._session.user_agent, self._now)
        if len(exchange.body) > _TRIVIAL_BYTES and ask.wanted != standard.HTML:
            asked, heavy = time.monotonic(), offload.is_large(len(exchange.body))
            judged = await offload.run_if(
                heavy, partial(judge, trace, exchange), self._session.budget
            )
            self._deadline += time.monotonic() - asked  # That time was ours, not the site's.
            return judged
        return judge(trace, exchange)

    async def _fetch(self, ask: Ask) -> Exchange:
        left = self._deadline - time.monotonic()
        if left <= 0:
            return Exchange(ask.url, failure=OUT_OF_TIME)
        exchange = await self._session.fetch(
            ask.url,
            headers=(("Accept", ask.accept),),
            timeout=min(left, standard.REQUEST_SECONDS),
            limit=ask.limit,
        )
        failure = exchange.failure
        if failure and failure.cause is Cause.TIMEOUT and left < standard.REQUEST_SECONDS:
            return replace(exchange, failure=OUT_OF_TIME)
        return exchange
