"""One spelling for each site's URL: its origin, and its path if it has one."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from monitor.config.origin import split_url
from monitor.errors import OperatorError
from monitor.model.site import DOCUMENT_SUFFIXES
from monitor.secrets.detection import keys_in_path
from monitor.secrets.masking import MASK
from monitor.secrets.secret import Secret

_LONGEST_PATH = 1000
#: What a site publishes at a fixed place. A URL that is pasted with one means that site.
_PUBLISHED = re.compile(
    r"^/\.well-known(?!.*(?:openapi|swagger))(?:/.*)?$"
    r"|/\.well-known/(?:agent\.json|agent-card\.json|api-catalog)$"
    r"|/(?:llms\.txt|robots\.txt|index\.html)$"
)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
#: In a decoded step. Some servers decode twice, and some drop what follows a semicolon.
_LEADS_ELSEWHERE = re.compile(r"^\.{0,2}(?:;|$)|[/\\]|%2e|%2f|%5c", re.IGNORECASE)


class SiteUrl(NamedTuple):
    """As the fields of `Site` with these names."""

    url: str
    secret_url: Secret | None = None

    def reveal(self) -> str:
        return self.secret_url.reveal() if self.secret_url else self.url


def parse_site_url(text: str) -> SiteUrl:
    """Errors show nothing past the origin, since that may be a secret."""
    origin, rest = split_url(text)
    given, has_query, _ = rest.partition("?")
    path, is_published = _PUBLISHED.subn("", given.rstrip("/"))
    if has_query and not is_published:
        raise OperatorError(
            "a site's URL has no query; remove all from the ?, and put any key in headers"
        )
    if not path:
        return SiteUrl(origin)
    path = _normal_path(path)
    keys = keys_in_path(path)
    shown = "/".join(_masked(step) if step in keys else step for step in path.split("/"))
    return SiteUrl(origin + shown, Secret("literal", origin + path) if keys else None)


def parse_site_urls(texts: Sequence[str]) -> list[SiteUrl]:
    """A command's URLs, without repeats. Raises one error with a line for each mistake."""
    urls, mistakes = [], []
    for position, text in enumerate(texts, 1):
        try:
            urls.append(parse_site_url(text))
        except OperatorError as error:
            # By position, since the URL itself may hold a password.
            mistakes.append(f"URL {position}: {error}" if len(texts) > 1 else str(error))
    if mistakes:
        raise OperatorError("\n".join(mistakes))
    return list({each.url: each for each in urls}.values())


def _normal_path(path: str) -> str:
    """Percent-encoded as RFC 3986 prefers."""
    if len(path) > _LONGEST_PATH:
        raise OperatorError(f"the URL's path is too long; keep it to {_LONGEST_PATH:,} characters")
    if not unquote(path).isprintable():
        raise OperatorError("the URL's path holds a control character; remove it")
    if any(_LEADS_ELSEWHERE.search(unquote(step)) for step in path.split("/")[1:]):
        raise OperatorError(
            'the URL\'s path has a "." or ".." step, "//", a backslash or an encoded slash, which'
            " could lead elsewhere; write the path that it stands for"
        )
    return _ESCAPE.sub(_normal_escape, quote(path, safe="/%!$&'()*+,;=:@[]"))


def _normal_escape(escape: re.Match[str]) -> str:
    return quote(bytes.fromhex(escape[1] or "25"), safe="")


def _masked(step: str) -> str:
    """Enough to tell two sites apart, and too little to find a key by."""
    suffix = step[step.rindex(".") :] if step.lower().endswith(DOCUMENT_SUFFIXES) else ""
    return MASK + hashlib.sha256(step.encode()).hexdigest()[:6] + suffix
