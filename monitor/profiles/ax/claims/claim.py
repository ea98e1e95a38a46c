"""What a claim is, and the rules that several surfaces share."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from monitor.profiles.ax.evidence import StateEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, Subject, fail, judge, skip

Rows = Iterator[Row]
MUST, SHOULD = "must", "should"

_TEXTS = tomllib.loads(files(__package__).joinpath("texts.toml").read_text(encoding="utf-8"))


class Claim(NamedTuple):
    id: str
    tier: str
    #: Takes the part of the evidence that the claim's module is about.
    judge: Callable[[Any], Rows]
    applies: str
    check: str
    rule: str
    why: str
    fix: str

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


def claim(id_: str, tier: str) -> Callable[[Callable[[Any], Rows]], Claim]:
    return lambda function: Claim(id_, tier, function, **_TEXTS[id_])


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
