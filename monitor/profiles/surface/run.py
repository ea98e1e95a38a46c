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
from monitor.profiles.surface import matrix, result
from monitor.profiles.surface.answers import judge_answer
from monitor.profiles.surface.checks import OUT_OF_TIME, Trace, trace_of
from monitor.profiles.surface.discovery import discover
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.standard import HTML, REQUEST_SECONDS, RUN_SECONDS

T = TypeVar("T")

#: Up to this size, judging a body costs too little to be worth timing.
_TRIVIAL_BYTES = 4096


async def check(
    site: Site, session: Session, now: float, seconds: float = RUN_SECONDS
) -> Observation:
    assert site.url is not None
    deadline = time.monotonic() + seconds

    async def send(judge: Callable[[Trace, Exchange], T], request: Request) -> T:
        nonlocal deadline
        exchange = await _fetch(session, request, deadline - time.monotonic())
        trace = trace_of(request, exchange, session.user_agent, now)
        if len(exchange.body) <= _TRIVIAL_BYTES or request.wanted == HTML:
            return judge(trace, exchange)
        started, heavy = time.monotonic(), offload.is_large(len(exchange.body))
        judged = await offload.run_if(heavy, partial(judge, trace, exchange), session.budget)
        deadline += time.monotonic() - started  # That time was ours, not the site's.
        return judged

    checks, manifest, trouble = await send(discover, matrix.for_manifest(site.url))
    if trouble:
        return result.without_manifest(checks, manifest, trouble, session.user_agent, now)
    assert manifest is not None
    requests = [
        request for each in manifest["resources"] for request in matrix.for_resource(site.url, each)
    ]
    requests.append(matrix.for_wrong_route(site.url))
    answers = await session.map(partial(send, judge_answer), requests)
    return result.with_manifest(
        checks + [check for each in answers for check in each], manifest, now
    )


async def _fetch(session: Session, request: Request, seconds_left: float) -> Exchange:
    if seconds_left <= 0:
        return Exchange(request.url, failure=OUT_OF_TIME)
    headers, timeout = (("Accept", request.accept),), min(seconds_left, REQUEST_SECONDS)
    exchange = await session.fetch(
        request.url, headers=headers, timeout=timeout, limit=request.limit
    )
    if exchange.failure and exchange.failure.cause is Cause.TIMEOUT and timeout < REQUEST_SECONDS:
        return replace(exchange, failure=OUT_OF_TIME)
    return exchange
