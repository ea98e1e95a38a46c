"""The operating system's errors, in words, and whose fault they are."""

import errno
import ssl

from monitor.model.observation import Cause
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
_CERTIFICATE_PROBLEMS = {
    9: ("is not valid yet", "Check the certificate's dates and this machine's clock."),
    10: ("has expired", _RENEW),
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


def raise_if_local(error: OSError) -> None:
    if error.errno in _OURS and not isinstance(error, ssl.SSLError):
        raise LocalFault(f"the monitor is {_OURS[error.errno]}") from None


def connect_failure(error: OSError) -> Failure:
    if isinstance(error, TimeoutError):
        return CONNECT_TIMED_OUT
    if isinstance(error, ConnectionError):
        return no_response(Cause.REFUSED, "the connection was refused", _LISTEN)
    return no_response(Cause.REFUSED, "the address cannot be reached", _LISTEN)


def handshake_failure(host: str, error: OSError) -> Failure:
    if isinstance(error, ssl.SSLCertVerificationError):
        other = (f"is not valid ({error.verify_message})", "Replace the certificate.")
        problem, fix = _CERTIFICATE_PROBLEMS.get(error.verify_code, other)
        return no_response(Cause.TLS, f"the TLS certificate of {host} {problem}", fix)
    reason = (getattr(error, "reason", None) or "connection closed").lower().replace("_", " ")
    fix = "Check that this port speaks TLS 1.2 or later; if it speaks plain HTTP, use http://."
    return no_response(Cause.TLS, f"the TLS handshake with {host} failed ({reason})", fix)
