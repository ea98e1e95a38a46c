"""From the answer at a site's well-known path to a plan, or to why there is none."""

import re
from collections import Counter
from functools import lru_cache, partial
from typing import Any

from monitor.model.observation import ManifestStatus
from monitor.net import Exchange, Fault
from monitor.net.exchange import FetchError
from monitor.net.urls import Url, parse_url
from monitor.process import offload
from monitor.profiles.probe.checks import MalformedError
from monitor.profiles.probe.plan import Assertion, Plan, malformed, read_affordance, read_assertion
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.profiles.shared.schemas import PackagedSchema
from monitor.text.jsontext import NotJsonError, brief, parse
from monitor.text.strings import clip

PATH = "/.well-known/probe.json"
LIMIT = 1_000_000

_TITLE = "PROBE"
_MANIFEST = PackagedSchema(__package__, "manifest.schema.json")
_ASSERTION = PackagedSchema(__package__, "manifest.schema.json", definition="assertion")
_ATTEMPT = re.compile(rb'\{.*?"(?:assertions"\s*:|probe"\s*:\s*"?[0-9])', re.DOTALL)
_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*")
_manifests: Cache[bool] = Cache(megabytes=20)
_assertions: Cache[bool] = Cache(megabytes=20)


class _OtherDocumentError(Exception):
    """The body was never meant as a PROBE manifest."""

    def __init__(self, document: Any) -> None:
        self.document = document


def is_large(exchange: Exchange) -> bool:
    """Whether reading it could hold up other checks. Large pages are common, and take no time."""
    is_data = exchange.status in range(200, 300) and not exchange.body.lstrip().startswith(b"<")
    return is_data and offload.is_large(len(exchange.body))


def read_manifest(exchange: Exchange, origin: str) -> Plan | Diagnosis:
    failure = exchange.failure
    if failure and failure.fault is Fault.REDIRECTS:
        return Diagnosis(failure.detail, failure.fix, ManifestStatus.DOWN, failure.cause)
    if unread := diagnosis.unread(exchange, _TITLE):
        return unread
    if exchange.status not in range(200, 300):
        return diagnosis.absent(exchange, _TITLE)
    read = _plan if offload.is_large(len(exchange.body)) else _remembered_plan
    try:
        return read(exchange.body, origin, str(parse_url(exchange.url).origin))
    except _OtherDocumentError as other:
        return diagnosis.absent(exchange, _TITLE, other.document)
    except MalformedError as error:
        fix = f"Correct that in {PATH}; until then no assertion is run."
        return Diagnosis(clip(f"a malformed manifest: {error}", 600), fix, ManifestStatus.BROKEN)


def _plan(body: bytes, origin: str, served_by: str) -> Plan:
    document = _document(body)
    if violations := _manifests.faults(partial(_MANIFEST.violations, document, 3), None, body):
        raise MalformedError("; ".join(map(str, violations)))
    assertions, affordances = document["assertions"], document.get("affordances") or []
    _refuse_repeats("assertions", assertions)
    _refuse_repeats("affordances", affordances)
    given = document.get("subject") or origin
    subject = _subject(given, origin, served_by)
    return Plan(
        given,
        document["probe"],
        tuple(_assertion(entry, subject) for entry in assertions),
        tuple(map(read_affordance, affordances)),
        large=offload.is_large(len(body)),
    )


_remembered_plan = lru_cache(maxsize=128)(_plan)


def _document(body: bytes) -> dict[str, Any]:
    try:
        document = parse(body)
    except NotJsonError as error:
        # NULs are dropped so that a manifest saved as UTF-16 is still recognised as one.
        start = body[: diagnosis.SNIFFED_BYTES].replace(b"\0", b"")
        if _ATTEMPT.match(start.lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")):
            raise MalformedError(f"it is not JSON ({error})") from None
        raise _OtherDocumentError(None) from None
    if not isinstance(document, dict):
        raise _OtherDocumentError(document)
    if "assertions" not in document and not _VERSION.fullmatch(str(document.get("probe"))):
        raise _OtherDocumentError(document)
    return document


def _refuse_repeats(kind: str, entries: list[dict[str, Any]]) -> None:
    for name, count in Counter(entry["id"] for entry in entries).items():
        if count > 1:
            raise MalformedError(f"{count} {kind} have the id {brief(name)}")


def _subject(given: str, origin: str, served_by: str) -> Url:
    try:
        subject = parse_url(given.strip())
    except FetchError:
        raise MalformedError(f"subject must be an HTTP URL (found {brief(given)})") from None
    if subject.credentials:
        raise MalformedError("subject must hold no user name or password")
    if subject.origin != parse_url(origin).origin and str(subject.origin) != served_by:
        raise MalformedError(f"subject must be on {origin} (found {subject.origin})")
    return subject


def _assertion(entry: dict[str, Any], subject: Url) -> Assertion:
    if violations := _assertions.faults(partial(_ASSERTION.violations, entry, 3), entry):
        return malformed(entry, "; ".join(map(str, violations)))
    return read_assertion(entry, subject)
