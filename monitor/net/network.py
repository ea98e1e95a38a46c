"""What all of a process's requests share."""

from collections.abc import Iterable
from urllib.parse import quote

from monitor.model.product import NAME, VERSION
from monitor.model.secret import Secret
from monitor.model.site import Site
from monitor.net.dial import Dialer, system_dialer
from monitor.net.dns import Names, Resolver, system_resolver
from monitor.net.exchange import FetchError
from monitor.net.guard import Guard
from monitor.net.route import Route
from monitor.net.session import Session
from monitor.net.slots import Hosts
from monitor.net.tls import Trust
from monitor.net.urls import Origin, parse_url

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
    ) -> None:
        self._names = Names(resolver)
        self._dialer = dialer
        self._trust = Trust()
        self._hosts = Hosts()
        self.configure(contact, exclude)

    def configure(self, contact: str | None, exclude: Iterable[str]) -> None:
        """Take a reloaded config, for the sessions that start from now on."""
        comment = f" (+{quote(contact, safe=_PLAIN, errors='replace')})" if contact else ""
        self.user_agent = f"{NAME}/{VERSION}{comment}"
        self._exclude = frozenset(domain.lower().strip(".") for domain in exclude)

    def session(self, site: Site) -> Session:
        """For one check of a site, which is not trusted with where it sends us."""
        home = _home(site)
        guard = Guard(home.host if home else "", site.allow_networks, self._exclude)
        route = Route(
            self._names, self._dialer, self._trust, ca_file=site.ca_file, guard=guard, home=home
        )
        return Session(route, self.user_agent, self._hosts, site.proxy)

    def trusted(self, ca_file: str | None = None, proxy: Secret | None = None) -> Session:
        """For the operator's own URLs, which may be anywhere."""
        route = Route(self._names, self._dialer, self._trust, ca_file=ca_file)
        return Session(route, self.user_agent, proxy=proxy)


def _home(site: Site) -> Origin | None:
    try:
        return parse_url(site.url).origin if site.url else None
    except FetchError:
        return None  # Each request to it will say what is wrong.
