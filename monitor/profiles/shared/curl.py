"""The `curl` line that reproduces a request."""

import re
import shlex
import string
from collections.abc import Iterable, Mapping
from urllib.parse import quote

_TOKEN_PUNCTUATION = "!#$%&'*+^`|"
_OUTSIDE_URL = re.compile(r"[^!-~]+")
_GLOB = re.compile(r"[\[\]{}]")
_WEB = re.compile(r"https?://", re.IGNORECASE)
# printf reads `%` and `\`, and would take a leading `-` for an option.
_PLAIN_BYTES = frozenset(
    (string.ascii_letters + string.digits + string.punctuation + " ").encode()
) - frozenset(b"%\\'-")


def curl(
    url: str,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | Iterable[tuple[str, str]] = (),
    body: str | bytes | None = None,
    follow: bool = False,
    cookies: bool = False,
) -> str:
    """One printable line for any POSIX shell: `curl -i https://shop.example/cart`.

    Any part may come from a site. None can run a command, add an option or name a local file.
    """
    words = ["curl", *_method(method, has_body=body is not None)]
    if follow:
        words.append("-L")
    if cookies:
        words += ["-b", "/dev/null"]  # Reading any cookie file makes curl send back those it gets.
    for name, value in headers.items() if isinstance(headers, Mapping) else headers:
        words += ["-H", _header(name, value)]
    feed = ""
    if isinstance(body, str) and body.isprintable():
        words += ["--data-raw", body]
    elif body is not None:
        # No quoting that every shell knows can hold a NUL or spell a line break; printf can.
        feed = f"printf '{_octal(_encoded(body))}' | "
        words += ["--data-binary", "@-"]
    return feed + shlex.join(words + _target(url))


def _method(method: str, has_body: bool) -> list[str]:
    if method == "HEAD" and not has_body:
        return ["-I"]
    if method == "GET" and not has_body:
        return ["-i"]
    return ["-i", "-X", _token(method)]


def _header(name: str, value: str) -> str:
    if not value.strip(" \t"):
        return f"{_token(name)};"  # With a colon, curl would leave the header out.
    if not value.isprintable():
        value = "".join(
            c if c.isprintable() else c.encode("unicode_escape").decode() for c in value
        )
    return f"{_token(name)}: {value}"


def _target(url: str) -> list[str]:
    url = _OUTSIDE_URL.sub(lambda run: quote(_encoded(run[0])), url)
    options = ["-g"] if _GLOB.search(url) else []
    if not _WEB.match(url):
        options += ["--proto", "=http,https", "--url"]
    return [*options, url]


def _token(text: str) -> str:
    return quote(_encoded(text), safe=_TOKEN_PUNCTUATION)


def _octal(data: bytes) -> str:
    return "".join(chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}" for byte in data)


def _encoded(text: str | bytes) -> bytes:
    """UTF-8, with U+FFFD for a lone surrogate, as `fetch` sends it."""
    if isinstance(text, bytes):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
