"""Taking the operator's secrets out of whatever a target sends back."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from os.path import commonprefix
from typing import Any
from urllib.parse import quote, quote_plus, unquote

MASK = "[secret]"

#: A secret that is shorter, or of letters alone, may be part of an ordinary word.
_MASKED_ANYWHERE = 8
#: So many characters of a secret in a row count as an echo of a part of it.
_PART = 6
#: A word also starts after an escape, such as `\n` or `%3A`.
_WORD_START = r"(?:(?<!\w)|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
#: Not a sentence, list, path or URL, whose start is ordinary text.
_TOKEN = re.compile(r"(?![/.~])(?!.*://)[^\s,;\"]+")
_GENERATED = re.compile(r"[0-9]|[a-z][A-Z]|.{12}(?<![_-])")
_ELLIPSIS = re.compile(r"(?<![_-])(?:\.\.\.|…|\*\*)")


class Mask:
    def __init__(self, secrets: Iterable[str], possible: Iterable[str] = ()) -> None:
        """`possible` secrets may well be ordinary words, so only `error` masks them."""
        self._secrets: set[str] = set()
        self._possible = tuple(possible)
        self._forms: set[str] = set()
        #: By their first characters.
        self._tokens: defaultdict[str, list[str]] = defaultdict(list)
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        for secret in set(filter(None, secrets)) - self._secrets:
            self._secrets.add(secret)
            self._forms.update(_spellings(secret))
            if len(secret) > _PART and _TOKEN.fullmatch(secret):
                self._tokens[secret[:_PART]].append(secret)
            for cached in ("_pattern", "_parts"):
                vars(self).pop(cached, None)

    def occurs_in(self, text: str) -> bool:
        """Whether there may be anything to mask. On a large text it is much faster than `text`."""
        return any(form in text for form in (*self._forms, *self._tokens))

    def overlaps(self, text: str) -> bool:
        """Whether a text holds any part of a secret, in any case. Ordinary text often does."""
        lowered = f"{text}\n{unquote(text)}".lower()
        return any(part in lowered for part in self._parts)

    def text(self, text: str, mask: str = MASK) -> str:
        if not self.occurs_in(text):
            return text
        return self._without_starts(self._pattern.sub(mask, text), mask)

    def error(self, text: str) -> str:
        """For a text that explains a failure, and that no later text is compared with."""
        return Mask([*self._secrets, *self._possible]).text(text)

    def json(self, value: Any) -> Any:
        if not self._secrets:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.json(inner) for inner in value]
        if type(value) is int and len(str(value)) >= _PART and MASK in self.text(str(value)):
            return MASK
        return self.text(value) if isinstance(value, str) else value

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """It matches a mask too, so that a text can be masked twice."""
        longest_first = sorted(self._forms, key=lambda form: (-len(form), form))
        return re.compile("|".join([re.escape(MASK), *map(_pattern_of, longest_first)]))

    @cached_property
    def _parts(self) -> set[str]:
        forms = map(str.lower, self._forms)
        return {f[at : at + _PART] for f in forms for at in range(max(len(f) - _PART, 0) + 1)}

    def _without_starts(self, text: str, mask: str) -> str:
        """As in `bad key sk-4f9aB2…`. A start that is a plain word, as `github_pat_`, stays."""
        for head, tokens in sorted(self._tokens.items()):
            kept: list[str] = []
            done = 0
            while (at := text.find(head, done)) >= 0:
                echo = max((_shared_start(token, text, at) for token in tokens), key=len)
                end = at + len(echo)
                is_cut = echo not in tokens and not text[end : end + 1].isalnum()
                tells = _GENERATED.search(echo) or _ELLIPSIS.match(text, end)
                kept += text[done:at], mask if is_cut and tells else echo
                done = end
            text = "".join(kept) + text[done:]
        return text


def _shared_start(token: str, text: str, at: int) -> str:
    return commonprefix([token, text[at : at + len(token)]])  # noqa: RUF071 (they are no paths)


def _pattern_of(form: str) -> str:
    if form.isalpha() or len(form) < _MASKED_ANYWHERE:
        return rf"{_WORD_START}{re.escape(form)}(?!\w)"
    return re.escape(form)


def _spellings(secret: str) -> Iterator[str]:
    """As programs echo it. A header's bytes are often read as Latin-1."""
    raw = secret.encode(errors="replace")
    yield from (secret, repr(secret)[1:-1], raw.decode("latin-1"))
    yield from (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
    if len(raw) >= _PART:
        yield base64.b64encode(raw).decode().rstrip("=")
