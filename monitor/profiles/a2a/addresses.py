"""Where a card sends its callers. Pure."""

from urllib.parse import urlsplit

from monitor.net import guard
from monitor.secrets.addresses import without_user

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal")


def origin_of(url: str, own: str) -> str:
    if url.startswith("/") and not url.startswith("//"):
        return own or "the card's own origin"
    # A browser reads a backslash as a slash, and gRPC addresses are often a bare `host:port`.
    url = url.replace("\\", "/")
    try:
        parts = urlsplit(url if "://" in url else f"https://{url.lstrip('/')}")
    except ValueError:
        return shown(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(_DEFAULT_PORTS.get(parts.scheme, ''))}"


def shown(url: str) -> str:
    """Without the parts that may hold a credential, or differ at every request."""
    return without_user(url).partition("?")[0]


def is_public_site(origin: str, address: str | None) -> bool:
    """`address` is the one that answered, which behind a proxy is not known."""
    return not (_is_private(_host(origin)) or _is_private(address or ""))


def unreachable(url: str, *, is_public: bool) -> str:
    """Why no caller of a card can use a URL in it. Empty if one can."""
    host = _host(url)
    if (address := guard.as_address(host)) and address.is_unspecified:
        return "a wildcard address"
    return "a loopback or private address" if is_public and _is_private(host) else ""


def _host(url: str) -> str:
    try:
        return (urlsplit(origin_of(url, "")).hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_private(host: str) -> bool:
    address = guard.as_address(host)
    return not guard.is_public(address) if address else f".{host}".endswith(_PRIVATE_DOMAINS)
