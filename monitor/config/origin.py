"""One spelling for each origin."""

import ipaddress
import re

from monitor.errors import OperatorError
from monitor.text.hosts import DEFAULT_PORTS, is_loopback
from monitor.text.strings import clip, printable

#: What comes along when text is copied from a page or a spreadsheet, and cannot be seen.
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))

_EXAMPLE = 'write it like "shop.example" or "http://localhost:8080"'
_URL = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*)://|//)?([^/?#]*)([^#]*)")
_HOST_NAME = re.compile(r"(?:[a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_][a-z0-9_-]{0,62}")
# Resolvers read a name that ends in a number as an address: 127.1, 0x7f.1, 2130706433.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
# Much faster than `ipaddress`, which a list of 100,000 addresses notices.
_IPV4 = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"] * 4))


def parse_origin(text: str) -> str:
    """Of any URL: in ASCII and lower case, with no default port or final slash."""
    return split_url(text)[0]


def split_url(text: str) -> tuple[str, str]:
    """The origin, and the path and query as they were written.

    Errors show the host at most, since any other part of a URL may be a secret.
    """
    text = (text if text.isascii() else text.translate(INVISIBLE)).strip()
    parts = _URL.match(text)
    assert parts  # every part of the pattern is optional
    scheme, authority, path = (parts[1] or "https").lower(), parts[2], parts[3]
    # A slash in a password ends the authority early, which leaves its colon behind.
    if "@" in authority or (":" in authority and re.search("[^/]@", text)):
        raise OperatorError(
            "the URL holds a user name or password; remove all up to the @, and sign in with"
            " headers"
        )
    if scheme not in DEFAULT_PORTS:
        raise OperatorError(f"{clip(scheme, 20)}:// cannot be checked; use https:// or http://")
    host, port = split_port(authority)
    goes_on = path.startswith("/") and not (parts[1] and path == "/")
    if goes_on and port is None and host.lower() in DEFAULT_PORTS:
        raise OperatorError(f"the URL's start is mistyped; {_EXAMPLE}")
    if port == 0:
        raise OperatorError("the port must be a number from 1 to 65535; correct it")
    origin = f"{scheme}://{parse_host(host)}"
    if port not in (None, DEFAULT_PORTS[scheme]):
        origin += f":{port}"
    return origin, path


def split_port(authority: str) -> tuple[str, int | None]:
    """`host`, `host:port`, `[::1]:port` or a bare IPv6 address."""
    host, colon, port = authority.rpartition(":")
    if not colon or authority.endswith("]") or (":" in host and not host.endswith("]")):
        return authority, None
    if not port:
        return host, None
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65535):
        raise OperatorError("the port must be a number from 1 to 65535; correct it")
    return host, int(port)


def parse_host(text: str) -> str:
    """A name or address as a URL holds it: punycode, lower case, IPv6 in brackets."""
    if not text:
        raise OperatorError(f"the host is missing; {_EXAMPLE}")
    if ":" in text:
        return _ipv6(text)
    host = (text.lower() if text.isascii() else _punycode(text)).removesuffix(".")
    if len(host) > 253 or not _HOST_NAME.fullmatch(host):
        raise OperatorError(f"{_shown(text)} is not a host name; {_EXAMPLE}")
    if _NUMBER.fullmatch(host.rpartition(".")[2]) and not _IPV4.fullmatch(host):
        fix = "write four numbers from 0 to 255, with no leading zeros"
        raise OperatorError(f"{_shown(text)} is not an IP address; {fix}")
    return host


def without_scheme(url: str) -> str:
    """A site's default name."""
    return url.partition("://")[2]


def host_of(url: str) -> str:
    return split_port(without_scheme(url).partition("/")[0])[0]


def is_plain_http(url: str) -> bool:
    """Whether the profiles that want HTTPS beyond loopback are ruled out."""
    return url.startswith("http:") and not is_loopback(host_of(url))


def _ipv6(text: str) -> str:
    bare = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    try:
        address = ipaddress.IPv6Address(bare)
    except ValueError:
        address = None
    if address is None or address.scope_id:
        raise OperatorError('the host is no name or IPv6 address; write one like "[::1]:8080"')
    # Python versions spell a mapped address differently, and history belongs to the spelling.
    return f"[::ffff:{address.ipv4_mapped}]" if address.ipv4_mapped else f"[{address}]"


def _punycode(text: str) -> str:
    import idna  # its tables take longer to load than most commands take to run

    try:
        labels = idna.uts46_remap(text, std3_rules=False).split(".")
        return ".".join(part if part.isascii() else idna.alabel(part).decode() for part in labels)
    except UnicodeError:
        raise OperatorError(
            f"{_shown(text)} is not a valid international domain; retype it, or use its xn-- form"
        ) from None


def _shown(host: str) -> str:
    return f'"{printable(clip(host, 60))}"'
