"""How a profile describes itself, so that the rest of the monitor needs to name none."""

from collections.abc import Callable
from enum import IntEnum

from monitor.model.frozen import Frozen
from monitor.model.site import Scope, Target
from monitor.text.patterns import matches

DECLARED = "declared by the site, not verified"


class Role(IntEnum):
    """What a kind of finding is to the people on call. Lists of changes are in this order."""

    #: Something that agents use. Commands list each one, and each has a gauge in `/metrics`.
    OFFER = 0
    #: Like an offer in alerts, but only counted while it passes.
    DETAIL = 1
    #: A request with expectations, written by whoever is tested, who can edit it until it passes.
    TEST = 2
    #: One of the standard's own checks, which is worth a look only when it changes.
    CHECK = 3


class FindingKind(Frozen, frozen=True):
    """How the findings of one kind are ranked, and what their coming and going mean."""

    name: str
    role: Role = Role.OFFER
    #: The types of change that make an incident critical.
    critical: tuple[str, ...] = ("regressed", "withdrawn")
    #: It is the site's own statement, and is always shown with `DECLARED`.
    declared: bool = False
    #: A new one, and text that is new to one, must be reviewed: they are `expanded`.
    expands: bool = False
    #: After day one, a new one that fails has `regressed`. One that fails must have `holding`
    #: terms, so that a baseline remembers what has failed since day one.
    new_must_pass: bool = False
    #: It joins the baseline only where `require` names it.
    only_if_required: bool = False
    #: When a new one fails a check, the findings that rest on that check are not lost.
    has_own_first_day: bool = False
    #: The name of a term that a finding has only while the operator has it tested. It regresses
    #: only from a baseline with that term, so that turning the test on alerts nobody.
    tested_term: str = ""
    #: Turns an id into what identifies the finding, where one finding can have several ids.
    identity: Callable[[str], str] | None = None
    #: With `identity`: the name of a term whose values identify the finding better than its id.
    address_term: str = ""
    #: Its id is a client, and each term is a refusal by that client. `/metrics` counts them.
    has_refusals: bool = False


class SiteFile(Frozen, frozen=True):
    """A table at the top of the config that names another program's file, which lists sites."""

    #: `mcp_servers`, for `[[mcp_servers]]`.
    table: str
    #: Imported when a config has that table. See `monitor.config.targets.FileModule`.
    module: str
    #: A usual name of such a file.
    example: str


class ConfigTable(Frozen, frozen=True):
    """The part of a `[[site]]` that belongs to one profile, and turns it on."""

    #: The keys of `[[site]]` that hold it.
    keys: tuple[str, ...]
    #: As the operator writes it: `[site.ax]`.
    header: str
    #: Imported when a config has one of `keys`. See `monitor.config.targets.TableModule`.
    module: str
    #: The profile cannot run without it.
    required: bool = True
    #: `[defaults]` and `[[watchlist]]` may hold it too.
    shared: bool = False
    #: What a site without the table is watched for, so that removing the table loses nothing.
    default: Target | None = None
    #: For a standalone profile: a file that stands for a `[[site]]` with this table for each entry.
    file: SiteFile | None = None
    #: For a standalone profile: what `check --PROFILE` takes in place of the table, as help shows
    #: it. See `monitor.config.targets.ArgumentModule`.
    argument: str = ""


class Profile(Frozen, frozen=True):
    """Light to import: the code that does the work is only named here, as `module:function`."""

    name: str
    title: str
    kinds: tuple[FindingKind, ...]
    #: `async def check(site, session, now) -> Observation`.
    check: str
    #: Of the standard, where the profile follows one version of it.
    version: str = ""
    #: Rises with each release that reads more, or in another way; see `observation.Revised`.
    revision: int = 1
    #: Where a site publishes it.
    manifest: str = ""
    #: A site under a path shares the `manifest` of its origin.
    shares_manifest: bool = False
    #: The narrowest kind of site that it can check.
    scope: Scope = Scope.ORIGIN
    table: ConfigTable | None = None
    needs_url: bool = True
    #: Beyond loopback.
    needs_https: bool = False
    #: A site with its table is known by its name, and has no `url` and no other profile.
    standalone: bool = False
    #: The operator writes its terms, so an edit of them is never drift.
    operators_own: bool = False
    #: The keys of findings that are read from our own files, and so are judged whatever came.
    local: tuple[str, ...] = ()
    #: Patterns of the findings whose loss takes all the others from some agents. They alert
    #: despite `only`, unless that names their kind itself.
    despite_only: tuple[str, ...] = ()
    #: Models obey its texts, so one that was seen and has gone again is told all the same.
    tells_brief_texts: bool = False
    #: For a profile with schemas. It runs in a process of its own:
    #: `def compare(pairs: list[SchemaPair], documents: dict[str, bytes]) -> list[list[Difference]]`
    compare: str = ""
    #: For a profile whose documents the `compare` command takes. It runs in a process of its own,
    #: and gives None for a document of another kind, or the URLs of linked files that it needs:
    #: `def read_document(document: Any, files: Files) -> Observation | set[str] | None`
    read_document: str = ""
    #: `profiles = ["all"]` includes it.
    in_all: bool = False
    #: `session.client()` sends the site's `headers`, `oauth` and `client_cert`, and `recheck` masks
    #: their echo in the observation. The check must use `site.timeout`, where that is set.
    signs_in: bool = False

    @property
    def label(self) -> str:
        """`PROBE 0.1`"""
        return f"{self.title} {self.version}".rstrip()

    @property
    def needs_table(self) -> bool:
        return self.table is not None and self.table.required

    def has_kind(self, pattern: str) -> bool:
        """Whether a pattern over `kind:id` could name one of its findings."""
        return any(matches(pattern.partition(":")[0], kind.name) for kind in self.kinds)

    def kind(self, name: str) -> FindingKind:
        """History can hold kinds that the profile does not list. Those get the defaults."""
        return next((kind for kind in self.kinds if kind.name == name), None) or FindingKind(name)
