"""Which hosts and addresses a site may lead us to."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from monitor.model.observation import Cause
from monitor.net.exchange import Failure, Fault, FetchError
from monitor.text.hosts import is_loopback

Address = IPv4Address | IPv6Address

# From IANA's special-purpose registries. `ipaddress.is_global` calls several of these public, and
# which ones depends on the Python release.
_SPECIAL_V4 = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/4",
        "240.0.0.0/4",
    )
)
_UNICAST_V6 = ip_network("2000::/3")
_SPECIAL_V6 = tuple(map(ip_network, ("2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20")))
_NAT64 = ip_network("64:ff9b::/96")

_network = lru_cache(maxsize=256)(ip_network)


@lru_cache(maxsize=1024)
def as_address(host: str) -> Address | None:
    """The address that a host spells, or None if it is a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_public(address: Address) -> bool:
    if address.version == 4:
        return not any(address in network for network in _SPECIAL_V4)
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFF_FFFF))
    return address in _UNICAST_V6 and not any(address in network for network in _SPECIAL_V6)


class Guard:
    """The rules for one site, which was written with the host `own_host`."""

    def __init__(
        self, own_host: str, allow_networks: Iterable[str], exclude: frozenset[str]
    ) -> None:
        self._own = as_address("127.0.0.1" if own_host == "localhost" else own_host)
        self._on_loopback = self._own is not None and is_loopback(str(self._own))
        self._allowed = [_network(network, strict=False) for network in allow_networks]
        self._exclude = exclude

    def permits(self, address: Address) -> bool:
        if address == self._own or any(address in network for network in self._allowed):
            return True
        if self._on_loopback and is_loopback(str(address)):
            return True
        return is_public(address)

    def admit_host(self, host: str) -> None:
        """Raises FetchError if the host, or a domain above it, is excluded."""
        domain = host.rstrip(".") if self._exclude else ""
        while domain:
            if domain in self._exclude:
                detail = f"{host} is not requested, because {domain} is in exclude"
                fix = f"To check it, take {domain} out of exclude."
                raise FetchError(Failure(Fault.FORBIDDEN, Cause.BLOCKED, detail, fix))
            domain = domain.partition(".")[2]

    def admit_addresses(self, host: str, addresses: Sequence[str]) -> list[str]:
        """Those of a host's addresses that may be dialled. Raises FetchError if none may."""
        permitted = [
            text for text in addresses if (address := as_address(text)) and self.permits(address)
        ]
        if permitted:
            return permitted
        refused = min(addresses)
        where = f"{host} is" if host == refused else f"{host} is at {refused}, which is"
        detail = f"{where} not a public address, so the address guard refused it"
        network = f"{refused}/{128 if ':' in refused else 32}"
        fix = f'If that address is yours, give the site allow_networks = ["{network}"].'
        raise FetchError(Failure(Fault.FORBIDDEN, Cause.BLOCKED, detail, fix))
