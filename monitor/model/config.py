"""A whole configuration, read and checked."""

from pathlib import Path
from typing import Any, NamedTuple

from monitor.model.frozen import Frozen
from monitor.model.profile import SiteFile
from monitor.model.silence import Maintenance
from monitor.model.site import Site, Source, Target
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
    #: Raised by a release that finds more entries in the same files, which nobody has added.
    revision: int = 1


class Listed(NamedTuple):
    """One entry of a `SiteFile`. It has a target, a problem, or a note: why it is left out."""

    name: str
    target: Target | None = None
    problem: str = ""
    note: str = ""
    source: Source | None = None
    #: Of its URL, if it has one. Equal only where it is certain, whatever the variables hold.
    origin: str = ""


class FileTable(Frozen, frozen=True):
    """A table such as `[[mcp_servers]]`, with all that is needed to read its file again."""

    path: Path
    file: SiteFile
    #: What its sites have in common.
    template: Site
    skip: tuple[str, ...]
    #: The keys that the profile reads itself.
    options: dict[str, Any]
    #: Its entries, as they were last read.
    listed: tuple[Listed, ...] = ()
    #: The absolute paths that they were read from: `path`, and any files that it names.
    files: tuple[str, ...] = ()
    #: Those that its credentials were aimed at, when the operator last had the config read.
    origins: frozenset[str] | None = None
    left_out: tuple[str, ...] = ()


class Config(Frozen, frozen=True):
    path: Path
    settings: Settings
    #: By `Site.key`, in the order written.
    sites: dict[str, Site] = {}
    webhooks: tuple[Webhook, ...] = ()
    maintenance: tuple[Maintenance, ...] = ()
    sources: Sources = Sources()
    file_tables: tuple[FileTable, ...] = ()

    @property
    def left_out(self) -> tuple[str, ...]:
        """A sentence for each entry of another program's file that is not watched, and why."""
        return tuple(each for table in self.file_tables for each in table.left_out)
