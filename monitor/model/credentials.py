"""How the monitor signs in to a site. These hold references to secrets, so are never stored."""

from contextlib import suppress

from monitor.model.frozen import Frozen
from monitor.secrets.detection import secrets_in
from monitor.secrets.secret import Secret, SecretError


class OAuthClient(Frozen, frozen=True):
    """For OAuth 2.0's client credentials grant."""

    token_url: str
    client_id: str | Secret
    client_secret: Secret
    scope: str = ""
    audience: str = ""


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
