"""From a URL to a description of the document there, or to why there is none."""

import re
from functools import partial
from http import HTTPStatus

from monitor.model.observation import ManifestStatus
from monitor.net import Exchange, Fault
from monitor.net.urls import is_same_origin
from monitor.process import offload
from monitor.profiles.openapi.description import Description
from monitor.profiles.openapi.fetching import (
    DOWNLOAD_SECONDS,
    OUT_OF_TIME,
    REQUEST_SECONDS,
    Fetcher,
)
from monitor.profiles.openapi.file_versions import FileVersion, Parsed
from monitor.profiles.openapi.target import OpenApiTarget
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.schemas.load.reading import MAX_JSON_BYTES, UnreadableError
from monitor.secrets.addresses import without_signature as shown
from monitor.text.linked_files import ELSEWHERE, TooMuchLinkedError, parse_with_linked

REDIRECTS = 5
#: An unknown answer is read this far, so that large pages on a whole fleet cost little.
FIRST_BYTES = 1_000_000

_PARSE = "monitor.profiles.openapi.parsing:parse"
_ACCEPT = "application/vnd.oai.openapi+json, application/json, application/yaml, */*;q=0.5"
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
# One pattern for each, since a search is fast only for a fixed start.
_VERSION_KEYS = [
    re.compile(key + rb"""["']?\s*:\s*["']?\d""") for key in (rb"openapi", rb"swagger")
]
_SERVE = "Serve the OpenAPI document here, or name its address in `documents` of [site.openapi]."
_SIGN_IN = "If the document is behind a sign-in, check the site's headers, oauth or client_cert."
NOT_OPENAPI = Diagnosis("status 200, but no OpenAPI document", _SERVE)

_cache: Cache[Parsed] = Cache(megabytes=128, size_of=lambda parsed: parsed.size)


async def load(fetcher: Fetcher, url: str, *, is_named: bool = False) -> Description | Diagnosis:
    """What the operator has named is parsed whatever it holds, so as to say what is wrong."""
    result = await _load(fetcher, url, is_named)
    if isinstance(result, Description):
        fetcher.admit(result)
    return result


async def _load(fetcher: Fetcher, url: str, is_named: bool) -> Description | Diagnosis:
    if fetcher.is_out_of_time:
        return OUT_OF_TIME
    patterns = fetcher.site.target(OpenApiTarget).call
    # Another site may be sent something else, since it has other credentials.
    key = fetcher.site.key, url, patterns
    known = _cache.get(key)
    root = await _get(fetcher, url, known and known.root, REDIRECTS)
    if known and (confirmed := await _confirmed(fetcher, known, root)):
        if confirmed != known:
            _cache.put(key, confirmed)
        return known.result
    if known and root.status == HTTPStatus.NOT_MODIFIED:
        root = await _get(fetcher, url, known.root._replace(etag=""), REDIRECTS)
    if problem := refusal(root):
        return problem
    if not (is_named or _claims_to_be_openapi(root.body)):
        return NOT_OPENAPI
    parsed = await _parse(fetcher, root, patterns)
    if isinstance(parsed, Diagnosis):
        return parsed
    _cache.put(key, parsed)
    return parsed.result


def refusal(exchange: Exchange) -> Diagnosis | None:
    """Why an answer has no body to parse."""
    failure = exchange.failure
    if failure and failure.fault is Fault.REDIRECTS:
        return Diagnosis(failure.detail, failure.fix)
    if found := diagnosis.unavailable(exchange):
        return found
    if diagnosis.is_denied(exchange):
        return Diagnosis(diagnosis.answered(exchange), _SIGN_IN, denied=True)
    if exchange.status != HTTPStatus.OK:
        return Diagnosis(diagnosis.answered(exchange), _SERVE)
    if _MARKUP.match(exchange.body):
        observed = "an HTML page with status 200, as from a single-page app that answers every path"
        return Diagnosis(observed, _SERVE)
    return diagnosis.cut(exchange)


def _claims_to_be_openapi(body: bytes) -> bool:
    """Spares a child process for each path of a site that answers every one with some JSON."""
    plain = body.replace(b"\0", b"") if b"\0" in body[:4] else body
    return any(key.search(plain) for key in _VERSION_KEYS)


async def _get(fetcher: Fetcher, url: str, known: FileVersion | None, redirects: int) -> Exchange:
    headers: tuple[tuple[str, str], ...] = (("Accept", _ACCEPT),)
    if known and known.etag:
        headers += (("If-None-Match", known.etag),)
    if known is None or known.size <= FIRST_BYTES:
        start = await fetcher.fetch(url, headers, limit=FIRST_BYTES, redirects=redirects)
        failure = start.failure
        is_slow = start.seconds >= REQUEST_SECONDS and not fetcher.site.timeout
        goes_on = failure and (failure.fault is Fault.OVER_LIMIT or is_slow)
        if not goes_on or start.status != HTTPStatus.OK or _MARKUP.match(start.body):
            return start
    return await fetcher.fetch(
        url, headers, limit=MAX_JSON_BYTES, redirects=redirects, seconds=DOWNLOAD_SECONDS
    )


async def _confirmed(fetcher: Fetcher, known: Parsed, answer: Exchange) -> Parsed | None:
    """What is known, with today's ETags, if neither the document nor a linked file has changed."""
    root, linked = known.root.confirmed_by(answer), {}
    if root is None:
        return None
    for url, version in known.linked.items():
        if fetcher.is_out_of_time:
            return None
        same = version.confirmed_by(await _get(fetcher, url, version, redirects=0))
        if same is None:
            return None
        linked[url] = same
    return Parsed(known.result, root, linked)


class _InterruptedError(Exception):
    def __init__(self, problem: Diagnosis) -> None:
        self.problem = problem


async def _parse(fetcher: Fetcher, root: Exchange, patterns: tuple[str, ...]) -> Parsed | Diagnosis:
    """A bare diagnosis is one that may not hold next time, though no file has changed."""
    linked: dict[str, FileVersion] = {}
    call = partial(offload.call, budget=fetcher.session.budget)

    async def fetch(url: str) -> bytes | str:
        if not is_same_origin(url, root.url):
            return ELSEWHERE
        if fetcher.is_out_of_time:
            raise _InterruptedError(OUT_OF_TIME)
        # A redirect could lead off the document's origin.
        answer = await _get(fetcher, url, None, redirects=0)
        linked[url] = FileVersion.of(answer)
        if not (problem := refusal(answer)):
            return answer.body
        if problem.reading is ManifestStatus.ABSENT:
            return f"it gave {problem.observed}"
        observed = f"a $ref leads to {shown(url)[:200]}, which gave {problem.observed}"
        if problem.reading is ManifestStatus.UNJUDGED:
            raise _InterruptedError(problem._replace(observed=observed))
        raise _InterruptedError(_broken(observed, "Serve that file, or correct the $ref."))

    result: Description | Diagnosis
    try:
        result, _ = await parse_with_linked(
            root.url, root.body, lambda files: call(_PARSE, files, patterns), fetch, call
        )
    except _InterruptedError as error:
        return error.problem
    except (UnreadableError, TooMuchLinkedError) as error:
        result = _broken(str(error), "Correct the document.")
    except offload.OffloadError as error:
        fix = "See to the monitor's machine, or report this."
        return Diagnosis(f"parsing the document {error}", fix, ManifestStatus.UNJUDGED)
    return Parsed(result, FileVersion.of(root), linked)


def _broken(problem: str, fix: str) -> Diagnosis:
    return Diagnosis(f"a broken OpenAPI document: {problem}", fix, ManifestStatus.BROKEN)
