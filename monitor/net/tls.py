"""The TLS settings: trusted authorities, ciphers and protocols."""

import ssl
from pathlib import Path

from monitor.model.credentials import ClientCertificate
from monitor.net.certificates import ChainKeepingSSLObject
from monitor.net.exchange import LocalFault

_Files = tuple[str | None, ClientCertificate | None]

#: A TLS record's content type, and the type of handshake message in it.
_CERTIFICATE_REQUEST = (22, 13)


class TlsContexts:
    """TLS contexts, built at first use because each reads some hundred certificates."""

    def __init__(self) -> None:
        self._contexts: dict[_Files, tuple[list[int], ssl.SSLContext]] = {}

    def context(
        self, ca_file: str | None, client_cert: ClientCertificate | None = None
    ) -> ssl.SSLContext:
        """Trusts the system's authorities, certifi's and those in `ca_file`. Raises LocalFault.

        A file that has changed is read again.
        """
        files = [("ca_file", ca_file)]
        if client_cert:
            files += [("client_cert", client_cert.cert), ("client_cert", client_cert.key)]
        versions = [_modified(key, path) for key, path in files if path]
        built = self._contexts.get((ca_file, client_cert))
        if built is None or built[0] != versions:
            context = _trusting(ca_file)
            if client_cert:
                _load_client_cert(context, client_cert)
            built = self._contexts[ca_file, client_cert] = (versions, context)
        return built[1]


def _modified(key: str, path: str) -> int:
    try:
        return Path(path).stat().st_mtime_ns
    except OSError as error:
        raise _unreadable(f"{key} {path}", error) from None


def _unreadable(what: str, error: OSError) -> LocalFault:
    return LocalFault(f"cannot read {what} ({error.strerror}); check the path and permissions")


def _load_client_cert(context: ssl.SSLContext, files: ClientCertificate) -> None:
    def refuse_to_prompt() -> str:
        raise LocalFault("the key of client_cert is encrypted; save it without a passphrase")

    context.post_handshake_auth = True  # For a server that asks only on some paths.
    try:
        context.load_cert_chain(files.cert, files.key, password=refuse_to_prompt)
    except ssl.SSLError:
        raise LocalFault(
            f"client_cert {files.cert} cannot be used; give a certificate and its own key, as PEM"
        ) from None
    except OSError as error:
        raise _unreadable(f"client_cert {files.cert} or its key", error) from None


def _trusting(ca_file: str | None) -> ssl.SSLContext:
    import certifi

    context = _client_context(["http/1.1"])
    context.sslobject_class = ChainKeepingSSLObject
    # So that ca_file may hold an intermediate authority, as it may for curl.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
        context.set_default_verify_paths()
        context.load_verify_locations(certifi.where())
    except (ssl.SSLError, UnicodeError):
        raise LocalFault(f"ca_file {ca_file} holds no certificate; save it as PEM") from None
    except OSError as error:
        what = f"ca_file {ca_file}" if ca_file else "the trusted certificates"
        raise _unreadable(what, error) from None
    return context


class HandshakeTrial:
    """A second handshake with a server that hung up on us, to learn what it wanted.

    It verifies nothing, so no request may be sent on its connection.
    """

    def __init__(self) -> None:
        self.asked_for_certificate = False
        self.context = _client_context(["http/1.1", "h2"])
        self.context.check_hostname = False
        self.context.verify_mode = ssl.CERT_NONE
        # Python has no public way to see this message. Without this hook, only the hint is lost.
        self.context._msg_callback = self._on_message  # type: ignore[attr-defined]

    def _on_message(
        self, _connection: object, _direction: str, _version: int, content: int, kind: int, _: bytes
    ) -> None:
        if (content, kind) == _CERTIFICATE_REQUEST:
            self.asked_for_certificate = True


def _client_context(protocols: list[str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(protocols)
    # Python's own list is shorter than OpenSSL's, which is the one that curl offers.
    context.set_ciphers("DEFAULT")
    return context
