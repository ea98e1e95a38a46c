"""The requests made of an HTTP API."""

import json
from typing import Any

from monitor.model.observation import Cause
from monitor.net import Exchange
from monitor.process import OUTPUT_LIMIT
from monitor.profiles.ax.calls.context import RunContext, StateTracker
from monitor.profiles.ax.evidence import (
    HttpEvidence,
    HttpRefusals,
    HttpResponse,
    RateLimit,
    UnreachableTarget,
)
from monitor.profiles.ax.inputs import Routes, Write
from monitor.profiles.ax.rows import Attempts, Subject, Trace, or_skip, skip
from monitor.profiles.ax.rules.words import BOGUS, NO_SUCH_ROUTE, ROUTE_ID, WHY
from monitor.profiles.shared.curl import curl
from monitor.secrets.addresses import without_user
from monitor.text import jsontext
from monitor.text.strings import excerpt

#: After so many paths have timed out, and none has answered, the rest are not waited for.
_MOST_TIMEOUTS = 3


class HttpCalls:
    def __init__(self, context: RunContext, origin: str, manifest: Routes) -> None:
        self._context = context
        self._origin = origin.rstrip("/")
        self._manifest = manifest
        self._state = StateTracker(context, self._read_state)
        self._requests = 0
        self._alive = False
        #: While nothing has answered: what came instead, by path.
        self._failures: dict[str, Exchange] = {}
        self._rate_limit: RateLimit | None = None

    async def run(self) -> HttpEvidence:
        manifest = self._manifest
        await self._state.begin()
        index = await self._index()
        nowhere = f"GET {manifest.base.rstrip('/')}/{NO_SUCH_ROUTE}"
        unknown_route = await self._send(Subject("unknown route"), nowhere)
        reads = {
            route: await self._send(Subject.listed("route", route), route)
            for route in dict.fromkeys(manifest.routes)
            if route.startswith("GET ") and "?" not in route and route not in manifest.skip
        }
        await self._state.after_reads()
        refusals = await self._refusals()
        return HttpEvidence(
            without_user(self._origin),
            manifest,
            self._context.inventory.http,
            self._context.target.name,
            self._state.evidence,
            index,
            unknown_route,
            reads,
            refusals,
            self._requests,
            self._rate_limit or self._outage(),
        )

    async def _index(self) -> Attempts[HttpResponse]:
        about, route = Subject("index"), f"GET {self._manifest.base or '/'}"
        if route in self._manifest.skip:
            reason = "the manifest says never to request it"
            return Attempts(skipped=[skip(about, reason, not_applicable=True)])
        return Attempts([await self._send(about, route)])

    async def _refusals(self) -> Attempts[HttpRefusals]:
        refusals: Attempts[HttpRefusals] = Attempts()
        for write in self._manifest.others:
            listed = write.route in self._manifest.routes
            about = Subject.listed("route", write.route) if listed else Subject(write.route)
            if write.route not in self._manifest.skip:
                with or_skip(about, refusals):
                    self._context.need_proof()
                    refusals.made.append(await self._refuse(about, write))
        return refusals

    async def _refuse(self, about: Subject, write: Write) -> HttpRefusals:
        before = await self._state.take_if_stable()
        without_why = await self._send(about, write.route, write.body)
        with_why = await self._send(about, write.route, {**write.body, write.why: WHY})
        await self._state.after_refusals(before, about)
        return HttpRefusals(write.why, without_why, with_why)

    async def _read_state(self) -> list[str]:
        routes = (route for route in self._manifest.state if route not in self._manifest.skip)
        return [(await self._send(Subject("state"), route, keep=False)).body for route in routes]

    async def _send(
        self, about: Subject, route: str, fields: dict[str, Any] | None = None, *, keep: bool = True
    ) -> HttpResponse:
        method, path = ROUTE_ID.sub(BOGUS, route).split(" ", 1)
        body = None if fields is None else json.dumps(fields).replace("{ref}", BOGUS)
        headers = {} if body is None else {"Content-Type": "application/json"}
        exchange = await self._exchange(method, path, headers, body)
        text = "" if exchange.failure else self._context.mask.text(jsontext.text_of(exchange.body))
        self._context.keep(len(text) if keep else 0)
        trace = Trace(
            f"{method} {path}",
            _ending(exchange),
            f"body: {excerpt(text)}" if text.strip() else "",
            curl(without_user(self._origin) + path, method=method, headers=headers, body=body),
        )
        status = 0 if exchange.failure else exchange.status or 0
        return HttpResponse(about, trace, status, exchange.header("content-type") or "", text)

    async def _exchange(
        self, method: str, path: str, headers: dict[str, str], body: str | None
    ) -> Exchange:
        failed = self._failures.values()
        silent = [each for each in failed if each.failure and each.failure.cause is Cause.TIMEOUT]
        if not self._alive and len(silent) >= _MOST_TIMEOUTS:
            return silent[0]
        self._requests += 1
        exchange = await self._context.session.fetch(
            self._origin + path,
            method=method,
            headers=headers,
            body=None if body is None else body.encode(),
            timeout=self._context.target.timeout,
            limit=OUTPUT_LIMIT,
        )
        if exchange.status == 429:
            self._rate_limit = RateLimit(exchange)
        if exchange.status and exchange.status < 500 and not exchange.failure:
            self._alive = True
        elif not self._alive:
            self._failures[path] = exchange
        return exchange

    def _outage(self) -> UnreachableTarget | None:
        if self._alive:
            return None
        first = next(iter(self._failures.values()))
        cause = first.failure.cause if first.failure else Cause.STATUS
        note = f"{without_user(self._origin)} answered no request: {_ending(first)}"
        return UnreachableTarget(cause, note)


def _ending(exchange: Exchange) -> str:
    return exchange.failure.detail if exchange.failure else f"status {exchange.status}"
