"""Keeping the operator's header values out of all that is shown or stored."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote

from monitor.net.request import on_the_wire

PLACEHOLDER = "<secret>"

#: A site's text that shares this many characters in a row with a secret is not shown.
_RUN = 6
#: Their values are common words, so only a site's echo of a whole one is withheld.
_ORDINARY = (
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-type",
    "host",
)
_SHORTEST_MASKED = 6


class Secrecy:
    def __init__(self, headers: Iterable[tuple[str, str]]) -> None:
        self._runs: set[str] = set()
        masked: set[str] = set()
        for name, value in headers:
            forms = {form for part in _parts(value) for form in _spellings(part)}
            if name.lower() in _ORDINARY:
                self._runs.update(map(str.lower, forms))
                continue
            for form in map(str.lower, forms):
                self._runs.update(
                    form[at : at + _RUN] for at in range(max(len(form) - _RUN, 0) + 1)
                )
            masked.update(form for form in forms if len(form) >= _SHORTEST_MASKED)
        self._masked = sorted(masked, key=lambda form: (-len(form), form))

    def withholds(self, text: str) -> bool:
        """Whether a site's text may echo a secret, or a part of one."""
        lowered = f"{text}\n{unquote(text)}".lower()
        return any(run in lowered for run in self._runs)

    def mask(self, text: str) -> str:
        """The operator's own text, less any secret that they repeated in it."""
        for form in self._masked:
            text = text.replace(form, PLACEHOLDER)
        return text


def _parts(value: str) -> Iterator[str]:
    """A value, and the credentials inside it that a site may echo alone."""
    yield value
    scheme, _, credentials = value.partition(" ")
    yield credentials
    yield from re.findall(r"=([^;,=\s]{4,})", value)
    if scheme.lower() == "basic":
        with suppress(ValueError):
            pair = b64decode(credentials).decode()
            yield from (pair, pair.partition(":")[2])


def _spellings(part: str) -> Iterator[str]:
    if part := part.strip():
        raw = part.encode(errors="replace")
        yield from (part, json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1])
        yield from (quote(raw), quote(raw, safe=""), quote_plus(raw), on_the_wire(raw.decode()))
        if len(raw) >= _RUN:
            yield b64encode(raw).decode()
