"""Taking the operator's secrets out of whatever a target sends back."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote, urlsplit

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


def url_secrets(url: str) -> list[str]:
    """The parts of a URL that may be a credential: its password, and long values in its query."""
    secrets = passwords_in(url)
    with suppress(ValueError):
        values = (pair.partition("=")[2] for pair in urlsplit(url).query.split("&"))
        secrets += [unquote(value) for value in values if len(value) >= 2 * _SHORTEST]
    return secrets


def passwords_in(text: str) -> list[str]:
    """The password of each URL in a text, such as a command line or a database's address."""
    return [unquote(password) for password in _PASSWORD.findall(text)]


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
