"""Taking the operator's secrets out of whatever a target sends back."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote, urlsplit

from monitor.model.ax import AxTarget
from monitor.model.secret import Secret

MASK = "[secret]"

#: A shorter secret is masked only as a whole word, and a shorter part of one is not masked.
_SHORTEST = 6
_USER = re.compile(r"(?<=://)[^/@\s]*@")
_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_PARTS = re.compile(r"[\s,;&\"]+")


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if secret for form in _forms(secret)}
        patterns = [
            re.escape(form) if len(form) >= _SHORTEST else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=lambda form: (-len(form), form))
        ]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    @classmethod
    def of(cls, target: AxTarget, env: Mapping[str, str], headers: Mapping[str, str]) -> "Mask":
        secrets = [env[name] for name, value in target.env if isinstance(value, Secret)]
        for text in (target.http, target.mcp, *(env[name] for name, _ in target.env)):
            secrets += map(unquote, _PASSWORD.findall(text or ""))
        with suppress(ValueError):
            values = (p.partition("=")[2] for p in urlsplit(target.mcp_url or "").query.split("&"))
            secrets += [unquote(value) for value in values if len(value) >= 2 * _SHORTEST]
        return cls([*secrets, *headers.values()])

    def text(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def json(self, value: Any) -> Any:
        if not self._pattern:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.json(inner) for inner in value]
        if type(value) is int and len(str(value)) >= _SHORTEST and MASK in self.text(str(value)):
            return MASK
        return self.text(value) if isinstance(value, str) else value


def without_user(url: str) -> str:
    return _USER.sub("", url, count=1)


def _forms(secret: str) -> Iterator[str]:
    """A secret and its parts (`Bearer TOKEN`), in the spellings that programs echo them in."""
    parts = _PARTS.split(secret)
    parts += [part.partition("=")[2] for part in parts]
    scheme, _, encoded = secret.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            parts.append(base64.b64decode(encoded).decode().partition(":")[2])
    for part in {secret, *(part for part in parts if len(part) >= _SHORTEST)} - {"Bearer"}:
        raw = part.encode(errors="replace")
        yield from (part, json.dumps(part)[1:-1], repr(part)[1:-1])
        yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
        yield base64.b64encode(raw).decode().rstrip("=")
