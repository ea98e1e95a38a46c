"""URLs as Surface allows them: RFC 3986 text that a browser's parser also takes."""

import ipaddress
import re
from urllib.parse import unquote

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_LOOPBACK = rf"(?:localhost|127(?:\.{_OCTET}){{3}}|\[::1\])(?::\d+)?(?:/|\Z)"
_TEXT = r"(?:[\w.~:/?@!$&'()*+,;=-]++|%[0-9A-Fa-f]{2})*+"
_URL = re.compile(
    rf"(?:(?P<secure>https)://+|http://(?={_LOOPBACK}))"
    r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.~!$&'()*+,;=%-]++)(?::(?P<port>\d*+))?"
    rf"(?P<path>(?=[/?#]|\Z){_TEXT})(?:#{_TEXT})?",
    re.ASCII,
)
_PLAIN_HOST = re.compile(rf"(?!.*xn--)(?:[a-z\d-]+\.)*[a-z][a-z\d-]*|{_OCTET}(?:\.{_OCTET}){{3}}")
_FORBIDDEN_IN_HOST = re.compile(r"[\x00-\x20#%/:<>?@\[\\\]^|\x7f]")
_NUMBER = re.compile(r"0x(?P<hex>[\da-f]*)|0(?P<octal>[0-7]*)|(?P<decimal>[1-9]\d*)")
_BASES = {"hex": 16, "octal": 8, "decimal": 10}
_MAX_PORT = 65_535


def origin_of(url: str) -> str | None:
    """The origin in its one spelling; None if Surface does not allow the URL."""
    parts = _URL.fullmatch(url)
    if parts is None:
        return None
    secure, host, port, _ = parts.groups()
    if not _PLAIN_HOST.fullmatch(host):
        try:
            host = _unusual_host(host)
        except ValueError:
            return None
    scheme, default_port = ("https", "443") if secure else ("http", "80")
    port = (port.lstrip("0") or "0") if port else default_port
    if port == default_port:
        return f"{scheme}://{host}"
    return f"{scheme}://{host}:{port}" if len(port) <= 5 and int(port) <= _MAX_PORT else None


def is_url(text: str) -> bool:
    return origin_of(text) is not None


def path_of(href: str) -> str:
    """The path that a client requests for a valid `href`: never empty, with no dot segments."""
    parts = _URL.fullmatch(href)
    assert parts is not None
    kept: list[str] = []
    dots = ""
    for segment in parts["path"].split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if dots in (".", "..") else kept)


def _unusual_host(text: str) -> str:
    if text.startswith("["):
        return f"[{ipaddress.IPv6Address(text[1:-1]).compressed}]"
    host = unquote(text, errors="strict")
    host = host.lower() if host.isascii() else _remapped(host)
    if not host or _FORBIDDEN_IN_HOST.search(host):
        raise ValueError("not a host")
    host = ".".join(map(_ascii_label, host.split(".")))
    labels = host.removesuffix(".").split(".")
    return _ipv4(labels) if labels[-1].isdigit() or _NUMBER.fullmatch(labels[-1]) else host


def _remapped(name: str) -> str:
    import idna  # Slow to load, and seldom needed.

    return idna.uts46_remap(name, std3_rules=False)


def _ascii_label(label: str) -> str:
    if label.isascii() and not label.startswith("xn--"):
        return label
    if len(label) > 63:  # Punycode takes quadratic time.
        raise ValueError("longer than DNS allows")
    if not label.isascii():
        return "xn--" + label.encode("punycode").decode()
    spelt = label.removeprefix("xn--").encode().decode("punycode")
    if spelt.isascii() or _remapped(spelt) != spelt:
        raise ValueError("not the encoding of a name")
    return label


def _ipv4(labels: list[str]) -> str:
    """A host that ends in a number is an address, in which `0x7f.1` is 127.0.0.1."""
    *octets, rest = map(_number, labels)
    if len(octets) > 3 or rest >= 256 ** (4 - len(octets)):
        raise ValueError("not an address")
    return str(ipaddress.IPv4Address(bytes(octets) + rest.to_bytes(4 - len(octets))))


def _number(label: str) -> int:
    found = _NUMBER.fullmatch(label)
    if found is None or found.lastgroup is None:
        raise ValueError("not a number")
    return int(found[found.lastgroup] or "0", _BASES[found.lastgroup])
