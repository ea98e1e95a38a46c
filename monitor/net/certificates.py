"""The names and dates of the certificates in a server's chain."""

import ssl
import sys
import time
from codecs import BOM_UTF8
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from monitor.model.observation import Lifetime
from monitor.net.exchange import LocalFault
from monitor.net.urls import Origin
from monitor.text.strings import clip, printable
from monitor.text.times import to_second


class _Certificate:
    """Names are read only when asked for: the server's own are not, and cost the most."""

    def __init__(self, der: bytes) -> None:
        # Not `cryptography`, which is three times the size and objects to some trusted roots.
        from asn1crypto.x509 import Certificate

        self._fields = Certificate.load(der)["tbs_certificate"]
        self.starts, self.ends = (t.timestamp() for t in self._fields["validity"].native.values())

    @cached_property
    def subject(self) -> str:
        return _short(self._fields["subject"])

    @property
    def issuer(self) -> str:
        return _short(self._fields["issuer"])

    @cached_property
    def role(self) -> str:
        is_root = self._fields["subject"].dump() == self._fields["issuer"].dump()
        return "root" if is_root else "intermediate"


#: Most sites share a few issuers.
_read = lru_cache(maxsize=256)(_Certificate)


class ChainKeepingSSLObject(ssl.SSLObject):
    """Attaches the server's chain to a verification error, which does not say which link failed."""

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            error.chain = _chain(self, "get_unverified_chain")  # type: ignore[attr-defined]
            raise


def lifetimes(origin: Origin, tls: ssl.SSLObject) -> list[Lifetime]:
    """One for each certificate of the verified chain. The server's own has its host as its id."""
    found = []
    for depth, each in enumerate(map(_read, _chain(tls, "get_verified_chain"))):
        name = f"{origin.host} ({each.role} {each.subject})" if depth else origin.host
        found.append(Lifetime("certificate", name, each.starts, each.ends, origin.endpoint))
    return found


def client_lifetime(path: str) -> Lifetime:
    """Of the monitor's own certificate. Raises LocalFault if it is unreadable or out of date."""
    from asn1crypto.pem import unarmor

    try:
        blocks = unarmor(Path(path).read_bytes().removeprefix(BOM_UTF8), multiple=True)
        own = _read(next(der for kind, _, der in blocks if kind.endswith("CERTIFICATE")))
    except (OSError, ValueError, StopIteration):
        fix = "check its path and permissions, and that it is PEM"
        raise LocalFault(f"cannot read client_cert {path}; {fix}") from None
    # The server would refuse it, which must not read as the site's outage.
    if time.time() > own.ends:
        raise LocalFault(f"client_cert {path} expired at {to_second(own.ends)}; renew it")
    if time.time() < own.starts:
        fix = "check this machine's clock, or wait"
        raise LocalFault(f"client_cert {path} is not valid before {to_second(own.starts)}; {fix}")
    return Lifetime("certificate", f"client_cert ({own.subject})", own.starts, own.ends, file=path)


def issuer_out_of_date(error: ssl.SSLCertVerificationError) -> str | None:
    """For an error about dates: the issuer's certificate to blame, unless the server's own is."""
    try:
        chain = [_read(each) for each in getattr(error, "chain", ())]
    except ValueError:  # Nobody has vouched for these.
        return None
    now = time.time()
    out_of_date = [each for each in chain if not each.starts <= now <= each.ends]
    if not chain or chain[0] in out_of_date:
        return None
    if out_of_date:
        return f'{out_of_date[0].role} certificate "{out_of_date[0].subject}"'
    # All that the server sent is in date, so it is the one that we hold for the last issuer.
    return f'trusted certificate "{chain[-1].issuer}"'


def _chain(tls: Any, method: str) -> list[bytes]:
    if sys.version_info >= (3, 13):
        return getattr(tls, method)()
    # Until then, Python has no public way to get more than the server's own certificate.
    found = getattr(tls._sslobj, method)() or ()
    return [ssl.PEM_cert_to_DER_cert(each.public_bytes()) for each in found]


def _short(name: Any) -> str:
    try:
        parts = {pair["type"]: str(pair["value"]) for rdn in name.chosen.native for pair in rdn}
    except ValueError:  # A name is only a label here, and OpenSSL takes some that are malformed.
        parts = {}
    text = parts.get("common_name") or parts.get("organizational_unit_name")
    return clip(printable(text or " ".join(parts.values())), 64) or "unnamed"
