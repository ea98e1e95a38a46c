"""One request, and its bytes."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from monitor.net.exchange import unsendable
from monitor.net.urls import Url

Headers = tuple[tuple[str, str], ...]
GivenHeaders = Mapping[str, str] | Iterable[tuple[str, str]]

ACCEPT_ENCODING = "gzip, deflate"
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
#: What frames a message or steers one connection, and so is the transport's alone to write.
TRANSPORT_HEADERS = frozenset(
    {
        "connection",
        "content-length",
        "expect",
        "host",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
_CREDENTIALS = ("authorization", "cookie")
_BODY_HEADERS = ("content-encoding", "content-language", "content-location", "content-type")

is_token = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+").fullmatch
is_header_value = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]*").fullmatch


class Request(NamedTuple):
    method: str
    url: Url
    headers: Headers = ()
    #: For this origin only. They are the operator's, so they alone may name another `Host`.
    secret_headers: Headers = ()
    body: bytes | None = None

    def __repr__(self) -> str:
        return f"<Request to {self.url.origin}>"

    def redirected(self, status: int, url: Url) -> "Request":
        """The next request, by the rules of the Fetch standard."""
        method, _, headers, secret_headers, body = self
        if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
            method, body = "GET", None
            headers = without(headers, _BODY_HEADERS)
            secret_headers = without(secret_headers, _BODY_HEADERS)
        credentials = self.url.credentials
        if url.origin != self.url.origin:
            headers, secret_headers, credentials = without(headers, _CREDENTIALS), (), ""
        return Request(method, url._replace(credentials=credentials), headers, secret_headers, body)

    def encode(self, user_agent: str, proxy_lines: str | None = None) -> bytes:
        """The message; with `proxy_lines`, in the form that a proxy takes. Raises FetchError."""
        if self.method not in SAFE_METHODS and not is_token(self.method):
            raise unsendable("the method is not valid", "Use a method such as GET or POST.")
        defaults = {
            "user-agent": f"User-Agent: {user_agent}\r\n",
            "accept": "Accept: */*\r\n",
            "accept-encoding": f"Accept-Encoding: {ACCEPT_ENCODING}\r\n",
        }
        if self.url.credentials:
            defaults["authorization"] = f"Authorization: {basic(self.url.credentials)}\r\n"
        given, host, headers = "", self.url.origin.authority, self.headers
        if secret := self.secret_headers:
            host = next((value for name, value in secret if name.lower() == "host"), host)
            _check_value("Host", host)
            headers += without(secret, ("host",))
        for name, value in headers:
            check_header(name, value)
            given += f"{name}: {on_the_wire(value)}\r\n"
            defaults.pop(name.lower(), None)
        if self.body is not None or self.method in ("POST", "PUT", "PATCH"):
            given += f"Content-Length: {len(self.body or b'')}\r\n"
        target = self.url.target if proxy_lines is None else str(self.url)
        head = (
            f"{self.method} {target} HTTP/1.1\r\nHost: {on_the_wire(host)}\r\n"
            f"{proxy_lines or ''}{''.join(defaults.values())}{given}\r\n"
        )
        return head.encode("latin-1") + (self.body or b"")


def basic(credentials: str) -> str:
    return f"Basic {b64encode(credentials.encode()).decode()}"


def on_the_wire(value: str) -> str:
    """A header's value with a character for each byte: Latin-1 if that can spell it, else UTF-8."""
    if value.isascii() or max(value) <= "\xff":
        return value
    return value.encode().decode("latin-1")


def check_header(name: str, value: str) -> None:
    """Raises FetchError if a caller may not send this header."""
    if not is_token(name):
        raise unsendable("a header's name is not valid", "Use letters, digits and hyphens.")
    if name.lower() in TRANSPORT_HEADERS:
        raise unsendable(f"the header {name} cannot be set", "Remove that header.")
    _check_value(name, value)


def _check_value(name: str, value: str) -> None:
    if not is_header_value(value):
        detail = f"the value of the header {name} holds a line break or control character"
        raise unsendable(detail, "Write the value as one line of text.")


def pairs(headers: GivenHeaders) -> Headers:
    if isinstance(headers, tuple):
        return headers
    return tuple(headers.items() if isinstance(headers, Mapping) else headers)


def without(headers: Headers, names: tuple[str, ...]) -> Headers:
    return tuple(header for header in headers if header[0].lower() not in names)
