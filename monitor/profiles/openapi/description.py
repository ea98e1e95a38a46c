"""A parsed document as findings, and the comparison of the stored copies that they refer to."""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, partial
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
    #: The references that could not be followed.
    unresolved: tuple[str, ...]
    #: These two are known only for a document that came from a URL.
    servers: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()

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
        unresolved=tuple(short(printable(each), 200) for each in read.unresolved),
    )


def id_of(operation: Operation) -> str:
    return short(printable(operation.id), 500)


def read_document(value: Any, raw: bytes) -> Observation | None:
    """For the `compare` command. Raises UnreadableError for an OpenAPI document that is broken."""
    if not document.is_openapi(value):
        return None
    found = describe(value, document.read_document(value))
    return Observation(
        PROFILE.name,
        0.0,
        Verdict.PASS,
        ManifestStatus.WHOLE,
        found.findings,
        Report.of({"title": found.title, "operations": len(found.findings)}),
        version=found.version,
        documents={found.digest: found.stored},
    )


def stored_operations(documents: Mapping[str, bytes], digest: str) -> dict[str, Operation]:
    """By the ids of their findings."""
    read = document.read_document(json.loads(zlib.decompress(documents[digest])))
    return {id_of(each): each for each in read.operations.values()}


def compare(pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]) -> list[list[Difference]]:
    operations = cache(partial(stored_operations, documents))
    comparer = OperationComparer()
    return [
        comparer.compare(*(operations(each.document)[each.source] for each in (pair.old, pair.new)))
        for pair in pairs
    ]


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
