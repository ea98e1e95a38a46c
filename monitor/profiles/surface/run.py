"""One run: the manifest, then each resource's matrix and a wrong route, within one deadline."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from monitor.model.observation import Cause, Finding, Observation, Reading
from monitor.model.site import Site
from monitor.net import Exchange, Session
from monitor.profiles.offload import Offloader
from monitor.profiles.surface import matrix, standard
from monitor.profiles.surface.advice import with_vary_causes
from monitor.profiles.surface.answers import judge_resource, judge_wrong_route
from monitor.profiles.surface.checks import OUT_OF_TIME, Check, Trace, trace_of, unsent
from monitor.profiles.surface.claims import claim_finding, lifetime_of
from monitor.profiles.surface.discovery import Discovery, discover
from monitor.profiles.surface.findings import check_finding, reproduce, resource_finding
from monitor.profiles.surface.matrix import Ask
from monitor.profiles.surface.report import not_tested, report_of, verdict_of
from monitor.profiles.surface.validation import Document

T = TypeVar("T")

#: A larger body can be made slow to judge, so it is judged off the event loop.
_SMALL_BYTES = 32_768


async def check(site: Site, session: Session, now: float) -> Observation:
    assert site.url is not None
    return await Run(site.url, session, now).observe()


class Run:
    def __init__(
        self, origin: str, session: Session, now: float, seconds: float = standard.RUN_SECONDS
    ) -> None:
        self._origin, self._session, self._now = origin, session, now
        self._deadline = time.monotonic() + seconds
        self._offloader = Offloader(self._deadline)

    async def observe(self) -> Observation:
        found = await self._ask(matrix.for_manifest(self._origin), discover)
        if found.trouble or found.manifest is None:
            return self._without_manifest(found)
        return await self._with_manifest(found.checks, found.manifest)

    def _without_manifest(self, found: Discovery) -> Observation:
        trouble, origin = found.trouble, self._origin
        assert trouble is not None
        checks = found.checks + [
            Check(
                name,
                unsent(Ask(name, origin, "/", accept, accept), self._session.user_agent),
                "not_run",
                expected,
                "the manifest's checks did not all pass",
                trouble.fix,
            )
            for name, accept, expected in (
                ("R.NOT_RUN", standard.JSON, "each resource's checks"),
                ("E.NOT_RUN", standard.PROBLEM, "the checks of a wrong route"),
            )
        ]
        return Observation(
            "surface",
            self._now,
            verdict_of(checks),
            trouble.reading,
            tuple(map(check_finding, checks)),
            report_of(origin, self._now, checks, found.manifest),
            trouble.note,
            trouble.cause,
            not_tested=not_tested(found.manifest),
            retry_after=checks[0].trace.retry_after,
        )

    async def _with_manifest(self, discovery: list[Check], manifest: Document) -> Observation:
        matrices = [matrix.for_resource(self._origin, each) for each in manifest["resources"]]
        asks = [*(ask for asks in matrices for ask in asks), matrix.for_wrong_route(self._origin)]
        answers = iter(await self._session.map(self._ask_listed, asks))

        checks = list(discovery)
        of_checks = list(map(check_finding, discovery))
        of_resources: list[Finding] = []
        for resource, sent in zip(manifest["resources"], matrices, strict=True):
            own = with_vary_causes([check for _ in sent for check in next(answers)])
            parent = f"resource:{resource['id']}"
            findings = [check_finding(check, parent) for check in own]
            checks += own
            of_checks += findings
            of_resources.append(resource_finding(resource, findings))
        wrong_route = next(answers)
        checks += wrong_route
        of_checks += map(check_finding, wrong_route)

        line = reproduce(discovery[0].trace.ask)
        claims = [(claim, lifetime_of(claim)) for claim in manifest["claims"]]
        of_claims = [claim_finding(claim, lifetime, self._now, line) for claim, lifetime in claims]
        pauses = [
            check.trace.retry_after for check in checks if check.trace.retry_after is not None
        ]
        return Observation(
            "surface",
            self._now,
            verdict_of(checks),
            Reading.WHOLE,
            (*of_claims, *of_resources, *of_checks),
            report_of(self._origin, self._now, checks, manifest),
            not_tested=not_tested(manifest),
            lifetimes=tuple(lifetime for _, lifetime in claims if lifetime),
            retry_after=max(pauses, default=None),
        )

    async def _ask_listed(self, ask: Ask) -> list[Check]:
        return await self._ask(ask, judge_resource if ask.resource else judge_wrong_route)

    async def _ask(self, ask: Ask, judge: Callable[[Trace, Exchange], T]) -> T:
        exchange = await self._fetch(ask)
        trace = trace_of(ask, exchange, self._session.user_agent, self._now)
        if len(exchange.body) > _SMALL_BYTES and ask.wanted != standard.HTML:
            return await self._offloader.run(partial(judge, trace, exchange))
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
