"""The manifest's four checks, and what its answer says of the site."""

import re
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

from monitor.model.observation import ManifestStatus
from monitor.net import Exchange
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.profiles.surface import advice
from monitor.profiles.surface.checks import NOT_UTF8, Check, Result, Trace, header_line
from monitor.profiles.surface.standard import JSON, TITLE
from monitor.profiles.surface.urls import is_url
from monitor.profiles.surface.validation import Document, manifest_violations
from monitor.text import jsontext

_EXPECTED = {
    "M.STATUS": "status 200",
    "M.CONTENT_TYPE": f"Content-Type: {JSON}",
    "M.JSON": "a JSON object",
    "M.SCHEMA": "a valid Surface 0.1 manifest",
}
_MARK = re.compile(
    r"xenia[.-]surface(?:\.manifest|/\d)|xenia/[\w./-]{0,80}manifest\.schema", re.IGNORECASE
)
_OWN_KEYS = frozenset({"service", "resources", "problem_schema", "claims", "not_covered"})
_PLAIN_HTTP = Diagnosis(
    "plain http, on a host that is not loopback, is not a Surface target",
    "Serve the site over HTTPS, and check its https:// origin.",
)
_manifests: Cache[bool] = Cache(megabytes=4)


class Discovery(NamedTuple):
    checks: list[Check]
    #: The manifest, if `M.SCHEMA` passed.
    manifest: Document | None
    #: None when all four checks passed.
    trouble: Diagnosis | None


class _Judged(NamedTuple):
    result: Result
    observed: str
    fix: str = ""


def discover(trace: Trace, exchange: Exchange) -> Discovery:
    if not exchange.status:
        down = diagnosis.unavailable(exchange)
        assert down is not None
        waiting = [_Judged("not_run", "the manifest did not come")] * 3
        judged = [_Judged("unknown", down.observed), *waiting]
        return Discovery(_checks(trace, judged, down), None, down)
    document, as_json = _read(trace, exchange)
    intended = _looks_like_manifest(document, exchange)
    as_manifest = _validate(trace, exchange.body, document, as_json, intended)
    judged = [_status(exchange), _content_type(trace, exchange), as_json, as_manifest]
    trouble = None
    if faults := [each for each in judged if each.result != "pass"]:
        trouble = _trouble(trace, exchange, document, faults[0] if intended else None)
    manifest = document if as_manifest.result == "pass" else None
    return Discovery(_checks(trace, judged, trouble), manifest, trouble)


def _status(exchange: Exchange) -> _Judged:
    result: Result = "pass" if exchange.status == HTTPStatus.OK else "fail"
    return _Judged(result, f"status {exchange.status}", "Serve the manifest with status 200.")


def _content_type(trace: Trace, exchange: Exchange) -> _Judged:
    if trace.media_type == JSON:
        return _Judged("pass", _EXPECTED["M.CONTENT_TYPE"])
    observed = header_line("Content-Type", exchange.header("content-type"))
    return _Judged("fail", observed, f"Serve the manifest with Content-Type: {JSON}.")


def _read(trace: Trace, exchange: Exchange) -> tuple[Any, _Judged]:
    if cut := diagnosis.cut(exchange):
        return None, _Judged("unknown", cut.observed, cut.fix)
    if trace.bad_text:
        return None, _Judged("fail", NOT_UTF8, "Save the manifest as UTF-8.")
    try:
        document = jsontext.parse(jsontext.text_of(exchange.body))
    except jsontext.NotJsonError as error:
        fix = f"Correct the manifest's syntax{f' on line {error.line}' if error.line else ''}."
        return None, _Judged("fail", f"not JSON: {error}", fix)
    if isinstance(document, dict):
        return document, _Judged("pass", _EXPECTED["M.JSON"])
    observed = f"a JSON {jsontext.type_name(document)}"
    return document, _Judged("fail", observed, "Make the manifest one JSON object.")


def _validate(
    trace: Trace, body: bytes, document: Any, as_json: _Judged, intended: bool
) -> _Judged:
    if as_json.result == "unknown" or trace.bad_text:
        return _Judged("not_run", "the body could not be read", as_json.fix)
    if as_json.result == "fail":
        return as_json
    if not intended:
        return _Judged("fail", "not a Surface manifest")
    origin = trace.request.origin
    if found := _manifests.faults(partial(manifest_violations, document, origin), origin, body):
        return _Judged("fail", advice.listed(found), advice.for_manifest(found))
    return _Judged("pass", _EXPECTED["M.SCHEMA"])


def _looks_like_manifest(document: Any, exchange: Exchange) -> bool:
    """Whether the site's author would call this a Surface manifest, however wrong it is."""
    if isinstance(document, dict):
        names = (document.get(key) for key in ("schema_version", "profile", "$schema"))
        named = any(isinstance(name, str) and _MARK.search(name) for name in names)
        return named or len(_OWN_KEYS & document.keys()) >= 3
    # Without its NULs, a file saved as UTF-16 shows the mark too.
    text = exchange.body.replace(b"\0", b"").decode("latin-1")
    return not diagnosis.is_page(exchange) and _MARK.search(text) is not None


def _trouble(trace: Trace, exchange: Exchange, document: Any, fault: _Judged | None) -> Diagnosis:
    """`fault` is the first of a document that is meant as a manifest."""
    unread = diagnosis.unread(exchange, TITLE)
    if unread and not unread.reading.judged:
        return unread
    if not is_url(trace.request.origin):
        return _PLAIN_HTTP
    if fault:
        return Diagnosis(fault.observed, fault.fix, ManifestStatus.BROKEN)
    return diagnosis.absent(exchange, TITLE, document)


def _checks(trace: Trace, judged: list[_Judged], trouble: Diagnosis | None) -> list[Check]:
    checks = []
    for (name, expected), (result, observed, fix) in zip(_EXPECTED.items(), judged, strict=True):
        if result == "pass":
            fix = ""
        elif trouble and trouble.reading is not ManifestStatus.BROKEN:
            # What came is not the manifest, so there is one cause and nothing in it to correct.
            observed, fix = (observed if result == "not_run" else trouble.observed), trouble.fix
        checks.append(Check(name, trace, result, expected, observed, fix))
    return checks
