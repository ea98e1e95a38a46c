"""A whole configuration, read and checked."""

from pathlib import Path

from monitor.model.frozen import Frozen
from monitor.model.silence import Maintenance
from monitor.model.site import Site
from monitor.model.webhook import Webhook
from monitor.secrets.secret import Secret


class Settings(Frozen, frozen=True):
    """The `[monitor]` table."""

    database: Path
    listen: tuple[str, int] = ("127.0.0.1", 19366)
    #: None leaves it to the daemon; see `fixed_concurrency` for the rest.
    concurrency: int | None = None
    keep: float | None = None
    contact: str | None = None
    #: Domains, in ASCII and lower case, that are never requested. Each covers its subdomains.
    exclude: frozenset[str] = frozenset()
    #: For canaries and the heartbeat, and the default for sites.
    ca_file: str | None = None
    proxy: Secret | None = None
    canaries: tuple[Secret, ...] = ()
    heartbeat: Secret | None = None
    heartbeat_interval: float = 60.0
    #: With no final slash.
    public_url: str | None = None
    token: Secret | None = None
    public: bool = False
    #: Past this many sites, `/metrics` keeps per-site series only for sites in trouble.
    metrics_sites: int = 10_000
    #: The URL of Valkey or Redis. With it, site checks run on workers.
    broker: Secret | None = None

    @property
    def fixed_concurrency(self) -> int:
        """For commands and workers, which fill all their slots at once."""
        return self.concurrency or 100


class Sources(Frozen, frozen=True):
    """What a config was read from, and by which version."""

    config: str = ""
    version: str = ""
    #: The digest of each, by its absolute path.
    files: dict[str, str] = {}
    #: Each pattern of an `include`, between its folder and the names that it matched.
    patterns: list[tuple[str, str, list[str]]] = []


class Config(Frozen, frozen=True):
    path: Path
    settings: Settings
    #: By `Site.key`, in the order written.
    sites: dict[str, Site] = {}
    webhooks: tuple[Webhook, ...] = ()
    maintenance: tuple[Maintenance, ...] = ()
    sources: Sources = Sources()
    #: A sentence for each entry of another program's file that is not watched, with the reason.
    left_out: tuple[str, ...] = ()
