"""A parsed document as findings, and the comparison of the stored copies that they refer to."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from monitor.model.difference import Difference
from monitor.model.frozen import Frozen
from monitor.model.observation import UNREAD, Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report
from monitor.model.terms import Rule, Schema, SchemaPair, Term
from monitor.profiles.openapi import ADDRESS, OPERATION, PROFILE, WEBHOOK, document
from monitor.profiles.openapi.call import Call
from monitor.profiles.openapi.compare import OperationComparer
from monitor.profiles.openapi.operation import Operation
from monitor.profiles.openapi.prose import as_of_revision_1, is_of_revision_1, without_prose
from monitor.profiles.openapi.splitting import HIDDEN, inlined, joined
from monitor.schemas.load.unread import TURNED_UNREADABLE, fill_in_unread, unread_references
from monitor.schemas.words import short
from monitor.text.jsonvalues import mapping
from monitor.text.linked_files import Files
from monitor.text.strings import printable

_TERM = "definition"


class Description(Frozen, frozen=True):
    """All that a check needs of a valid document."""

    title: str
    version: str
    #: One for each operation and webhook, passing.
    findings: tuple[Finding, ...]
    #: Of `stored`, before it was compressed.
    digest: str
    #: The document without its prose, as JSON compressed with zlib.
    stored: bytes
    #: One for each part that could not be read.
    unread: tuple[Finding, ...]
    #: Patterns of the keys of the findings that such parts may hold.
    hidden: tuple[str, ...]
    #: These are known only for a document that came from a URL.
    servers: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    #: Whether it has other files on its origin, and those of `unread` that are such files.
    is_split: bool = False
    missing_files: tuple[Finding, ...] = ()

    @property
    def operations(self) -> int:
        return sum(each.kind == OPERATION for each in self.findings)

    @property
    def content(self) -> object:
        """The same for two copies of one document."""
        return self.title, self.version, self.servers, self.digest


def describe(value: Any, read: document.Document) -> Description:
    """`read` is what `document.read_document` made of `value`."""
    text = json.dumps(without_prose(value), sort_keys=True, separators=(",", ":")).encode()
    digest = hashlib.sha256(text).hexdigest()[:32]
    hidden = mapping(value.get(HIDDEN))
    unresolved = (*read.unresolved, *hidden.values())
    return Description(
        title=short(printable(read.title)),
        version=short(printable(read.version)),
        findings=tuple(_findings(read, digest)),
        digest=digest,
        stored=zlib.compress(text),
        unread=(*unread_references(unresolved, value), *_unread_parts(read)),
        # An id may end with the name of its document.
        hidden=tuple(pattern for each in hidden for pattern in (each, f"{each} (*)")),
    )


def id_of(operation: Operation) -> str:
    return _as_id(operation.id)


def read_document(value: Any, files: Files) -> Observation | set[str] | None:
    """For the `compare` command. Raises UnreadableError for an OpenAPI document that is broken."""
    if not document.is_openapi(value):
        return None
    value = joined(value, files)
    if isinstance(value, set):
        return value
    found = describe(value, document.read_document(value))
    return Observation(
        PROFILE.name,
        0.0,
        Verdict.PASS,
        ManifestStatus.WHOLE,
        (*found.findings, *found.unread),
        Report.of({"title": found.title, "operations": found.operations}),
        version=found.version,
        hidden=found.hidden,
        documents={found.digest: found.stored},
    )


def stored_operations(documents: Mapping[str, bytes], digest: str) -> dict[str, Operation]:
    """By the ids of their findings."""
    return _by_source(document.read_document(_stored(documents, digest)))


def compare(pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]) -> list[list[Difference]]:
    comparer = OperationComparer()
    sources = {schema.source for pair in pairs for schema in (pair.old, pair.new)}

    def needed(stored: Any) -> document.Document:
        return document.read_document(stored, lambda name: _as_id(name) in sources)

    @cache
    def read(digest: str, as_first: bool) -> _Reading:
        stored = _stored(documents, digest, as_first)
        found = needed(stored)
        return _Reading(_by_source(found), bool(found.unresolved), is_of_revision_1(stored))

    @cache
    def versions(old: str, new: str) -> list[dict[str, Operation]]:
        """The two to compare, and the new one as it stands."""
        before = read(old, False)
        after = read(new, before.is_first)
        if not (before.has_gaps or after.has_gaps):
            return [before.operations, after.operations, after.operations]
        values = _stored(documents, old), _stored(documents, new, before.is_first)
        fill_in_unread(*values)
        return [*(_by_source(needed(each)) for each in values), after.operations]

    def differences(old: Schema, new: Schema) -> list[Difference]:
        before, after, unfilled = versions(old.document, new.document)
        found = comparer.compare(before[old.source], after[new.source])
        is_whole = after[new.source].fingerprint == unfilled[new.source].fingerprint
        return found if is_whole else [*found, TURNED_UNREADABLE]

    return [differences(pair.old, pair.new) for pair in pairs]


class _Reading(NamedTuple):
    operations: dict[str, Operation]
    #: Whether it has a reference that cannot be followed.
    has_gaps: bool
    #: Whether revision 1 stored it, which kept less.
    is_first: bool


def _stored(documents: Mapping[str, bytes], digest: str, as_first: bool = False) -> Any:
    stored = json.loads(zlib.decompress(documents[digest]))
    stored = inlined(stored) if is_of_revision_1(stored) else stored
    return as_of_revision_1(stored) if as_first else stored


def _as_id(site_text: str) -> str:
    return short(printable(site_text), 500)


def _by_source(read: document.Document) -> dict[str, Operation]:
    webhooks = {f"{WEBHOOK}:{id_of(each)}": each for each in read.webhooks.values()}
    return {id_of(each): each for each in read.operations.values()} | webhooks


def _findings(read: document.Document, digest: str) -> Iterator[Finding]:
    for source, operation in _by_source(read).items():
        id_ = id_of(operation)
        terms = [Term(Rule.SCHEMA, _TERM, schema=Schema(operation.fingerprint, source, digest))]
        method = operation.id.partition(" ")[0]
        if paths := operation.endpoint.whole_paths:
            addresses = (_as_id(f"{method} {each}") for each in paths)
            terms.append(Term(Rule.NOTE, ADDRESS, tuple(addresses)))
        if operation.summary:
            terms.append(Term(Rule.CAPTION, "summary", (printable(operation.summary),)))
        yield Finding(
            OPERATION if source == id_ else WEBHOOK,
            id_,
            Outcome.PASS,
            "offered",
            terms=tuple(terms),
            deprecated=bool(operation.deprecation),
            sunset=operation.deprecation and operation.sunset,
        )


def _unread_parts(read: document.Document) -> Iterator[Finding]:
    for part, why in read.unread.items():
        yield Finding(UNREAD, part, Outcome.SKIPPED, why, listed=False)
