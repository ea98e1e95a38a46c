"""The address at which a request reached us: directly, or through the proxy of `public_url`."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from monitor.model.config import Settings
from monitor.model.frozen import Frozen
from monitor.text.hosts import DEFAULT_PORTS, is_loopback

_AUTHORITY = re.compile(r"(\[[0-9a-f:.]{2,45}\]|[a-z0-9._-]{1,253})(?::([0-9]{1,5}))?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip")


class PublicAddress(Frozen, frozen=True):
    origin: str
    #: What absolute URLs start with: `public_url`, or else the origin.
    base: str
    #: The path of `public_url`. Links always carry it and requests may, so it does not matter
    #: whether a proxy strips it.
    prefix: str
    #: The `Host` is none that we know ourselves by.
    foreign: bool = False
    #: A proxy passed the request on, so it may come from anywhere.
    proxied: bool = False


def locate(
    headers: Mapping[str, str], settings: Settings, listening: tuple[str, int]
) -> PublicAddress:
    public = urlsplit(settings.public_url or "")
    prefix = quote(public.path, safe="/%:@")
    own = authority(*listening)
    named = headers.get("host", own).lower()
    parts = _AUTHORITY.fullmatch(named)
    if parts is None:
        return PublicAddress(f"http://{own}", f"http://{own}", prefix, foreign=True)

    host = parts[1].strip("[]")
    local = is_loopback(host) or host == "localhost."
    foreign = not (local or host in (public.hostname, settings.listen[0]))
    proxied = any(name.startswith(_PROXY_HEADERS) for name in headers) or (
        not local and host != settings.listen[0]
    )
    forwarded = _AUTHORITY.fullmatch(headers.get("x-forwarded-host", "").lower()) or parts
    if forwarded[1].strip("[]") == public.hostname:
        port = public.port or DEFAULT_PORTS[public.scheme]
        # A proxy often passes the host on without its port.
        if int(forwarded[2] or port) == port:
            origin = f"{public.scheme}://{public.netloc}"
            return PublicAddress(origin, origin + prefix, prefix, foreign, proxied)
    scheme = "https" if headers.get("x-forwarded-proto") == "https" else "http"
    return PublicAddress(f"{scheme}://{named}", f"{scheme}://{named}", prefix, foreign, proxied)


def route_path(raw_path: str, prefix: str) -> str:
    """The path to route by. It stays escaped, so that a site may be named `shop/history`."""
    # HTTP lets a client send the whole URL.
    path = re.sub(r"^https?://[^/]*", "", raw_path).rstrip("/")
    if prefix and f"{path}/".startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    return path or "/"


def is_page(path: str) -> bool:
    """Whether it is one of those that show the sign-in form to a stranger."""
    return path.removeprefix("/").partition("/")[0] in (
        "",
        "sites",
        "incidents",
        "observations",
        "findings",
    )


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
