"""How the monitor signs in to a site. These hold references to secrets, so are never stored."""

import shlex
from contextlib import suppress
from pathlib import Path

from monitor.model.frozen import Frozen
from monitor.product import NAME
from monitor.secrets.detection import secrets_in
from monitor.secrets.secret import Secret, SecretError


class OAuthClient(Frozen, frozen=True):
    """For OAuth 2.0's client credentials grant."""

    token_url: str
    client_id: str | Secret
    client_secret: Secret
    scope: str = ""
    audience: str = ""
    #: RFC 8707's. None stands for an MCP server's URL, and otherwise for none.
    resource: str | None = None


class LoginClient(Frozen, frozen=True):
    """Whom `login` signs in as. With no `client_id`, it registers a client."""

    client_id: Secret | None = None
    client_secret: Secret | None = None
    redirect_uri: str | None = None
    scopes: tuple[str, ...] = ()


class SignIn(Frozen, frozen=True):
    """Where `login` keeps a site's tokens for the server at one URL."""

    site: str
    url: Secret
    folder: Path


def login_command(site: str) -> str:
    return shlex.join([NAME, "login", site])


class ClientCertificate(Frozen, frozen=True):
    """Paths of PEM files. Without `key`, the private key is in the certificate's file."""

    cert: str
    key: str | None = None


class Credentials(Frozen, frozen=True):
    headers: tuple[tuple[str, Secret], ...] = ()
    oauth: OAuthClient | None = None
    client_cert: ClientCertificate | None = None

    def secret_values(self) -> list[str]:
        """What must not be shown. A plain setting, such as `Accept = "text/html"`, may be."""
        found = []
        given = list(self.headers)
        if self.oauth:
            given.append(("client_secret", self.oauth.client_secret))
            if isinstance(self.oauth.client_id, Secret):
                given.append(("client_id", self.oauth.client_id))
        for name, secret in given:
            with suppress(SecretError):  # What cannot be read was not sent either.
                found += secrets_in(name, secret.reveal(), indirect=secret.source != "literal")
        return found
