"""What the operator asked us to watch."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, NamedTuple, TypeVar

from monitor.model.change import ConfigUse
from monitor.model.credentials import ClientCertificate, Credentials, LoginClient, OAuthClient
from monitor.model.frozen import Frozen
from monitor.model.status import WatchState
from monitor.secrets.digests import slow_digest
from monitor.secrets.secret import Secret
from monitor.text.times import DAY, HOUR

SITES = "sites"
PROGRAMS = "programs"
#: Checks of programs in flight, working or silent. It bounds memory and open files.
PROGRAMS_AT_ONCE = 64
#: The default for a watchlist, which names other people's domains. A `[[site]]` has `all`.
WATCHLIST_PROFILES = ("surface", "probe")
#: A site whose URL ends in one of these is one document.
DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")


class Scope(IntEnum):
    """What a site's URL names, from the widest to the narrowest."""

    ORIGIN = 0
    PATH = 1
    DOCUMENT = 2

    @classmethod
    def of(cls, url: str) -> "Scope":
        if url.count("/") <= len("//"):
            return cls.ORIGIN
        return cls.DOCUMENT if url.lower().endswith(DOCUMENT_SUFFIXES) else cls.PATH


class SecretUse(NamedTuple):
    #: Where it stands in the config: `ax: env: TOKEN`.
    key: str
    secret: Secret
    #: What the value is used as, which decides what it may hold.
    form: Literal["header", "variable"]


class Target(Frozen, frozen=True):
    """What a profile has read from its table in the config. Each such profile has a subclass."""

    @property
    def runs_programs(self) -> bool:
        """Such checks have slots of their own, and never go to a worker."""
        return False

    @property
    def has_credentials(self) -> bool:
        """Whether it may send any of its own. A watchlist cannot inherit such a target."""
        return False

    def credentials_url(self) -> str | None:
        """For a site with no `url`: the URL whose origin is sent the site's credentials."""
        return None

    def login_url(self) -> str | None:
        """`credentials_url`, if `login` can sign in there. Raises SecretError."""
        return None

    def header_names(self) -> list[str]:
        """Of the headers that it sends to `credentials_url`, beside the site's."""
        return []

    def login_client(self) -> LoginClient:
        """Raises SecretError."""
        return LoginClient()

    def secrets(self) -> Iterable[SecretUse]:
        """Tried at start, so that none fails for the first time during an incident."""
        return ()

    def secret_values(self) -> list[str]:
        """What is masked in all that a check saw, beside the site's credentials."""
        return []

    def possible_secrets(self) -> list[str]:
        """What is masked in the text of an error as well, though it may be an ordinary word."""
        return []

    def shown(self) -> "Target":
        """A copy to show, without the words of commands and parts of URLs that may be secrets."""
        return self

    def fingerprint(self) -> object:
        """All that decides what a check sees, which the daemon and a worker must agree on.

        A secret counts only as set. Override this to leave out paths, which differ by machine.
        """
        return self

    def reproduce(self, site: "Site", key: str) -> str:
        """A shell line that shows one finding, or with no `key` all. Empty if it knows none."""
        return ""

    def config_use(self, site: "Site") -> ConfigUse | None:
        """For a target whose `reproduce` runs `check` with the config."""
        return None

    def masked(self, text: str) -> str:
        """A text without the parts that the operator has said may change."""
        return text

    def covers(self, kind: str, id_: str) -> bool:
        """False for a finding that the operator no longer asks for, so that it is not missed."""
        return True


T = TypeVar("T", bound=Target)


class Source(Frozen, frozen=True):
    """What an entry of another program's file runs or connects to."""

    #: All of it that may be shown: the program's name, or the origin.
    label: str
    #: As written, with no variable filled in, so that it is the same on every machine.
    written: Secret
    #: Equal for the same entry in two files, however each spells it.
    identity: Secret | None = None


class Site(Frozen, frozen=True):
    name: str
    #: The origin, in lower case and with no default port, and any path. In ASCII, with no final
    #: slash. It may be shown: a step of the path that looks like a key is masked.
    url: str | None = None
    labels: dict[str, str] = {}
    profiles: tuple[str, ...] = WATCHLIST_PROFILES
    #: Those of `profiles` that came only through `all`, and so are not expected to be offered.
    optional: tuple[str, ...] = ()
    interval: float = HOUR
    retry: float = 30.0
    confirm: int = 2
    expires_after: float = DAY
    warn_before: float = 7 * DAY
    accept_after: float | None = None
    #: Patterns over `kind:id`; see `monitor.text.patterns`.
    require: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: By type of change: the patterns for which it moves the baseline, and alerts nobody.
    tolerate: dict[str, tuple[str, ...]] = {}
    #: Networks in CIDR form that the address guard lets through.
    allow_networks: tuple[str, ...] = ()
    allow_writes: bool = False
    ca_file: str | None = None
    proxy: Secret | None = None
    #: These four serve only the profiles that sign in. With no `timeout`, each has its own.
    timeout: float | None = None
    headers: tuple[tuple[str, Secret], ...] = ()
    oauth: OAuthClient | None = None
    client_cert: ClientCertificate | None = None
    #: The workers that can reach it, when checks run on workers.
    queue: str | None = None
    #: A row of a watchlist, which is often someone else's domain that publishes nothing.
    from_watchlist: bool = False
    #: For an entry of another program's file, such as `.mcp.json`: that file's absolute path.
    listed_in: str | None = None
    source: Source | None = None
    #: By profile: what each has read from its own table.
    targets: dict[str, Target] = {}
    #: The whole URL, if `url` masks some of it.
    secret_url: Secret | None = None

    @property
    def key(self) -> str:
        """What its history belongs to: the URL, or without one the name."""
        return self.url or f"name:{self.name}"

    @property
    def origin(self) -> str:
        return "/".join((self.url or "").split("/")[:3])

    @property
    def request_url(self) -> str:
        """`url` with nothing masked. Empty if there is none."""
        return self.secret_url.reveal() if self.secret_url else self.url or ""

    @property
    def scope(self) -> Scope:
        return Scope.of(self.url or "")

    @property
    def base_url(self) -> str:
        """What a path such as `/llms.txt` is added to. For a document, that is its folder."""
        url = self.request_url
        return url.rpartition("/")[0] if self.scope is Scope.DOCUMENT else url

    def source_digest(self) -> str:
        """Slow the first time. Empty for a site with no `source`."""
        return slow_digest(self.source.written, self.name) if self.source else ""

    @property
    def credentials(self) -> Credentials | None:
        given = self.headers, self.oauth, self.client_cert
        return Credentials(*given) if any(given) else None

    def target(self, of_type: type[T]) -> T:
        """A profile's target, or one with all defaults if the site has no table for it."""
        return next((t for t in self.targets.values() if isinstance(t, of_type)), None) or of_type()

    def never_offered(self, profile: str, state: WatchState) -> bool:
        """Whether a watch in this state is one that `all` added, and that has found nothing."""
        return state is WatchState.ABSENT and profile in self.optional

    def pool(self, profile: str) -> str:
        """Which checks a watch shares its slots with, so that one slow kind holds up no other."""
        if profile in self.targets and self.targets[profile].runs_programs:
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
