"""The lock file: baselines as JSON that is sorted, free of times, and readable in a review.

docs/lock.md describes the format. A released format is never changed: add the next one.
"""

import json
import re
import zlib
from collections.abc import Sequence
from typing import Any

import msgspec

from monitor.errors import OperatorError
from monitor.model.change import short_digest
from monitor.model.frozen import Frozen
from monitor.model.observation import Outcome
from monitor.model.site import Site
from monitor.model.standing import Baseline, Snapshot, Standing
from monitor.model.terms import Rule, Schema, Term
from monitor.product import NAME
from monitor.profiles import PROFILES
from monitor.text.decoding import file_text
from monitor.text.strings import is_visible

FORMAT = 2


_MERGE_MARKER = re.compile(r"^(?:<{7}|={7}|>{7})(?: |\r?$)", re.MULTILINE)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]")


class NewerFormatError(OperatorError):
    """Unlike a damaged file, such a file must not be written anew."""


class LockedSite(Frozen, frozen=True):
    url: str | None
    #: By profile.
    baselines: dict[str, Baseline]


#: By the site's name.
Lock = dict[str, LockedSite]


class _Term(Frozen, frozen=True, forbid_unknown_fields=True):
    """The long form. A term with only `values` is written as those alone."""

    values: tuple[str, ...] = ()
    number: float = 0
    within: str = ""
    fingerprint: str = ""
    #: The schema itself, or where it stands in the document of that number.
    schema: Any = None
    document: int | None = None


class _Finding(Frozen, frozen=True, forbid_unknown_fields=True):
    observed: str = ""
    outcome: Outcome = Outcome.PASS
    failing: tuple[str, ...] = ()
    deprecated: bool = False
    listed: bool = True
    parent: str = ""
    source: str = ""
    terms: dict[Rule, dict[str, str | tuple[str, ...] | _Term]] = {}


class _Watch(Frozen, frozen=True, forbid_unknown_fields=True):
    version: str = ""
    findings: dict[str, _Finding] = {}
    documents: tuple[Any, ...] = ()
    revision: int = 1
    unread: tuple[str, ...] = ()
    size: int = 0


class _Site(Frozen, frozen=True, forbid_unknown_fields=True):
    profiles: dict[str, _Watch]
    url: str | None = None


def write(lock: Lock) -> bytes:
    sites = {
        name: _Site({each: _watch_of(held) for each, held in site.baselines.items()}, site.url)
        for name, site in lock.items()
    }
    document = {"format": FORMAT, "sites": msgspec.to_builtins(sites)}
    text = json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False)
    return (_BEYOND_ASCII.sub(_visible, text) + "\n").encode()


def read(data: bytes) -> Lock:
    """Raises an OperatorError whose message follows the file's name."""
    again = f"restore it from git, or write it anew with `{NAME} lock`"
    try:
        text = file_text(data)
        if marker := _MERGE_MARKER.search(text):
            line = text.count("\n", 0, marker.start()) + 1
            fix = f"take one side, and then run `{NAME} lock`"
            raise OperatorError(f"has a merge conflict at line {line}; {fix}")
        document = json.loads(text)
        version = document["format"]
        if version > FORMAT:
            raise NewerFormatError(
                f"has format {version}, from a newer release, and this one reads up to format"
                f" {FORMAT}; upgrade {NAME}"
            )
        sites = msgspec.convert(document["sites"], dict[str, _Site])
        return {
            name: LockedSite(site.url, {each: _baseline_of(w) for each, w in site.profiles.items()})
            for name, site in sites.items()
        }
    except json.JSONDecodeError as error:
        raise OperatorError(f"is not valid JSON at line {error.lineno}; {again}") from None
    except msgspec.ValidationError as error:
        raise OperatorError(f"is damaged ({error}); {again}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise OperatorError(f"is not a lock file; {again}") from None


def _visible(character: re.Match[str]) -> str:
    """A reviewer must see what a model would read, so invisible characters are escaped."""
    return character[0] if is_visible(character[0]) else json.dumps(character[0])[1:-1]


def _watch_of(baseline: Baseline) -> _Watch:
    numbers: dict[str, int] = {}
    findings, version = {}, ""
    for standing in sorted(baseline.standings, key=lambda each: each.key):
        if held := standing.baseline:
            terms: dict[Rule, dict[str, Any]] = {}
            compared = (term for term in held.terms if term.rule is not Rule.CAPTION)
            for term in sorted(compared, key=lambda each: each.name):
                terms.setdefault(term.rule, {})[term.name] = _written(term, numbers)
            findings[standing.key] = _Finding(
                *(held.observed, held.outcome, held.failing, held.deprecated),
                *(standing.listed, standing.parent, standing.source, terms),
            )
            version = version or held.version
    documents = tuple(json.loads(zlib.decompress(baseline.documents[each])) for each in numbers)
    revision = baseline.revision if findings else 1
    return _Watch(version, findings, documents, revision, baseline.unread, baseline.size)


def _written(term: Term, numbers: dict[str, int]) -> str | tuple[str, ...] | _Term:
    """A document goes by its number, so that a change of it does not touch every term's line."""
    if (schema := term.schema) and schema.document:
        number = numbers.setdefault(schema.document, len(numbers))
        return _Term(fingerprint=schema.fingerprint, schema=schema.source, document=number)
    if schema:
        return _Term(fingerprint=schema.fingerprint, schema=json.loads(schema.source))
    if term.number or term.within:
        return _Term(term.values, term.number, term.within)
    return term.values[0] if len(term.values) == 1 else term.values


def _baseline_of(watch: _Watch) -> Baseline:
    texts = [json.dumps(document) for document in watch.documents]
    digests = [f"locked-{short_digest(text)}" for text in texts]
    standings = []
    for key, finding in watch.findings.items():
        terms = tuple(
            _term_of(rule, name, written, digests)
            for rule, by_name in finding.terms.items()
            for name, written in by_name.items()
        )
        held = Snapshot(
            *(terms, finding.outcome, finding.failing, finding.observed),
            *(watch.version, finding.deprecated),
        )
        kind, _, id_ = key.partition(":")
        standings.append(
            Standing(
                kind,
                id_,
                held,
                terms,
                listed=finding.listed,
                parent=finding.parent,
                source=finding.source,
            )
        )
    documents = {d: zlib.compress(text.encode(), 1) for d, text in zip(digests, texts, strict=True)}
    return Baseline(tuple(standings), documents, watch.revision, watch.unread, watch.size)


def _term_of(
    rule: Rule, name: str, written: str | tuple[str, ...] | _Term, digests: list[str]
) -> Term:
    if not isinstance(written, _Term):
        return Term(rule, name, (written,) if isinstance(written, str) else written)
    schema = None
    if written.document is not None:
        schema = Schema(written.fingerprint, str(written.schema), digests[written.document])
    elif written.fingerprint:
        schema = Schema(written.fingerprint, json.dumps(written.schema))
    return Term(rule, name, written.values, written.number, written.within, schema)


def mismatch(lock: Lock, sites: Sequence[Site], *, whole: bool) -> str:
    """How the file's sites differ from these. Empty if they do not."""
    gone = lock.keys() - {site.name for site in sites} if whole else ()
    problems = [f"{name} is no longer in the config" for name in sorted(gone)]
    for site in sites:
        locked = lock.get(site.name)
        if locked is None:
            problems.append(f"{site.name} is not locked")
        elif locked.url != site.url:
            problems.append(f"{site.name} was locked at {locked.url or 'no URL'}")
        elif locked.baselines.keys() | site.optional != set(site.profiles):
            problems.append(f"{site.name} was locked with other profiles")
    return "; ".join(problems[:5]) + (f"; and {len(problems) - 5} more" * (len(problems) > 5))


def is_outdated(locked: LockedSite, site: Site) -> bool:
    """Whether this release would pin more of the site than the one that locked it."""
    held = ((name, each) for name, each in locked.baselines.items() if each.standings)
    is_older = any(each.revision < PROFILES[name].revision for name, each in held)
    return is_older or len(locked.baselines) < len(site.profiles)
