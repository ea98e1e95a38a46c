"""A parsed document as findings, and the comparison of the stored copies that they refer to."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from monitor.model.difference import Difference
from monitor.model.frozen import Frozen
from monitor.model.observation import Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report
from monitor.model.terms import Rule, Schema, SchemaPair, Term
from monitor.profiles.openapi import OPERATION, PROFILE, document
from monitor.profiles.openapi.call import Call
from monitor.profiles.openapi.compare import OperationComparer
from monitor.profiles.openapi.operation import Operation
from monitor.profiles.openapi.prose import without_prose
from monitor.schemas.load.bundling import join
from monitor.schemas.load.linked import Files
from monitor.schemas.load.unread import TURNED_UNREADABLE, fill_in_unread, unread_references
from monitor.schemas.words import short
from monitor.text.strings import printable

_TERM = "definition"


class Description(Frozen, frozen=True):
    """All that a check needs of a valid document."""

    title: str
    version: str
    #: One for each operation, passing.
    findings: tuple[Finding, ...]
    #: Of `stored`, before it was compressed.
    digest: str
    #: The document without its prose, as JSON compressed with zlib.
    stored: bytes
    #: One for each part that could not be read.
    unread: tuple[Finding, ...]
    #: These are known only for a document that came from a URL.
    servers: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    #: Whether it has other files on its origin, and those of `unread` that are such files.
    is_split: bool = False
    missing_files: tuple[Finding, ...] = ()

    @property
    def content(self) -> object:
        """The same for two copies of one document."""
        return self.title, self.version, self.servers, self.digest


def describe(value: Any, read: document.Document) -> Description:
    """`read` is what `document.read_document` made of `value`."""
    text = json.dumps(without_prose(value), sort_keys=True, separators=(",", ":")).encode()
    digest = hashlib.sha256(text).hexdigest()[:32]
    return Description(
        title=short(printable(read.title)),
        version=short(printable(read.version)),
        findings=tuple(_finding(each, digest) for each in read.operations.values()),
        digest=digest,
        stored=zlib.compress(text),
        unread=tuple(unread_references(read.unresolved, value)),
    )


def id_of(operation: Operation) -> str:
    return short(printable(operation.id), 500)


def read_document(value: Any, files: Files) -> Observation | set[str] | None:
    """For the `compare` command. Raises UnreadableError for an OpenAPI document that is broken."""
    if not document.is_openapi(value):
        return None
    value = join(value, files, without_prose)
    if isinstance(value, set):
        return value
    found = describe(value, document.read_document(value))
    return Observation(
        PROFILE.name,
        0.0,
        Verdict.PASS,
        ManifestStatus.WHOLE,
        (*found.findings, *found.unread),
        Report.of({"title": found.title, "operations": len(found.findings)}),
        version=found.version,
        documents={found.digest: found.stored},
    )


def stored_operations(documents: Mapping[str, bytes], digest: str) -> dict[str, Operation]:
    """By the ids of their findings."""
    return _by_id(document.read_document(_stored(documents, digest)))


def compare(pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]) -> list[list[Difference]]:
    comparer = OperationComparer()

    @cache
    def read(digest: str) -> tuple[dict[str, Operation], bool]:
        found = document.read_document(_stored(documents, digest))
        return _by_id(found), bool(found.unresolved)

    @cache
    def versions(*digests: str) -> list[dict[str, Operation]]:
        if not any(read(each)[1] for each in digests):
            return [read(each)[0] for each in digests]
        values = [_stored(documents, each) for each in digests]
        fill_in_unread(*values)
        return [_by_id(document.read_document(each)) for each in values]

    def differences(old: Schema, new: Schema) -> list[Difference]:
        before, after = versions(old.document, new.document)
        found = comparer.compare(before[old.source], after[new.source])
        is_whole = after[new.source].fingerprint == read(new.document)[0][new.source].fingerprint
        return found if is_whole else [*found, TURNED_UNREADABLE]

    return [differences(pair.old, pair.new) for pair in pairs]


def _stored(documents: Mapping[str, bytes], digest: str) -> Any:
    return json.loads(zlib.decompress(documents[digest]))


def _by_id(read: document.Document) -> dict[str, Operation]:
    return {id_of(each): each for each in read.operations.values()}


def _finding(operation: Operation, digest: str) -> Finding:
    id_ = id_of(operation)
    terms = [Term(Rule.SCHEMA, _TERM, schema=Schema(operation.fingerprint, id_, digest))]
    if operation.summary:
        terms.append(Term(Rule.CAPTION, "summary", (printable(operation.summary),)))
    return Finding(
        OPERATION,
        id_,
        Outcome.PASS,
        "offered",
        terms=tuple(terms),
        deprecated=operation.deprecated,
    )
