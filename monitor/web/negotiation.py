"""Choosing a media type by `Accept`, as RFC 9110 has it."""

import re
from collections.abc import Sequence

HTML = "text/html"
JSON = "application/json"
PROBLEM = "application/problem+json"

_QUALITY = re.compile(r";\s*q=([0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*(?:;|$)")


def choose(accept: str, offers: Sequence[str]) -> str | None:
    """The offer that the client likes best, the earliest among equals; None if it takes none."""
    qualities = dict(map(_range, accept.lower().split(","))) if accept.strip() else {"*/*": 1.0}

    def liking(offer: str) -> tuple[float, int]:
        ranges = (offer, offer.partition("/")[0] + "/*", "*/*")
        matches = ((qualities[r], -vague) for vague, r in enumerate(ranges) if r in qualities)
        return next(matches, (0.0, 0))

    best = max(offers, key=liking)
    return best if liking(best)[0] else None


def _range(text: str) -> tuple[str, float]:
    quality = _QUALITY.search(text)
    return text.partition(";")[0].strip(), float(quality[1]) if quality else 1.0
