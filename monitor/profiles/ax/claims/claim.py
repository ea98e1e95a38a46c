"""What a claim is, and the rules that several surfaces share."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from monitor.profiles.ax.evidence import Evidence, StateEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, Subject, fail, judge, skip

E = TypeVar("E")
Rows = Iterator[Row]


class Tier(StrEnum):
    MUST = "must"
    SHOULD = "should"


MUST, SHOULD = Tier.MUST, Tier.SHOULD


@dataclass(frozen=True)
class Claim:
    id: str
    tier: Tier
    #: What gets a row.
    applies: str
    #: The call that is made.
    check: str
    #: What must be true of it.
    rule: str
    why: str
    fix: str
    judge: Callable[[Evidence], Iterable[Row]]

    @property
    def surface(self) -> str:
        prefix = self.id.partition(".")[0]
        return "cli" if prefix == "copy" else prefix


class ClaimResult(NamedTuple):
    claim: Claim
    rows: list[Row]

    def marked(self, mark: RowVerdict) -> list[Row]:
        return [row for row in self.rows if row.mark is mark]

    @property
    def holds(self) -> bool:
        return bool(self.marked(RowVerdict.PASS)) and not self.marked(RowVerdict.FAIL)


class _ClaimDecorator(Generic[E]):
    """Makes a claim of a function that judges one part of the evidence."""

    def __init__(self, part: Callable[[Evidence], E | None]) -> None:
        self._part = part

    def __call__(
        self, id_: str, tier: Tier, *, applies: str, check: str, rule: str, why: str, fix: str
    ) -> Callable[[Callable[[E], Rows]], Claim]:
        def make(function: Callable[[E], Rows]) -> Claim:
            def rows(seen: Evidence) -> Iterable[Row]:
                part = self._part(seen)
                return () if part is None else function(part)

            return Claim(id_, tier, applies, check, rule, why, fix, rows)

        return make


cli_claim = _ClaimDecorator(lambda seen: seen.cli)
ui_claim = _ClaimDecorator(lambda seen: seen.ui)
http_claim = _ClaimDecorator(lambda seen: seen.http)
mcp_claim = _ClaimDecorator(lambda seen: seen.mcp)


def matches_inventory(inventory: Sequence[str] | None, offered: Sequence[str], source: str) -> Rows:
    if inventory is None:
        yield skip(Subject("inventory"), "no inventory lists this surface", not_applicable=True)
        return
    registered, found = Counter(inventory), Counter(offered)
    faults = {
        f"the inventory has it, and {source} does not": registered.keys() - found.keys(),
        f"{source} has it, and the inventory does not": found.keys() - registered.keys(),
        "the inventory has it twice": {name for name in registered if registered[name] > 1},
        f"{source} has it twice": {name for name in found if found[name] > 1},
    }
    yield from failures_or_pass(
        (fail(Subject(name), fault) for fault, names in faults.items() for name in sorted(names)),
        "inventory",
    )


def failures_or_pass(rows: Iterable[Row], everything: str = "all calls") -> Rows:
    """The rows that fail, or else one pass for everything."""
    failed = [row for row in rows if row.mark is RowVerdict.FAIL]
    yield from failed or [judge(Subject(everything))]


def reads_changed_nothing(state: StateEvidence) -> Rows:
    about, change = Subject("reads"), state.after_reads
    if not state.given:
        yield skip(about, "no state is given to compare", not_applicable=True)
    elif not state.stable:
        yield skip(about, "the state differs between two looks; name what moves as volatile")
    else:
        yield judge(about, (change.empty, "the state changed"), output=str(change))


def refusals_changed_nothing(state: StateEvidence) -> Rows:
    for about, change in state.around_refusals:
        fault = "the state changed by more than a record of refusals"
        yield judge(about, (change.only_refusals, fault), output=str(change))
