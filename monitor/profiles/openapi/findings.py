"""From the documents that a check found to its observation."""

from collections.abc import Iterator, Sequence
from typing import Any

from monitor.model.observation import (
    Absence,
    Finding,
    ManifestStatus,
    Observation,
    Outcome,
    Verdict,
)
from monitor.model.report import Report
from monitor.profiles.openapi import PROFILE, catalog
from monitor.profiles.openapi.description import Description
from monitor.profiles.openapi.discovery import CATALOG, Search, Source
from monitor.profiles.openapi.loading import NOT_OPENAPI
from monitor.profiles.openapi.target import CHECK, DISCOVERY, LINKED_FILES, USUAL_PATHS
from monitor.profiles.shared.curl import curl
from monitor.profiles.shared.diagnosis import Diagnosis
from monitor.secrets.addresses import without_signature as shown

_EXPECTED = "status 200 and a valid OpenAPI document"
_ANY_DOCUMENT = f"{CHECK}:*document *"
_PLACES = ", ".join((catalog.PATH, *USUAL_PATHS))
#: Where no document is valid, the check as a whole reads as the first of these that any has.
_READINGS = (
    ManifestStatus.UNJUDGED,
    ManifestStatus.BROKEN,
    ManifestStatus.DOWN,
    ManifestStatus.ABSENT,
)
_VERDICTS = {Outcome.PASS: Verdict.PASS, Outcome.FAIL: Verdict.FAIL}


def observe(
    search: Search, operations: tuple[Finding, ...], now: float, looked: bool
) -> Observation:
    checks = [_document(source) for source in search.sources]
    absences = tuple(_absences(search))
    unread = (*(each.key for each in checks if not each.ok), *(each.pattern for each in absences))
    trouble = _trouble(search)
    if looked:
        checks.insert(0, _discovery(search, trouble))
    found = (*checks, *operations)
    verdict = Verdict.worst(_VERDICTS.get(each.outcome, Verdict.UNKNOWN) for each in found)
    is_down = trouble is not None and trouble.reading is ManifestStatus.DOWN
    return Observation(
        PROFILE.name,
        now,
        Verdict.UNKNOWN if is_down else verdict,
        trouble.reading if trouble else ManifestStatus.WHOLE,
        (*found, *_unread_parts(search)),
        Report.of({"documents": [_report_entry(source) for source in search.sources]}),
        observed=trouble.observed if trouble else "",
        fix=trouble.fix if trouble else "",
        cause=trouble.cause if trouble and is_down else None,
        unread=() if trouble else unread,
        absences=() if trouble else absences,
        hidden=tuple(pattern for each in _valid(search) for pattern in each.hidden),
        denied=("*",) if trouble and trouble.denied else (),
    )


def _valid(search: Search) -> list[Description]:
    return [each.result for each in search.sources if isinstance(each.result, Description)]


def _unread_parts(search: Search) -> Iterator[Finding]:
    """A file that the site used to serve, and no longer does, is also a loss."""
    valid = _valid(search)
    if missing := [part for each in valid for part in each.missing_files]:
        observed = f"{missing[0].id}: {missing[0].observed}"
        fix = "Serve that file, or correct the $ref."
        yield Finding(CHECK, LINKED_FILES, Outcome.SKIPPED, observed, fix=fix, listed=False)
    elif any(each.is_split for each in valid):
        yield Finding(CHECK, LINKED_FILES, Outcome.PASS, "all were read", listed=False)
    yield from {part.id: part for each in valid for part in each.unread}.values()


def _absences(search: Search) -> Iterator[Absence]:
    """Where a document may be that we saw before. One that is simply gone may have moved."""
    for id_, url, result in search.misses:
        is_listed = search.has_catalog and result == NOT_OPENAPI and not url.endswith(USUAL_PATHS)
        if isinstance(result, Diagnosis) and (
            is_listed or result.reading is not ManifestStatus.ABSENT
        ):
            pattern = _ANY_DOCUMENT if id_ == CATALOG else f"{CHECK}:{id_}"
            yield Absence(pattern, result.observed, curl(shown(url), follow=True), known=False)
    if search.is_incomplete:
        yield Absence(_ANY_DOCUMENT, "the API catalog could not be read whole", "", known=False)


def _problems(sources: Sequence[Source]) -> list[Diagnosis]:
    """Each names its URL."""
    return [
        result._replace(observed=f"{result.observed}, at {shown(url)}")
        for _, url, result in sources
        if isinstance(result, Diagnosis)
    ]


def _trouble(search: Search) -> Diagnosis | None:
    """Why there is no valid document, if there is none."""
    problems = _problems(search.sources or search.misses)
    if len(problems) < len(search.sources):
        return None
    worst = min(problems, key=lambda each: _READINGS.index(each.reading))
    if not search.sources and worst.reading is ManifestStatus.ABSENT:
        return _nothing_found(search.misses)
    all_down = (
        all(each.reading is ManifestStatus.DOWN for each in problems) and not search.has_catalog
    )
    if worst.reading is ManifestStatus.DOWN and not all_down:
        return worst._replace(
            reading=ManifestStatus.BROKEN if search.sources else ManifestStatus.ABSENT
        )
    return worst


def _nothing_found(misses: Sequence[Source]) -> Diagnosis:
    # An answer that differs from the others, such as one 401 among 404s, says the most.
    answers = [each.result for each in misses if isinstance(each.result, Diagnosis)]
    at = min(range(len(answers)), key=lambda at: answers.count(answers[at]))
    observed = (
        f"no OpenAPI document was found ({shown(misses[at].url)} gave {answers[at].observed})"
    )
    return Diagnosis(
        observed, f"We look at {_PLACES}. {answers[at].fix}", denied=answers[at].denied
    )


def _discovery(search: Search, trouble: Diagnosis | None) -> Finding:
    """A document that is found and broken fails its own check, and so is told only once."""
    if trouble is None or search.sources:
        return Finding(CHECK, DISCOVERY, Outcome.PASS, "a document was found", listed=False)
    url = next((each.url for each in search.misses if each.url.endswith(USUAL_PATHS)), None)
    outcome = Outcome.FAIL if trouble.reading.judged else Outcome.UNKNOWN
    return _failed(DISCOVERY, url or search.misses[0].url, trouble, outcome)


def _document(source: Source) -> Finding:
    result = source.result
    if not isinstance(result, Diagnosis):
        # The line serves for the losses of its operations too.
        valid, line = "a valid OpenAPI document", curl(shown(source.url), follow=True)
        return Finding(CHECK, source.id, Outcome.PASS, valid, reproduce=line, listed=False)
    outcome = Outcome.UNKNOWN if result.reading is ManifestStatus.UNJUDGED else Outcome.FAIL
    return _failed(source.id, source.url, result, outcome)


def _failed(id_: str, url: str, problem: Diagnosis, outcome: Outcome) -> Finding:
    return Finding(
        CHECK,
        id_,
        outcome,
        problem.observed,
        expected=_EXPECTED,
        reproduce=curl(shown(url), follow=True),
        fix=problem.fix,
        request="" if id_ == DISCOVERY else f"GET {shown(url)}",
        listed=False,
    )


def _report_entry(source: Source) -> dict[str, Any]:
    result = source.result
    if isinstance(result, Diagnosis):
        return {"url": shown(source.url), "error": result.observed}
    return {
        "url": shown(source.url),
        "title": result.title,
        "version": result.version,
        "operations": result.operations,
    }
