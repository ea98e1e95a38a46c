"""Opening a connection: DNS, the address guard, TCP, the proxy's tunnel and the TLS handshake."""

import asyncio
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from monitor.model.credentials import ClientCertificate
from monitor.model.observation import Cause, Lifetime
from monitor.net.certificates import lifetimes
from monitor.net.connection import Connection
from monitor.net.dial import Dialer, dial
from monitor.net.dns import DnsCache
from monitor.net.exchange import Failure, FetchError
from monitor.net.failures import (
    CONNECT_TIMED_OUT,
    HANDSHAKE_TIMED_OUT,
    HTTP2_ONLY,
    certificate_failure,
    client_certificate_failure,
    handshake_failure,
)
from monitor.net.guard import Guard
from monitor.net.proxy import Proxy, at_proxy
from monitor.net.tls import HandshakeTrial, TlsContexts
from monitor.net.urls import Origin

#: Behind a proxy this machine may have no DNS at all, so an answer is not waited for.
_ADVISORY_DNS_SECONDS = 1.0
_TRIAL_SECONDS = 2.0


class _HandshakeError(FetchError):
    """The server ended the handshake, for a reason that it may not have given."""


@dataclass(eq=False, repr=False)
class Connector:
    """Opens one session's connections. Its methods raise FetchError or LocalFault."""

    dns: DnsCache
    dialer: Dialer
    tls: TlsContexts
    ca_file: str | None
    guard: Guard | None = None
    #: None if the session has no site.
    site_origin: Origin | None = None
    client_certs: Mapping[Origin, ClientCertificate] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.proxy: Proxy | None = None
        self.address: str | None = None
        #: By id, every certificate that a connection so far has depended on.
        self.certificates: dict[str, Lifetime] = {}
        self._site_addresses: Sequence[str] | Failure | None = None
        self._answered = ""

    def drop_guard(self) -> None:
        self.guard = self._site_addresses = None

    async def resolve_site(self, timeout: float) -> None:
        """Look the site up once for the whole check. A failure is kept for its requests."""
        if self.site_origin:
            try:
                self._site_addresses = await self._addresses(self.site_origin.host, timeout)
                self.address = min(self._site_addresses, default=None)
            except FetchError as error:
                self._site_addresses = error.failure

    async def connect(self, origin: Origin, deadline: float) -> Connection:
        connection = await self._open(origin, deadline)
        if origin.scheme == "http":
            return connection
        try:
            tls = await self._secure(
                connection, origin.host, deadline, self.client_certs.get(origin)
            )
        except _HandshakeError as error:
            explained = await self.explain_hang_up(origin, deadline, maybe_http2=False)
            raise FetchError(explained or error.failure) from None
        for certificate in lifetimes(origin, tls):
            # Of the certificates of several servers for one name, keep the one that ends first.
            known = self.certificates.get(certificate.id)
            if known is None or certificate.ends < known.ends:
                self.certificates[certificate.id] = certificate
        return connection

    async def explain_hang_up(
        self, origin: Origin, deadline: float, *, maybe_http2: bool
    ) -> Failure | None:
        """Why a TLS server closed a new connection, if a second handshake can show that.

        `maybe_http2` says that its handshake succeeded without agreeing on HTTP/1.1.
        """
        trial, protocol = HandshakeTrial(), None
        with suppress(FetchError, OSError):  # OSError includes the timeout.
            async with asyncio.timeout(min(deadline - time.monotonic(), _TRIAL_SECONDS)):
                with closing(await self._open(origin, deadline)) as connection:
                    tls = await connection.start_tls(trial.context, origin.host.rstrip("."))
                    protocol = tls.selected_alpn_protocol()
        if trial.asked_for_certificate:
            return client_certificate_failure(origin.host, sent=origin in self.client_certs)
        return HTTP2_ONLY if maybe_http2 and protocol == "h2" else None

    async def _open(self, origin: Origin, deadline: float) -> Connection:
        """A connection that reaches the origin, before any TLS with it."""
        addresses = await self._addresses(origin.host, deadline - time.monotonic())
        if self.proxy is None:
            connection, address = await self._dial(addresses, origin.port, deadline)
            if self.site_origin is None or origin.host == self.site_origin.host:
                self.address = address
            return connection
        connection = await self._connect_to_proxy(self.proxy, deadline)
        if origin.scheme == "https":
            try:
                await self.proxy.tunnel(connection, origin, deadline)
            except BaseException:
                connection.close()
                raise
        return connection

    async def _addresses(self, host: str, timeout: float) -> Sequence[str]:
        """What may be dialled for a host; behind a proxy, nothing."""
        if self.site_origin and host == self.site_origin.host and self._site_addresses is not None:
            if isinstance(self._site_addresses, Failure):
                raise FetchError(self._site_addresses)
            return self._site_addresses
        if self.guard is None:
            return await self.dns.addresses(host, timeout)
        self.guard.admit_host(host)
        if self.proxy is None:
            return self.guard.admit_addresses(host, await self.dns.addresses(host, timeout))
        try:
            found = await self.dns.addresses(host, min(timeout, _ADVISORY_DNS_SECONDS))
            self.guard.admit_addresses(host, found)
        except FetchError as error:
            if error.failure.cause is not Cause.DNS:
                raise
        return ()

    async def _connect_to_proxy(self, proxy: Proxy, deadline: float) -> Connection:
        scheme, host, port = proxy.origin
        try:
            addresses = await self.dns.addresses(host, deadline - time.monotonic())
            connection, _ = await self._dial(addresses, port, deadline)
            if scheme == "https":
                await self._secure(connection, host, deadline)
        except FetchError as error:
            raise FetchError(at_proxy(error.failure)) from None
        return connection

    async def _dial(
        self, addresses: Sequence[str], port: int, deadline: float
    ) -> tuple[Connection, str]:
        # The address that answered goes first, so that a dead one costs a check only one wait.
        if self._answered in addresses and len(addresses) > 1:
            addresses = sorted(addresses, key=lambda address: address != self._answered)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                connection, self._answered = await dial(self.dialer, addresses, port)
        except TimeoutError:
            raise FetchError(CONNECT_TIMED_OUT) from None
        return connection, self._answered

    async def _secure(
        self,
        connection: Connection,
        host: str,
        deadline: float,
        client_cert: ClientCertificate | None = None,
    ) -> ssl.SSLObject:
        try:
            context = self.tls.context(self.ca_file, client_cert)
            async with asyncio.timeout(deadline - time.monotonic()):
                return await connection.start_tls(context, host.rstrip("."))
        except BaseException as error:
            connection.close()
            if isinstance(error, TimeoutError):
                raise FetchError(HANDSHAKE_TIMED_OUT) from None
            if isinstance(error, ssl.SSLCertVerificationError):
                raise FetchError(certificate_failure(host, error)) from None
            if isinstance(error, OSError):
                raise _HandshakeError(handshake_failure(host, error)) from None
            raise
