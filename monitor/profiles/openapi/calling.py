"""Sending the calls that the operator's patterns name, and judging their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from msgspec.structs import replace

from monitor.model.observation import Finding, ManifestStatus, Outcome
from monitor.net import Exchange, Fault
from monitor.process import offload
from monitor.profiles.openapi import answers
from monitor.profiles.openapi.call import (
    Body,
    BodyVerdict,
    Call,
    is_on,
    listed_server,
    no_example,
    server_for,
)
from monitor.profiles.openapi.fetching import OUT_OF_TIME, Fetcher
from monitor.profiles.openapi.target import OpenApiTarget
from monitor.profiles.shared.cache import Cache, digest
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import RATE_LIMIT, Diagnosis

MAX_ANSWER_BYTES = 10_000_000
#: Once this much is waiting, it is validated before more is fetched.
_BATCH_BYTES = 10_000_000
_BATCH_CALLS = 8
_JUDGE = "monitor.profiles.openapi.bodies:judge"

#: By a digest of the body and its schema. An answer that repeats needs no child process.
_verdicts: Cache[BodyVerdict] = Cache(megabytes=4, size_of=lambda verdict: len(repr(verdict)))


@dataclass
class Attempt:
    """One call, and what is known of it so far."""

    call: Call
    finding: Finding
    #: The digest of the operation's document.
    document: str
    #: What the finding does not show, for `not_tested`.
    untested: str = ""
    status: int = 0
    #: Whether it goes to another URL than in revision 1, which went by the document alone.
    is_rerouted: bool = False
    #: Whether it was sent with credentials, and whether the answer asks for better ones.
    signed: bool = False
    denied: bool = False
    #: The address guard keeps it from being sent.
    forbidden: bool = False
    #: Set while it waits to be validated.
    body: Body | None = None


class Caller:
    def __init__(self, fetcher: Fetcher, origin: str, documents: Mapping[str, bytes]) -> None:
        self._fetcher, self._origin, self._documents = fetcher, origin, documents
        self._is_rate_limited = False

    async def call_all(self, attempts: Sequence[Attempt]) -> None:
        """Fills in each attempt."""
        for start in range(0, len(attempts), _BATCH_CALLS):
            await self._fetcher.session.map(self._call, attempts[start : start + _BATCH_CALLS])
            waiting = {at: each.body for at, each in enumerate(attempts) if each.body}
            is_last = start + _BATCH_CALLS >= len(attempts)
            if is_last or sum(len(each.data) for each in waiting.values()) > _BATCH_BYTES:
                await self._validate([(attempts[at], body) for at, body in waiting.items()])

    async def _call(self, attempt: Attempt) -> None:
        call = attempt.call
        named = self._fetcher.site.target(OpenApiTarget).server
        server = server_for(call, self._origin, named) if call.servers else self._origin
        signed = self._signed_headers() if is_on(server, self._origin) else []
        given = {name.lower() for name in signed}
        lacking = [name for name in call.lacks if name.lower() not in given]
        if skipped := call.skipped or (no_example("header", lacking[0]) if lacking else ""):
            attempt.untested = f"not called, since {skipped}"
            return
        url = server + call.target
        attempt.is_rerouted = server != listed_server(call, self._origin)
        headers = (("Accept", answers.accept_header(call)), *call.headers)
        headers = tuple(each for each in headers if each[0].lower() not in given)
        line = curl(url, method=call.method, headers=headers)
        finding = replace(attempt.finding, reproduce=line)
        if self._is_rate_limited or self._fetcher.is_out_of_time:
            trouble = RATE_LIMIT if self._is_rate_limited else OUT_OF_TIME
            attempt.finding = answers.troubled(finding, call, trouble, Outcome.UNKNOWN)
            return
        # No redirect is followed, since no pattern names where it leads.
        exchange = await self._fetcher.fetch(
            url, headers, method=call.method, limit=MAX_ANSWER_BYTES
        )
        failure = exchange.failure
        if failure and failure.fault is Fault.FORBIDDEN:
            trouble = Diagnosis(f"not called, since {failure.detail}", failure.fix)
            attempt.forbidden = True
            attempt.finding = answers.troubled(finding, call, trouble, Outcome.UNKNOWN)
            return
        if failure and failure.fault is Fault.UNSENDABLE:
            attempt.untested = f"not called, since {failure.detail}"
            return
        attempt.finding, attempt.signed = finding, self._fetcher.session.signs(url)
        self._read(attempt, exchange)

    def _signed_headers(self) -> list[str]:
        site = self._fetcher.site
        return [name for name, _ in site.headers] + (["Authorization"] if site.oauth else [])

    def _read(self, attempt: Attempt, exchange: Exchange) -> None:
        call, attempt.status = attempt.call, exchange.status or 0
        found = answers.declared(call, exchange)
        if isinstance(found, Diagnosis):
            self._is_rate_limited |= found == RATE_LIMIT
            attempt.denied = found.denied
            outcome = Outcome.UNKNOWN if found.reading is ManifestStatus.UNJUDGED else Outcome.FAIL
            attempt.finding = answers.troubled(attempt.finding, call, found, outcome)
            return
        if attempt.status >= HTTPStatus.MULTIPLE_CHOICES:
            attempt.untested = f"it answered {attempt.status}, so no success was seen"
        if not found.media_type:
            _conclude(attempt, BodyVerdict())
        elif exchange.failure or not exchange.decoded:
            reason = (
                f"it is over {MAX_ANSWER_BYTES // 10**6} MB"
                if exchange.failure
                else "of its coding"
            )
            _conclude(attempt, BodyVerdict(undecided=reason))
        else:
            body = Body(attempt.document, call.id, found.status, found.media_type, exchange.body)
            if verdict := _verdicts.get(_digest(body)):
                _conclude(attempt, verdict)
            else:
                attempt.body = body

    async def _validate(self, waiting: list[tuple[Attempt, Body]]) -> None:
        if not waiting:
            return
        bodies = [body for _, body in waiting]
        documents = {each.document: self._documents[each.document] for each in bodies}
        try:
            verdicts: list[BodyVerdict] = await offload.call(
                _JUDGE, bodies, documents, budget=self._fetcher.session.budget
            )
        except offload.OffloadError as error:
            trouble = Diagnosis(f"validating the answers {error}", "See the monitor's log.")
            for attempt, _ in waiting:
                attempt.body = None
                attempt.finding = answers.troubled(
                    attempt.finding, attempt.call, trouble, Outcome.UNKNOWN
                )
            return
        for (attempt, body), verdict in zip(waiting, verdicts, strict=True):
            _verdicts.put(_digest(body), verdict)
            _conclude(attempt, verdict)


def _conclude(attempt: Attempt, verdict: BodyVerdict) -> None:
    attempt.body = None
    attempt.finding = answers.judged(attempt.finding, attempt.status, verdict)
    if verdict.undecided:
        attempt.untested = f"its body was not validated whole, because {verdict.undecided}"


def _digest(body: Body) -> bytes:
    return digest((body.document, body.operation, body.status, body.media_type), body.data)
