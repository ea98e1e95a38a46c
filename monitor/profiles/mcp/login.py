"""The OAuth client that `login` signs in as, from `[site.mcp]` or from a client's file."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.entry import Reader
from monitor.errors import OperatorError
from monitor.model.credentials import LoginClient
from monitor.text.jsonvalues import dig

#: Where clients' files keep each key: Claude Code and Gemini CLI, Cursor, opencode, Codex and Zed.
_IN_FILES = {
    "client_id": (("oauth", "clientId"), ("auth", "CLIENT_ID"), ("oauth", "client_id")),
    "client_secret": (
        ("oauth", "clientSecret"),
        ("auth", "CLIENT_SECRET"),
        ("oauth", "client_secret"),
    ),
    "callback_port": (("oauth", "callbackPort"),),
    "scopes": (("oauth", "scopes"), ("auth", "scopes"), ("oauth", "scope"), ("scopes",)),
}
_LAST_PORT = 65535
_LOOPBACK_URI = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\]):(?P<port>\d{1,5})(/[\w./-]*)?")


def login_readers(folder: Path) -> dict[str, Reader]:
    return {
        "client_id": partial(values.secret, folder),
        "client_secret": partial(values.secret, folder),
        "callback_port": values.whole_number(1, _LAST_PORT),
        "scopes": _scopes,
    }


def take_client(fields: dict[str, Any], redirect_uri: str | None = None) -> LoginClient:
    """Removes what `login_readers` has read from `fields`."""
    client_id, port = fields.pop("client_id", None), fields.pop("callback_port", 0)
    if not redirect_uri and (client_id or port):
        redirect_uri = f"http://localhost:{port}/callback"  # As Claude Code's. 0 is any port.
    secret, scopes = fields.pop("client_secret", None), fields.pop("scopes", ())
    return LoginClient(client_id, secret, redirect_uri, scopes)


def client_in_file(entry: dict[str, Any]) -> LoginClient:
    """A value that cannot be used is left out, since the server may well be listed without it."""
    fields: dict[str, Any] = {}
    for key, read in login_readers(Path()).items():
        given = next(filter(None, (dig(entry, *path) for path in _IN_FILES[key])), None)
        if given is not None:
            with suppress(OperatorError):
                # As text, so that the file cannot name a secret of ours with { "file": … }.
                fields[key] = read(given if key == "scopes" else values.scalar(given))
    uri = _LOOPBACK_URI.fullmatch(str(dig(entry, "oauth", "redirectUri")))
    return take_client(fields, uri[0] if uri and int(uri["port"]) <= _LAST_PORT else None)


def _scopes(value: object) -> tuple[str, ...]:
    return tuple(" ".join(values.several(values.string)(value)).split())
