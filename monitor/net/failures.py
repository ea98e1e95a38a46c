"""The operating system's errors, in words, and whose fault they are."""

import errno
import ssl

from monitor.model.observation import Cause
from monitor.net.certificates import issuer_out_of_date
from monitor.net.exchange import Failure, LocalFault, no_response

_OUT_OF_FILES = "out of file descriptors; raise the limit (ulimit -n) or lower concurrency"
_OUT_OF_MEMORY = "out of memory for sockets; lower concurrency"
_OURS = {
    errno.EMFILE: _OUT_OF_FILES,
    errno.ENFILE: _OUT_OF_FILES,
    errno.ENOBUFS: _OUT_OF_MEMORY,
    errno.ENOMEM: _OUT_OF_MEMORY,
}

_RENEW = "Renew the certificate."
_TRUST = "Serve the whole certificate chain or, for a private CA, set ca_file."
_UNTRUSTED = ("is not signed by a trusted authority", _TRUST)
_MISNAMED = ("is for another name", "Serve a certificate that names this host.")
# By OpenSSL's X509_V_ERR codes.
_NOT_YET_VALID, _EXPIRED = 9, 10
_CERTIFICATE_PROBLEMS = {
    _NOT_YET_VALID: ("is not valid yet", "Check the certificate's dates and this machine's clock."),
    _EXPIRED: ("has expired", _RENEW),
    18: ("is self-signed", "Get a certificate from a trusted authority, or set ca_file."),
    19: _UNTRUSTED,
    20: _UNTRUSTED,
    21: _UNTRUSTED,
    62: _MISNAMED,
    64: _MISNAMED,
}

_LISTEN = "Check that the server is running and can be reached at this port."
CONNECT_TIMED_OUT = no_response(Cause.TIMEOUT, "the connection timed out", _LISTEN)
HANDSHAKE_TIMED_OUT = no_response(Cause.TIMEOUT, "the TLS handshake timed out", _LISTEN)
HTTP2_ONLY = no_response(
    Cause.REFUSED,
    "the server speaks only HTTP/2, and the monitor only HTTP/1.1",
    "Let the server accept HTTP/1.1 too, as many agents need, or check it through a gateway.",
)


def raise_if_local(error: OSError) -> None:
    if error.errno in _OURS and not isinstance(error, ssl.SSLError):
        raise LocalFault(f"the monitor is {_OURS[error.errno]}", obstacle=None) from None


def connect_failure(error: OSError) -> Failure:
    if isinstance(error, TimeoutError):
        return CONNECT_TIMED_OUT
    if isinstance(error, ConnectionError):
        return no_response(Cause.REFUSED, "the connection was refused", _LISTEN)
    return no_response(Cause.REFUSED, "the address cannot be reached", _LISTEN)


def certificate_failure(host: str, error: ssl.SSLCertVerificationError) -> Failure:
    other = (f"is not valid ({error.verify_message})", "Replace the certificate.")
    problem, fix = _CERTIFICATE_PROBLEMS.get(error.verify_code, other)
    if error.verify_code in (_NOT_YET_VALID, _EXPIRED) and (issuer := issuer_out_of_date(error)):
        fix = "Serve a current certificate chain, or update ca_file if the certificate is there."
        return no_response(Cause.TLS, f"the {issuer} in the TLS chain of {host} {problem}", fix)
    return no_response(Cause.TLS, f"the TLS certificate of {host} {problem}", fix)


def handshake_failure(host: str, error: OSError) -> Failure:
    reason = (getattr(error, "reason", None) or "connection closed").lower().replace("_", " ")
    # Python has no name for this alert in some releases, but OpenSSL's words are in the message.
    if "no application protocol" in f"{reason} {error}":
        return HTTP2_ONLY
    if reason.endswith(("handshake failure", "insufficient security", "key too small")):
        fix = "Check that the server answers to this name, and offers a current cipher and key."
    else:
        fix = "Check that this port speaks TLS 1.2 or later; if it speaks plain HTTP, use http://."
    return no_response(Cause.TLS, f"the TLS handshake with {host} failed ({reason})", fix)


def client_certificate_failure(host: str, *, sent: bool) -> Failure:
    if sent:
        detail = f"{host} closed the connection after it was sent our client certificate"
        fix = "Check that client_cert is current, and from an authority that the server trusts."
    else:
        detail = f"{host} asks for a client certificate, and closed the connection without one"
        fix = "Give the site a client_cert. Only the profiles that sign in send one."
    return no_response(Cause.TLS, detail, fix)
