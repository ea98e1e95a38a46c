"""Whom we trust, and how long a certificate lasts."""

import ssl
from functools import lru_cache
from pathlib import Path
from typing import Any

from monitor.model.observation import Lifetime
from monitor.net.exchange import LocalFault

_seconds = lru_cache(maxsize=1024)(ssl.cert_time_to_seconds)


class Trust:
    """TLS contexts, built at first use because each reads some hundred certificates."""

    def __init__(self) -> None:
        self._contexts: dict[str | None, tuple[int, ssl.SSLContext]] = {}

    def context(self, ca_file: str | None) -> ssl.SSLContext:
        """The system's authorities, certifi's, and those in `ca_file` as it is now."""
        try:
            version = Path(ca_file).stat().st_mtime_ns if ca_file else 0
            built = self._contexts.get(ca_file)
            if built is None or built[0] != version:
                built = self._contexts[ca_file] = (version, _build(ca_file))
        except (ssl.SSLError, UnicodeError):
            raise LocalFault(f"ca_file {ca_file} holds no certificate; save it as PEM") from None
        except OSError as error:
            what = f"ca_file {ca_file}" if ca_file else "the trusted certificates"
            raise LocalFault(
                f"cannot read {what} ({error.strerror}); check the path and permissions"
            ) from None
        return built[1]


def _build(ca_file: str | None) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    # So that ca_file may hold an intermediate authority, as it may for curl.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if ca_file:
        context.load_verify_locations(ca_file)
    context.set_default_verify_paths()
    context.load_verify_locations(certifi.where())
    return context


def lifetime(host: str, certificate: dict[str, Any]) -> Lifetime:
    starts, ends = _seconds(certificate["notBefore"]), _seconds(certificate["notAfter"])
    return Lifetime("certificate", host, float(starts), float(ends))
