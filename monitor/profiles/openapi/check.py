"""One check of the profile `openapi`."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from monitor.model.observation import Finding, Observation, Obstacle, Revised, qualified
from monitor.model.site import Site
from monitor.net import Session
from monitor.profiles.openapi import (
    ADDRESS,
    LIVE_ANSWER,
    OPERATION,
    WEBHOOK,
    discovery,
    findings,
    identity,
)
from monitor.profiles.openapi.answers import is_plain_error
from monitor.profiles.openapi.call import is_named
from monitor.profiles.openapi.calling import Attempt, Caller
from monitor.profiles.openapi.description import Description
from monitor.profiles.openapi.document import METHODS
from monitor.profiles.openapi.fetching import Fetcher
from monitor.profiles.openapi.target import CHECK, OpenApiTarget
from monitor.profiles.shared import sign_in
from monitor.text.strings import clip, counted

_MOST_NAMED = 50


async def check(site: Site, session: Session, now: float) -> Observation:
    target, fetcher = site.target(OpenApiTarget), Fetcher(site, session, now)
    search = await discovery.find(fetcher)
    valid = _valid(search.sources, skip_copies=not target.documents)
    documents = {each.digest: each.stored for each in valid.values()}
    operations, attempts = _operations(valid)
    await Caller(fetcher, site.origin, documents).call_all(attempts)
    operations |= {each.finding.key: each.finding for each in attempts}
    seen = replace(
        findings.observe(search, tuple(operations.values()), now, looked=search.looked),
        not_tested=tuple(_not_tested(search, attempts, target.call)) if valid else (),
        retry_after=fetcher.retry_after,
        version=clip(", ".join(dict.fromkeys(e.version for e in valid.values() if e.version)), 200),
        documents=documents,
        revised=tuple(_revised(operations.values(), attempts)),
    )
    if seen.denied and any(session.signs(e.url) for e in search.sources or search.misses):
        return sign_in.with_document_refused(seen)
    if unsent := [each.finding for each in attempts if each.forbidden]:
        observed = f"{unsent[0].id} was {unsent[0].observed}"
        keys = tuple(each.key for each in unsent)
        return replace(
            seen, observed=observed, fix=unsent[0].fix, obstacle=Obstacle.SETUP, obstructed=keys
        )
    refusals = {e.finding.key: e.status if e.denied else None for e in attempts if e.signed}
    return sign_in.with_requests_refused(seen, refusals)


def _valid(sources: Sequence[discovery.Source], skip_copies: bool) -> dict[str, Description]:
    """By the key of each one's finding. Sites often publish one document as both JSON and YAML."""
    found: dict[object, tuple[str, Description]] = {}
    for id_, _, result in sources:
        if isinstance(result, Description):
            found.setdefault(result.content if skip_copies else id_, (f"{CHECK}:{id_}", result))
    return dict(found.values())


def _operations(valid: dict[str, Description]) -> tuple[dict[str, Finding], list[Attempt]]:
    """The findings by key, and the calls to make. The first document with an id keeps it plain."""
    found: dict[str, Finding] = {}
    attempts = []
    for source, description in valid.items():
        taken = set(map(identity, found))
        calls = {each.id: each for each in description.calls}
        for each in description.findings:
            id_ = qualified(each.id, source) if taken and identity(each.key) in taken else each.id
            finding = found[f"{each.kind}:{id_}"] = replace(each, id=id_, source=source)
            if each.kind == OPERATION and each.id in calls:
                attempts.append(Attempt(calls[each.id], finding, description.digest))
    return found, attempts


def _revised(found: Iterable[Finding], attempts: Sequence[Attempt]) -> Iterator[Revised]:
    """What else revision 1 did not read is left out when its stored document is compared."""
    yield Revised(2, f"{WEBHOOK}:*")
    yield Revised(2, f"{OPERATION}:*", ADDRESS)
    methods = {each.id.partition(" ")[0] for each in found if each.kind == OPERATION}
    for method in sorted(methods.difference(map(str.upper, METHODS))):
        yield Revised(2, f"{OPERATION}:{method} *")
    for attempt in attempts:
        if attempt.is_rerouted or is_plain_error(attempt.call, attempt.status):
            yield Revised(2, attempt.finding.key, LIVE_ANSWER)


def _not_tested(
    search: discovery.Search,
    attempts: Sequence[Attempt],
    patterns: tuple[str, ...],
) -> Iterator[str]:
    yield "the answers of operations that `call` does not name"
    untested = [f"{each.finding.id}: {each.untested}" for each in attempts if each.untested]
    yield from untested[:_MOST_NAMED]
    if len(untested) > _MOST_NAMED:
        yield f"{counted(len(untested) - _MOST_NAMED, 'more operation')} that `call` names"
    for pattern in patterns:
        if not any(is_named(each.call.id, (pattern,)) for each in attempts):
            yield f'call = "{pattern}", which names no GET or HEAD operation'
    if search.is_incomplete and search.has_catalog:
        yield "some of what the API catalog lists, which is too much or could not be read"
