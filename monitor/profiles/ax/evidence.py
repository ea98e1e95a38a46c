"""What a run asked and what came back. `calls` writes these records and `claims` judges them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from monitor.model.observation import Cause, Obstacle
from monitor.net import Exchange
from monitor.profiles.ax.inputs import Routes
from monitor.profiles.ax.rows import Attempts, Subject, Trace
from monitor.profiles.ax.rules import documents
from monitor.profiles.ax.rules.components import Component
from monitor.profiles.ax.rules.help import Command, Help
from monitor.profiles.ax.rules.state import Delta
from monitor.profiles.ax.rules.words import Words
from monitor.text.jsonvalues import dig, strings


class UnreachableTarget(NamedTuple):
    """A target that would not start or answer."""

    cause: Cause
    note: str
    obstacle: Obstacle | None = None
    fix: str = ""


class RateLimit(NamedTuple):
    """A target that answered 429, so that its other answers prove nothing."""

    exchange: Exchange


@dataclass
class StateEvidence:
    #: Whether the operator named any state.
    given: bool = False
    #: Whether its first two snapshots were identical.
    stable: bool = False
    after_reads: Delta = Delta()  # noqa: RUF009 (immutable)
    around_refusals: list[tuple[Subject, Delta]] = field(default_factory=list)


@dataclass(frozen=True)
class Call:
    """One run of the CLI."""

    about: Subject
    args: Words
    trace: Trace
    #: Negative for a signal. None unless it ended by itself, within its limits.
    code: int | None
    timed_out: bool
    stdout: str
    stderr: str
    started: bool = True

    @property
    def in_time(self) -> bool:
        return self.code is not None

    @property
    def rejects(self) -> bool:
        return bool(self.code)

    @property
    def streams(self) -> tuple[str, str]:
        return self.stdout, self.stderr

    @cached_property
    def json(self) -> Any:
        """Stdout as one document, or `NOT_JSON`."""
        return documents.parse(self.stdout)

    @cached_property
    def documents(self) -> list[Any] | None:
        """Stdout as one document or as JSON lines; None if it is neither, and empty if blank."""
        if self.json is documents.NOT_JSON:
            return documents.parse_lines(self.stdout)
        return [self.json]


class TextAndJson(NamedTuple):
    """One call, as text and with `--json`."""

    text: Call
    json: Call
    #: What the two changed. Empty if there is no baseline.
    delta: Delta = Delta()


class Read(NamedTuple):
    json: Call
    #: Made only if there is something to compare it with.
    text: Call | None
    unknown_flag: Call
    #: The call with a misspelt flag, that flag, and the real one.
    typo: tuple[Call, str, str] | None


class Refusals(NamedTuple):
    """An action aimed at something that does not exist."""

    without_why: Call
    with_why: Call


@dataclass
class CliEvidence:
    help: Help
    help_json: Call
    overview: Call
    inventory: tuple[str, ...] | None
    width: float
    allowed_copy: tuple[str, ...]
    state: StateEvidence
    #: Every call but the snapshots and the colour call.
    logged: list[Call]
    #: The calls meant to be refused, whose errors are judged.
    invalid_calls: list[Call]
    outage: UnreachableTarget | None = None
    colour: Call | None = None
    pages: list[tuple[Command, Call]] = field(default_factory=list)
    unknown_command: Attempts[Call] = field(default_factory=Attempts)
    verbs: Attempts[Call] = field(default_factory=Attempts)
    reads: Attempts[Read] = field(default_factory=Attempts)
    bare: Attempts[Call] = field(default_factory=Attempts)
    waits: Attempts[TextAndJson] = field(default_factory=Attempts)
    refusals: Attempts[Refusals] = field(default_factory=Attempts)
    previews: Attempts[TextAndJson] = field(default_factory=Attempts)
    #: The actions whose help offers no `--dry-run`, by their help pages.
    without_dry_run: list[Call] = field(default_factory=list)
    events: Attempts[Call] = field(default_factory=Attempts)


@dataclass
class UiEvidence:
    help: Help
    components: list[Component]
    person_only: Attempts[tuple[Component, TextAndJson]] = field(default_factory=Attempts)
    strangers: Attempts[TextAndJson] = field(default_factory=Attempts)
    reads: Attempts[tuple[Component, Call]] = field(default_factory=Attempts)
    before_consent: Attempts[Call] = field(default_factory=Attempts)
    unfiltered: Attempts[tuple[Component, Call]] = field(default_factory=Attempts)
    #: The first read after consent, and the one from its cursor, if it gave one.
    cursors: Attempts[tuple[Call, Call | None]] = field(default_factory=Attempts)


@dataclass(frozen=True)
class HttpResponse:
    """The answer to one HTTP request."""

    about: Subject
    trace: Trace
    #: 0 if no whole answer came.
    status: int
    content_type: str
    body: str

    @cached_property
    def json(self) -> Any:
        return documents.parse(self.body)

    @property
    def error(self) -> str | None:
        error = dig(self.json, "error")
        return error if isinstance(error, str) else None


class HttpRefusals(NamedTuple):
    reason_field: str
    without_why: HttpResponse
    with_why: HttpResponse


@dataclass
class HttpEvidence:
    origin: str
    manifest: Routes
    inventory: tuple[str, ...] | None
    #: Only a name that the operator gave.
    name: str | None
    state: StateEvidence
    index: Attempts[HttpResponse]
    unknown_route: HttpResponse
    #: By route.
    reads: dict[str, HttpResponse]
    refusals: Attempts[HttpRefusals]
    requests: int
    outage: UnreachableTarget | RateLimit | None


class Tool(NamedTuple):
    name: str
    #: As listed. Anything but an object counts as an empty one.
    entry: dict[str, Any]
    #: Whether it has a name of its own, and so can be called.
    named: bool = True

    @property
    def about(self) -> Subject:
        return Subject.listed("tool", self.name) if self.named else Subject(self.name)

    @property
    def read_only(self) -> bool:
        return dig(self.entry, "annotations", "readOnlyHint") is True

    @property
    def required(self) -> list[str]:
        return strings(dig(self.entry, "inputSchema", "required"))


class ToolCall(NamedTuple):
    about: Subject
    trace: Trace
    refused: bool
    text: str


@dataclass
class McpEvidence:
    inventory: tuple[str, ...] | None
    #: By name. Empty unless the whole list was read.
    tools: list[Tool] = field(default_factory=list)
    #: Why the whole list could not be read.
    problem: str = ""
    #: The server's own words on that.
    problem_output: str = ""
    outage: UnreachableTarget | RateLimit | None = None
    bad_calls: Attempts[tuple[Tool, ToolCall]] = field(default_factory=Attempts)
    unknown_tool: Attempts[ToolCall] = field(default_factory=Attempts)

    @property
    def names(self) -> list[str]:
        return [tool.name for tool in self.tools if tool.named]


class Effect(NamedTuple):
    """A write that the run caused, on purpose or not."""

    surface: str
    note: str


@dataclass
class Evidence:
    """None for what was not checked."""

    cli: CliEvidence | None = None
    ui: UiEvidence | None = None
    http: HttpEvidence | None = None
    mcp: McpEvidence | None = None
    effects: list[Effect] = field(default_factory=list)

    @property
    def outages_and_limits(self) -> list[UnreachableTarget | RateLimit]:
        return [part.outage for part in (self.cli, self.http, self.mcp) if part and part.outage]

    @property
    def outages(self) -> list[UnreachableTarget]:
        return [each for each in self.outages_and_limits if isinstance(each, UnreachableTarget)]

    @property
    def rate_limit(self) -> RateLimit | None:
        return next((each for each in self.outages_and_limits if isinstance(each, RateLimit)), None)
