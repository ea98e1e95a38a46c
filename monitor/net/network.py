"""What all of a process's requests share."""

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from msgspec.structs import replace

from monitor import fixes
from monitor.model.budget import LIMITS, Limits
from monitor.model.credentials import ClientCertificate, Credentials, SignIn
from monitor.model.site import Site
from monitor.net.certificates import client_lifetime
from monitor.net.connector import Connector
from monitor.net.dial import Dialer, system_dialer
from monitor.net.dns import DnsCache, Resolver, system_resolver
from monitor.net.exchange import Exchange, FetchError, LocalFault
from monitor.net.guard import Guard
from monitor.net.host_limit import HostLimiter
from monitor.net.session import Session
from monitor.net.tls import TlsContexts
from monitor.net.tokens import TokenCache
from monitor.net.urls import Origin, parse_url
from monitor.product import NAME, VERSION
from monitor.secrets.secret import Secret
from monitor.text.hosts import is_loopback

if TYPE_CHECKING:
    from monitor.net.credentials import CredentialsAuth
    from monitor.net.sign_in import StoredSignIn

# What may stand in a header's comment as it is.
_PLAIN = " !\"#$%&'*+,/:;<=>?@[]^`{|}"


class Network:
    """One for each process and event loop."""

    def __init__(
        self,
        contact: str | None = None,
        exclude: Iterable[str] = frozenset(),
        resolver: Resolver = system_resolver,
        dialer: Dialer = system_dialer,
        limits: Limits = LIMITS,
    ) -> None:
        self._limits = limits
        self._dns = DnsCache(resolver)
        self._connector = partial(Connector, self._dns, dialer, TlsContexts())
        self._host_limiter = HostLimiter()
        self._tokens = TokenCache()
        self.configure(contact, exclude)

    def configure(self, contact: str | None, exclude: Iterable[str]) -> None:
        """Take a reloaded config, for the sessions that start from now on."""
        comment = f" (+{quote(contact, safe=_PLAIN, errors='replace')})" if contact else ""
        self.user_agent = f"{NAME}/{VERSION}{comment}"
        self._exclude = frozenset(domain.lower().strip(".") for domain in exclude)

    @property
    def is_crowded(self) -> bool:
        """Whether many look-ups or large downloads are under way. Neither is cheap to hold."""
        return self._dns.is_crowded or self._host_limiter.is_crowded

    def silent_addresses(self) -> set[str]:
        """Those at which some check has been kept waiting for an answer."""
        return self._host_limiter.silent_addresses()

    def session(
        self,
        site: Site,
        credentials: Credentials | None = None,
        url: str | None = None,
        sign_in: SignIn | None = None,
    ) -> Session:
        """For one check of a site, which is not trusted with where it sends us.

        `credentials` and the tokens of `sign_in` go to the origin of `url`, by default the site's.
        Raises LocalFault if the client certificate is unreadable or out of date.
        """
        site_origin = _origin(site.url)
        credentials = credentials or (Credentials() if sign_in else None)
        signed_in = _origin(url or site.url) if credentials else None
        auth, client_certs = None, {}
        if credentials and signed_in:
            if credentials.client_cert and signed_in.scheme == "https":
                client_certs[signed_in] = credentials.client_cert
            auth = self._auth(site, _with_resource(credentials, url), signed_in, client_certs)
            if sign_in:
                auth.open_sign_in = partial(self.sign_in, site, sign_in)
        guard = Guard(site_origin.host if site_origin else "", site.allow_networks, self._exclude)
        connector = self._connector(
            ca_file=site.ca_file, guard=guard, site_origin=site_origin, client_certs=client_certs
        )
        for files in client_certs.values():
            own = client_lifetime(files.cert)
            connector.certificates[own.id] = own
        return Session(
            connector, self.user_agent, self._host_limiter, site.proxy, auth, self._limits
        )

    def trusted(self, ca_file: str | None = None, proxy: Secret | None = None) -> Session:
        """For the operator's own URLs, which may be anywhere."""
        return Session(self._connector(ca_file=ca_file), self.user_agent, proxy=proxy)

    async def sign_in(self, site: Site, sign_in: SignIn) -> "StoredSignIn":
        """Raises LocalFault if the SDK is not installed."""
        try:  # The import takes a second, for which no other check should wait.
            await asyncio.to_thread(import_module, "monitor.net.sign_in")
        except ImportError:
            install = fixes.install_extra("login")
            raise LocalFault(f"signing in needs the MCP SDK; {install}") from None
        from monitor.net.sign_in import StoredSignIn

        own = _origin(sign_in.url.reveal())
        if own is None:
            raise LocalFault("the server's URL is not an http(s) one; correct it")
        guard = Guard(own.host, site.allow_networks, self._exclude)
        client_certs = {own: site.client_cert} if site.client_cert else {}

        async def fetch(url: str, **request: Any) -> Exchange:
            # The operator wrote the server's origin. The server has named every other.
            origin = _origin(url)
            connector = self._connector(
                ca_file=site.ca_file,
                guard=None if origin == own else guard,
                client_certs=client_certs,
            )
            proxy = None if origin and is_loopback(origin.host) else site.proxy
            async with Session(connector, self.user_agent, proxy=proxy) as session:
                return await session.fetch(url, **request)

        return StoredSignIn(sign_in, fetch)

    def _auth(
        self,
        site: Site,
        credentials: Credentials,
        origin: Origin,
        client_certs: Mapping[Origin, ClientCertificate],
    ) -> "CredentialsAuth":
        from monitor.net.credentials import CredentialsAuth  # httpx is slow to import

        async def fetch_token(url: str, **request: Any) -> Exchange:
            # The operator wrote `token_url`, so the address guard does not apply to it.
            connector = self._connector(ca_file=site.ca_file, client_certs=client_certs)
            async with Session(connector, self.user_agent, proxy=site.proxy) as session:
                return await session.fetch(url, as_browser=True, **request)

        return CredentialsAuth(credentials, origin, self._tokens, fetch_token)


def _with_resource(credentials: Credentials, url: str | None) -> Credentials:
    """MCP has a client name the server that a token is for. A URL's query may hold a key."""
    oauth = credentials.oauth
    if not url or oauth is None or oauth.resource is not None:
        return credentials
    server = parse_url(url)
    path = server.target.partition("?")[0]
    resource = str(server._replace(target="" if path == "/" else path))
    return replace(credentials, oauth=replace(oauth, resource=resource))


def _origin(url: str | None) -> Origin | None:
    try:
        return parse_url(url).origin if url else None
    except FetchError:
        return None  # Each request to it will say what is wrong.
