"""How the monitor signs in to a site. These hold references to secrets, so are never stored."""

from monitor.model.frozen import Frozen
from monitor.model.secret import Secret


class OAuthClient(Frozen, frozen=True):
    """For OAuth 2.0's client credentials grant."""

    token_url: str
    client_id: str
    client_secret: Secret
    scope: str = ""


class ClientCertificate(Frozen, frozen=True):
    """Paths of PEM files. Without `key`, the private key is in the certificate's file."""

    cert: str
    key: str | None = None


class Credentials(Frozen, frozen=True):
    headers: tuple[tuple[str, Secret], ...] = ()
    oauth: OAuthClient | None = None
    client_cert: ClientCertificate | None = None
