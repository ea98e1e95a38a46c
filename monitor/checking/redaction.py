"""Taking credentials out of a whole observation, so that no profile can store a site's echo."""

import json
import zlib
from contextlib import suppress
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from monitor.model.frozen import Frozen
from monitor.model.observation import Finding, Observation
from monitor.model.report import Report
from monitor.secrets.masking import Mask

#: Our own words and digests, which a short key could match by chance.
_OUR_FIELDS = frozenset({"profile", "kind", "fingerprint", "document", "address"})


def redacted(observation: Observation, mask: Mask) -> Observation:
    masked: Observation = _masked(replace(observation, findings=()), mask)
    findings = _findings(observation.findings, mask)
    documents = {digest: _document(data, mask) for digest, data in observation.documents.items()}
    return replace(masked, findings=findings, documents=documents)


def _findings(findings: tuple[Finding, ...], mask: Mask) -> tuple[Finding, ...]:
    # MessagePack keeps text as it is, so one search spares a walk over thousands of findings.
    with suppress(UnicodeEncodeError, OverflowError, TypeError):
        if not mask.occurs_in(msgpack.encode(findings).decode(errors="ignore")):
            return findings
    # Two ids may have differed only in a secret.
    return tuple({each.key: each for each in _masked(findings, mask)}.values())


def _masked(value: Any, mask: Mask) -> Any:
    if type(value) is str:  # An enum is text too, but never a site's.
        return mask.text(value)
    if isinstance(value, tuple):
        return tuple(_masked(item, mask) for item in value)
    if isinstance(value, Report):
        return _report(value, mask)
    if isinstance(value, Frozen):
        names = (name for name in value.__struct_fields__ if name not in _OUR_FIELDS)
        return replace(value, **{name: _masked(getattr(value, name), mask) for name in names})
    return value


def _report(report: Report, mask: Mask) -> Report:
    order, _, text = report.shape.partition("\n")
    return Report(f"{order}\n{_text(text, mask)}", _masked(report.values, mask))


def _document(data: bytes, mask: Mask) -> bytes:
    text = zlib.decompress(data).decode(errors="surrogateescape")
    masked = _text(text, mask)
    return data if masked == text else zlib.compress(masked.encode(errors="surrogateescape"))


def _text(text: str, mask: Mask) -> str:
    """JSON stays JSON, also where a secret stands in it as a number."""
    if not mask.occurs_in(text):
        return text
    try:
        return json.dumps(mask.json(json.loads(text)), separators=(",", ":"))
    except (ValueError, RecursionError):
        return mask.text(text)
