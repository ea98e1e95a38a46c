"""What the formats for people share."""

import json
from typing import Any

LINK_LABEL = "Open in xenia-monitor"


class NoDigestError(Exception):
    """The format tracks each incident. The digest was made while the webhook had another."""


def as_body(document: Any) -> bytes:
    """For a document whose text is printable, which UTF-8 can always hold."""
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
