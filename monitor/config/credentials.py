"""The site keys that sign in: `headers`, `oauth` and `client_cert`."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from monitor.config import values
from monitor.config.entry import Entry, Reader
from monitor.errors import OperatorError
from monitor.model.credentials import ClientCertificate, OAuthClient
from monitor.model.site import Site
from monitor.profiles import PROFILES
from monitor.secrets.secret import Secret

KEYS = ("headers", "oauth", "client_cert")


def credential_readers(folder: Path) -> dict[str, Reader]:
    """`read_tables` then reads the insides of `oauth` and `client_cert`."""
    return {
        "headers": lambda value: (
            () if value is False else values.headers(folder, value, host_ok=True)
        ),
        "oauth": values.or_off(values.table),
        "client_cert": values.or_off(_client_cert_table),
    }


def oauth_readers(folder: Path) -> dict[str, Reader]:
    return {
        "token_url": _token_url,
        "client_id": partial(_client_id, folder),
        "client_secret": partial(values.secret, folder),
        "scope": lambda value: " ".join(values.several(values.string)(value)).strip(),
        "audience": values.text,
        "resource": lambda value: values.or_off(values.text)(value) or "",
    }


def client_cert_readers(folder: Path) -> dict[str, Reader]:
    return dict.fromkeys(("cert", "key"), partial(values.path, folder))


def read_tables(entry: Entry, fields: dict[str, Any]) -> None:
    """Replace the tables `oauth` and `client_cert` in `fields` with what they say."""
    folder = entry.place.document.folder
    if fields.get("oauth") is not None:
        fields["oauth"] = _oauth(entry.inner("oauth", fields["oauth"]), folder)
        if any(map(_is_authorization, fields.get("headers", ()))):
            entry.report("oauth", "sets Authorization, and so does headers; remove one")
    if fields.get("client_cert") is not None:
        inner = entry.inner("client_cert", fields["client_cert"])
        found = inner.read(client_cert_readers(folder))
        inner.require("cert", '"client.pem"')
        fields["client_cert"] = ClientCertificate(**found) if "cert" in found else None


def inherit(own: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A site's fields over the default credentials. Its own token outranks an inherited header."""
    if own.get("oauth") and "headers" in defaults:
        headers = tuple(each for each in defaults["headers"] if not _is_authorization(each))
        defaults = defaults | {"headers": headers}
    return defaults | own


def signs_in(site: Site) -> bool:
    """Whether any of the site's profiles sends its credentials."""
    return any(PROFILES[name].signs_in for name in site.profiles)


def unused_note(entry: Entry, site: Site) -> str | None:
    """What to tell someone whose keys no profile of the site uses."""
    keys = [key for key in (*KEYS, "timeout") if entry.data.get(key)]
    if not keys or signs_in(site):
        return None
    users = ", ".join(name for name, profile in PROFILES.items() if profile.signs_in)
    return f"{entry.place}: no profile here uses {', '.join(keys)}; only these do: {users}"


def _oauth(entry: Entry, folder: Path) -> OAuthClient | None:
    required = {
        "token_url": '"https://id.example/token"',
        "client_id": '"monitor"',
        "client_secret": '{ env = "CLIENT_SECRET" }',
    }
    found = entry.read(oauth_readers(folder))
    for key, example in required.items():
        entry.require(key, example)
    return OAuthClient(**found) if found.keys() >= required.keys() else None


def _is_authorization(header: tuple[str, Secret]) -> bool:
    return header[0].lower() == "authorization"


def _client_cert_table(value: object) -> dict[str, Any]:
    """A path alone names a file that holds the key too."""
    return {"cert": value} if isinstance(value, str) else values.table(value)


def _client_id(folder: Path, value: object) -> str | Secret:
    return values.secret(folder, value) if isinstance(value, dict) else values.text(value)


def _token_url(value: object) -> str:
    url = values.text(value)
    if re.match(r"[^/]*//[^/?#]*@", url):
        raise OperatorError("holds a user name; move it to client_id and client_secret")
    if not values.is_url(url, ("http", "https")):
        raise OperatorError('is not a URL; write it in full, like "https://id.example/token"')
    return url
