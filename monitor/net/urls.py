"""URLs, as far as sending a request needs them."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from monitor.net.exchange import FetchError, unsendable

_DEFAULT_PORTS = {"http": 80, "https": 443}

# A URL that is already in its normal form. Nearly all are, and skip httpx, which takes longer to
# import than a whole check takes to run.
_NORMAL = re.compile(
    r"(https?)://([a-z0-9.-]{1,253})(?::([1-9][0-9]{0,4}))?"
    r"((?:/(?!\.\.?(?:[/?]|\Z))[\w.~!$&'()*+,;=:@%-]*)*(?:\?[\w.~!$&()*+,;=:@%/?-]+)?)",
    re.ASCII,
)
_LONGEST = 16_384


class Origin(NamedTuple):
    scheme: str
    #: In ASCII and lower case; an IPv6 address has no brackets.
    host: str
    port: int

    @property
    def endpoint(self) -> str:
        """`host:port`."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def authority(self) -> str:
        """As in a `Host` header: without a default port."""
        return self.endpoint.removesuffix(f":{_DEFAULT_PORTS[self.scheme]}")

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


class Url(NamedTuple):
    origin: Origin
    #: The path and query, percent-encoded.
    target: str
    #: `user:password`, decoded, or empty.
    credentials: str = ""

    def __str__(self) -> str:
        return f"{self.origin.scheme}://{self.origin.authority}{self.target}"

    def __repr__(self) -> str:
        return f"<Url at {self.origin}>"


def parse_url(text: str) -> Url:
    """Read an absolute HTTP URL. Raises FetchError, which quotes none of it."""
    if len(text) > _LONGEST:
        raise unsendable("the URL is too long", f"Keep it under {_LONGEST:,} characters.")
    return _parse(text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Url:
    """A Surface check asks for the same URL eight times."""
    match = _NORMAL.fullmatch(text)
    if match is None:
        return normalize(text)
    scheme, host, port, target = match.groups()
    origin = _origin(scheme, host, int(port) if port else None)
    return Url(origin, target if target.startswith("/") else f"/{target}")


def join_url(base: Url, reference: str) -> Url:
    """Resolve a reference as a browser does. Raises FetchError."""
    reference = reference.strip(" \t\r\n")
    path, mark, query = reference.partition("?")
    reference = path.replace("\\", "/") + mark + query
    if reference.startswith("/") and not reference.startswith("//"):
        return parse_url(f"{base.origin}{reference}")
    try:
        return parse_url(urljoin(str(base), reference))
    except ValueError:
        raise invalid_url() from None


def normalize(text: str) -> Url:
    """The slow path, for a URL in any form."""
    import httpx

    try:
        url = httpx.URL(text)
        host, target = url.raw_host.decode("ascii"), url.raw_path.decode("ascii")
    except (httpx.InvalidURL, ValueError):
        raise invalid_url() from None
    name, _, password = url.userinfo.decode("ascii").partition(":")
    credentials = f"{unquote(name)}:{unquote(password)}" if url.userinfo else ""
    return Url(_origin(url.scheme, host.lower(), url.port), target, credentials)


@lru_cache(maxsize=1024)
def _origin(scheme: str, host: str, port: int | None) -> Origin:
    if scheme not in _DEFAULT_PORTS:
        raise unsendable("the URL is not HTTP or HTTPS", "Start it with https:// or http://.")
    if not re.fullmatch(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+", host):
        raise unsendable("the URL has no valid host", "Write it as https://host/path.")
    if port is not None and not 0 < port < 65536:
        raise unsendable("the URL has no valid port", "Use a port from 1 to 65535.")
    return Origin(scheme, host, port or _DEFAULT_PORTS[scheme])


def invalid_url() -> FetchError:
    return unsendable("the URL is not valid", "Write it as https://host/path.")


def is_same_origin(link: str, url: str) -> bool:
    """Whether a link stays on the origin of `url`, and brings no credentials of its own."""
    try:
        parsed = parse_url(link)
        return not parsed.credentials and parsed.origin == parse_url(url).origin
    except FetchError:
        return False
