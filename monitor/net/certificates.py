"""The names and dates of the certificates in a server's chain."""

import ssl
import time
from functools import lru_cache
from typing import Any, NamedTuple

from monitor.model.observation import Lifetime
from monitor.net.exchange import LocalFault
from monitor.net.urls import Origin
from monitor.text.strings import clip, printable
from monitor.text.times import to_second

_Name = tuple[tuple[tuple[str, str], ...], ...]


class _Certificate(NamedTuple):
    subject: str
    issuer: str
    is_root: bool
    starts: float
    ends: float

    @property
    def role(self) -> str:
        return "root" if self.is_root else "intermediate"


class ChainKeepingSSLObject(ssl.SSLObject):
    """Attaches the server's chain to a verification error, which does not say which link failed."""

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            error.chain = _native(self).get_unverified_chain()  # type: ignore[attr-defined]
            raise


def lifetimes(origin: Origin, tls: ssl.SSLObject) -> list[Lifetime]:
    """One for each certificate of the verified chain. The server's own has its host as its id."""
    found = []
    for depth, each in enumerate(map(_read, _native(tls).get_verified_chain())):
        name = f"{origin.host} ({each.role} {each.subject})" if depth else origin.host
        found.append(Lifetime("certificate", name, each.starts, each.ends, origin.endpoint))
    return found


def client_lifetime(path: str) -> Lifetime:
    """Of the monitor's own certificate. Raises LocalFault if it is unreadable or out of date."""
    try:
        # Python has no public way to read a certificate from a file.
        info = ssl._ssl._test_decode_cert(path)  # type: ignore[attr-defined]
    except ssl.SSLError:
        fix = "check its path and permissions, and that it is PEM"
        raise LocalFault(f"cannot read client_cert {path}; {fix}") from None
    own = _certificate(info)
    # The server would refuse it, which must not read as the site's outage.
    if time.time() > own.ends:
        raise LocalFault(f"client_cert {path} expired at {to_second(own.ends)}; renew it")
    if time.time() < own.starts:
        fix = "check this machine's clock, or wait"
        raise LocalFault(f"client_cert {path} is not valid before {to_second(own.starts)}; {fix}")
    return Lifetime("certificate", f"client_cert ({own.subject})", own.starts, own.ends, file=path)


def issuer_out_of_date(error: ssl.SSLCertVerificationError) -> str | None:
    """For an error about dates: the issuer's certificate to blame, unless the server's own is."""
    chain = [_read(each) for each in getattr(error, "chain", None) or ()]
    now = time.time()
    out_of_date = [each for each in chain if not each.starts <= now <= each.ends]
    if not chain or chain[0] in out_of_date:
        return None
    if out_of_date:
        return f'{out_of_date[0].role} certificate "{out_of_date[0].subject}"'
    # All that the server sent is in date, so it is the one that we hold for the last issuer.
    return f'trusted certificate "{chain[-1].issuer}"'


def _native(tls: ssl.SSLObject) -> Any:
    # The public methods came with Python 3.13, and return bytes that it has no way to parse.
    return tls._sslobj  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _read(certificate: Any) -> _Certificate:
    """Cached because most sites share a few issuers."""
    return _certificate(certificate.get_info())


def _certificate(info: dict[str, Any]) -> _Certificate:
    subject, issuer = info["subject"], info["issuer"]
    starts, ends = (float(ssl.cert_time_to_seconds(info[key])) for key in ("notBefore", "notAfter"))
    return _Certificate(_short(subject), _short(issuer), subject == issuer, starts, ends)


def _short(name: _Name) -> str:
    parts = dict(pair for group in name for pair in group)
    text = (
        parts.get("commonName") or parts.get("organizationalUnitName") or " ".join(parts.values())
    )
    return clip(printable(text), 64) or "unnamed"
