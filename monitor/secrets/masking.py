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
#: A shorter value in a URL's query is taken for a setting.
SHORTEST_IN_A_QUERY = 12
_USER = re.compile(r"(?<=://)[^/@\s]*@")
_PASSWORDS = (
    # Database drivers take the last `@` to end a password, so people leave others unescaped.
    re.compile(r"""://[^/:@\s]*:([^/@\s]+(?:@[^/@\s"',;?]+)*)@"""),
    # A slash is left so too. After digits alone, it would follow a port.
    re.compile(r"://[^/:@\s\[]*+:(?![0-9]*+/|\$)([^/@\s]++/[^@\s]{0,200}+)@"),
    # A token in the user's place, as git and Sentry take it.
    re.compile(r"https?://([^/:@\s]{12,}+)@"),
    # Go's MySQL driver has no scheme.
    re.compile(r"\w:(?!//)([^\s:]{1,200})@(?:tcp|unix)\("),
)
_PARTS = re.compile(r"[\s,;&\"]+")
_CREDENTIAL_NAME = re.compile(
    r"TOKEN|SECRET|PASS|PWD|CREDENTIAL|KEY|AUTH(?!ORS?(?![A-Z]))|COOKIE|SESSION|SIGNATURE|PRIVATE"
    r"|(?<![A-Z])PAT(?![A-Z])",
    re.IGNORECASE,
)
#: A setting about a credential, such as `AUTH_MODE` or `TOKEN_FILE`, is not one itself.
_SETTING_NAME = re.compile(
    r"[_-](?:MODE|TYPE|METHOD|PROVIDER|SCHEME|HEADER|NAME|FILE|PATH|DIR|URL|HOST|ENABLED|REQUIRED"
    r"|TIMEOUT|TTL|LIMIT|TOKENS)\Z",
    re.IGNORECASE,
)
#: The values of these often mix letters and digits, as `ap-southeast-2` does.
_PUBLIC_NAME = re.compile(
    r"(?:\A|[_-])(?:REGION|ZONE|MODEL|VERSION|PROJECT|BUCKET|DATABASE|BRANCH|ENV|USER)\Z",
    re.IGNORECASE,
)
#: One long word that is no path, host name or list.
_OPAQUE = re.compile(r'[^\s/.:,;"]{12,}')
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z][_-]?[0-9]|[0-9][_-]?[A-Za-z]")
#: A setting within a value, as in a connection string or a JSON object.
_INNER_SETTING = re.compile(r'(?<![\w-])([\w-]++)(?:=|": ?")([^\s;&"]+)')
#: The same in an object with single quotes, or one that an installer escaped again for a shell.
_QUOTED_SETTING = re.compile(r"""(?<![\w-])([\w-]++)(?:\\++"|'): ?(?:\\++"|')([^\s"'\\]+)""")
_AFTER_SCHEME = re.compile(r"(?:\b(?:Bearer|Basic)|(?i:authorization): ?\w++) ([\w.~+/=-]{8,})")
#: A long run of letters and digits mixed, as in a generated key, or a UUID.
_RANDOM = re.compile(
    r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{16}"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)


class Mask:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if secret for form in _forms(secret)}
        patterns = [
            re.escape(form) if len(form) >= _SHORTEST else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=lambda form: (-len(form), form))
        ]
        self._forms = forms
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def occurs_in(self, text: str) -> bool:
        """Whether there may be anything to mask. On a large text it is much faster than `text`."""
        return any(form in text for form in self._forms)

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


def credentials_in(name: str, value: str) -> list[str]:
    """The parts of a variable, header or flag that could be a credential.

    Not every value counts, since masking `DEBUG=1` or `LOG=error` would corrupt other text.
    """
    if len(value) < _SHORTEST:
        return []
    if _names_a_credential(name) or _may_be_password(name, value):
        return [value]
    words = (word for word in _PARTS.split(value) if not word.startswith(("/", "./", "~/")))
    found = [word for word in words if _RANDOM.search(word)]
    found += (
        inner
        for key, inner in _INNER_SETTING.findall(value) + _QUOTED_SETTING.findall(value)
        if _names_a_credential(key) and len(inner) >= _SHORTEST and inner != "Bearer"
    )
    found += _AFTER_SCHEME.findall(value)
    return found + (url_secrets(value) if "://" in value else passwords_in(value))


def _names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name)) and not _SETTING_NAME.search(name)


def _may_be_password(name: str, value: str) -> bool:
    """Of a variable or a header whose name does not tell. A command's words are mostly names."""
    if name[:1] in ("", "-") or _SETTING_NAME.search(name) or _PUBLIC_NAME.search(name):
        return False
    is_odd = _LETTERS_AND_DIGITS.search(value) or _CREDENTIAL_NAME.search(value)
    return bool(is_odd and _OPAQUE.fullmatch(value))


def url_secrets(url: str) -> list[str]:
    """The parts of a URL that may be a credential: its password, and long values in its query."""
    secrets = passwords_in(url)
    with suppress(ValueError):
        values = (pair.partition("=")[2] for pair in urlsplit(url).query.split("&"))
        secrets += _written_and_decoded(each for each in values if len(each) >= SHORTEST_IN_A_QUERY)
    return secrets


def passwords_in(text: str) -> list[str]:
    """The password of each URL in a text, such as a command line or a database's address."""
    return _written_and_decoded(found for each in _PASSWORDS for found in each.findall(text))


def _written_and_decoded(parts: Iterable[str]) -> list[str]:
    """Encoding the decoded form again may not give what was written, as with `%2f` or `%40!`."""
    return list(dict.fromkeys(form for part in parts for form in (part, unquote(part))))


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
