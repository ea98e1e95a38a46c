"""A row: the verdict of one claim on one surface."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

#: Whether something holds, and what to say if it does not.
Requirement = tuple[object, str]


class RowVerdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"


class Subject(NamedTuple):
    """What a row is about."""

    #: Its label, the same on every run.
    surface: str
    #: The key of the command, route or tool, if it is one.
    parent: str = ""

    @classmethod
    def listed(cls, kind: str, name: str) -> "Subject":
        return cls(name, f"{kind}:{name}")


class Trace(NamedTuple):
    """A call, as a row describes it."""

    #: `notes rooms --json`, `GET /api/rooms`.
    request: str = ""
    #: `exit 2`, `status 404`.
    ending: str = ""
    #: The start of what came back. It may differ from run to run, so no finding holds it.
    output: str = ""
    #: A shell line that makes the same call.
    reproduce: str = ""


class TracedCall(Protocol):
    @property
    def about(self) -> Subject: ...

    @property
    def trace(self) -> Trace: ...


class Row(NamedTuple):
    about: Subject
    mark: RowVerdict
    #: Why it does not pass.
    reason: str = ""
    trace: Trace = Trace()
    #: Skipped because an optional input is missing, so it says nothing about the target.
    not_applicable: bool = False

    @property
    def observed(self) -> str:
        return ": ".join(filter(None, (self.trace.ending, self.reason)))


@dataclass
class Attempts(Generic[T]):
    """The calls of one kind that were made, and a row for each that was not."""

    made: list[T] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)


class SkipError(Exception):
    """A call cannot be made. The message is the reason for the skip."""


class NotApplicableError(SkipError):
    """The skip says nothing about the target: an input is missing, or we chose not to call."""


@contextmanager
def or_skip(about: Subject, *attempts: Attempts[Any]) -> Iterator[None]:
    """If the block raises SkipError, note the skip in each of `attempts`."""
    try:
        yield
    except SkipError as reason:
        row = skip(about, str(reason), not_applicable=isinstance(reason, NotApplicableError))
        for each in attempts:
            each.skipped.append(row)


def judge(what: TracedCall | Subject, *requirements: Requirement, output: str | None = None) -> Row:
    """Pass, or fail on the first requirement not met. `output` replaces the call's own excerpt."""
    about, trace = (what, Trace()) if isinstance(what, Subject) else (what.about, what.trace)
    for holds, reason in requirements:
        if not holds:
            trace = trace if output is None else trace._replace(output=output)
            return Row(about, RowVerdict.FAIL, reason, trace)
    return Row(about, RowVerdict.PASS, trace=Trace(ending=trace.ending))


def fail(what: TracedCall | Subject, reason: str, output: str | None = None) -> Row:
    return judge(what, (False, reason), output=output)


def skip(about: Subject, reason: str, *, not_applicable: bool = False) -> Row:
    return Row(about, RowVerdict.SKIP, reason, not_applicable=not_applicable)
