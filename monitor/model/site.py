"""What the operator asked us to watch."""

from typing import Any

from monitor.model.ax import AxTarget
from monitor.model.frozen import Frozen
from monitor.model.secret import Secret
from monitor.model.times import DAY, HOUR

SITES = "sites"
PROGRAMS = "programs"


class Assertion(Frozen, frozen=True):
    """One of the operator's own assertions, with PROBE's meaning."""

    id: str
    path: str
    #: PROBE checks, as JSON values.
    expect: tuple[dict[str, Any], ...]
    describe: str = ""
    method: str = "GET"
    headers: tuple[tuple[str, Secret], ...] = ()
    body: str | None = None


class Affordance(Frozen, frozen=True):
    """One of the operator's own affordances, with PROBE's meaning."""

    id: str
    requires: tuple[str, ...]
    describe: str = ""
    via: Any = None


class Site(Frozen, frozen=True):
    name: str
    #: The origin, in ASCII and lower case, with no default port or final slash.
    url: str | None = None
    labels: dict[str, str] = {}
    profiles: tuple[str, ...] = ("surface", "probe")
    interval: float = HOUR
    retry: float = 30.0
    confirm: int = 2
    expires_after: float = DAY
    warn_before: float = 7 * DAY
    accept_after: float | None = None
    #: Patterns over `kind:id`; see `monitor.model.patterns`.
    require: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: Networks in CIDR form that the address guard lets through.
    allow_networks: tuple[str, ...] = ()
    allow_writes: bool = False
    ca_file: str | None = None
    proxy: Secret | None = None
    #: The workers that can reach it, when checks run on workers.
    queue: str | None = None
    #: A row of a watchlist, which is often someone else's domain that publishes nothing.
    from_watchlist: bool = False
    assertions: tuple[Assertion, ...] = ()
    affordances: tuple[Affordance, ...] = ()
    ax: AxTarget | None = None

    @property
    def key(self) -> str:
        """What its history belongs to: the origin, or without one the name."""
        return self.url or f"name:{self.name}"

    def pool(self, profile: str) -> str:
        """Which checks a watch shares its slots with, so that one slow kind holds up no other."""
        if profile == "ax":
            return PROGRAMS
        return f"queue:{self.queue}" if self.queue else SITES


class SiteRef(Frozen, frozen=True):
    """A site as the store remembers it, which outlasts its entry in the config."""

    key: str
    name: str
    url: str | None = None
    labels: dict[str, str] = {}

    @classmethod
    def of(cls, site: Site) -> "SiteRef":
        return cls(site.key, site.name, site.url, site.labels)
