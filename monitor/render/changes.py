"""Changes as blocks of labelled lines, for a terminal, a chat message or Markdown to lay out."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.observation import WHOLE
from monitor.model.profile import DECLARED
from monitor.profiles import kind_of
from monitor.render.details import sentence
from monitor.text.strings import clip, counted

#: More findings than this that only came, only went, or changed alike are one list.
_FEW = 3
_LONGEST_EXAMPLE = 600
_LAST_STEP = re.compile(r"[^ .]*$")


class Fact(NamedTuple):
    label: str
    text: str


class Block(NamedTuple):
    """One change, or several that have one cause."""

    type: ChangeType
    #: `tool add`, or `12 operations, through Pet`.
    title: str
    #: What changed.
    facts: list[Fact]
    #: How to see it, and what to do.
    advice: list[Fact]
    #: Those that it speaks of. A change with causes of its own too is in several blocks.
    changes: tuple[Change, ...]


def blocks(profile: str | None, changes: Sequence[Change]) -> list[Block]:
    """In the order of the changes. Each shared cause is told once, where it first appears."""
    keys = {change.key for change in changes}
    shared = _shared_causes(changes)
    lists = _plain_lists(changes)
    found: dict[object, Block] = {}
    for change in changes:
        if together := lists.get(_list_of(change)):
            if _list_of(change) not in found:
                found[_list_of(change)] = _list_block(profile, together)
            continue
        causes = [cause for cause in map(_cause_of, change.details) if cause in shared]
        own = [detail for detail in change.details if _cause_of(detail) not in shared]
        for cause in causes:
            if cause not in found:
                found[cause] = _cause_block(cause, shared[cause])
        if own or not causes:
            found[change.key] = _block(profile, change, own, keys)
    return list(found.values())


def _block(profile: str | None, change: Change, details: list[Detail], keys: set[str]) -> Block:
    title = f"{change.kind} {clip(change.id, 200)}{_declared(profile, change)}"
    if keys.intersection(change.because):
        return Block(
            change.change, title, [Fact("because of", _some(change.because))], [], (change,)
        )
    # A failure has words of its own, which also name the terms that changed with it.
    of_terms = [each for each in details if each.subject != WHOLE]
    is_failure = change.change is ChangeType.REGRESSED or any(
        each.subject == WHOLE and each.type is not ChangeType.EXPANDED for each in details
    )
    if of_terms and not is_failure:
        facts = list(_of_details(of_terms))
        if not any(each.type in LOSSES for each in details):  # Any loss is in a shared block.
            return Block(ChangeType.EDITED, title, facts, [], (change,))
    else:
        expected = change.expected if change.expected != change.before else ""
        facts = _present(before=change.before, after=change.after, expected=expected)
    return Block(change.change, title, facts, _advice(change), (change,))


def _of_details(details: Iterable[Detail]) -> Iterator[Fact]:
    """Harmless edits share the last line, so that they do not bury the rest."""
    harmless = []
    for detail in details:
        if detail.type is ChangeType.EDITED and not (detail.may_break or detail.is_text):
            harmless.append(sentence(detail))
            continue
        yield Fact(detail.type, sentence(detail))
        if example := detail.example:
            value = json.dumps(example.value, ensure_ascii=False)
            verdict = "now refused" if example.direction == "input" else "now possible"
            yield Fact("example", f"{example.where} {clip(value, _LONGEST_EXAMPLE)} ({verdict})")
    if harmless:
        yield Fact(ChangeType.EDITED, "; ".join(harmless))


_Cause = tuple[str, bool]
_Uses = list[tuple[Change, Detail]]


def _cause_of(detail: Detail) -> _Cause:
    return detail.cause, detail.type in LOSSES


def _shared_causes(changes: Sequence[Change]) -> dict[_Cause, _Uses]:
    uses: dict[_Cause, _Uses] = {}
    for change in changes:
        for detail in change.details:
            if detail.cause:
                uses.setdefault(_cause_of(detail), []).append((change, detail))
    return {cause: each for cause, each in uses.items() if each[0][0] is not each[-1][0]}


def _cause_block(cause: _Cause, uses: _Uses) -> Block:
    changes = tuple({change.key: change for change, _ in uses}.values())
    distinct: dict[object, Detail] = {}
    for _, detail in uses:
        step = _LAST_STEP.search(detail.where)
        distinct.setdefault((step and step[0], detail.before, detail.after), detail)
    title = f"{counted(len(changes), changes[0].kind)}, through {clip(cause[0], 200)}"
    facts = [*_of_details(distinct.values()), Fact("affects", ", ".join(c.id for c in changes))]
    return Block(uses[0][1].type, title, facts, _advice(changes[0]), changes)


def _list_of(change: Change) -> tuple[object, ...] | None:
    if _came_or_went(change):
        return change.kind, change.change, change.after
    # What has an example, a cause or a failure of its own needs a block to show it.
    is_plain = change.details and not any(
        each.subject == WHOLE or each.cause or each.example for each in change.details
    )
    if is_plain and change.change is not ChangeType.REGRESSED and not change.because:
        return change.kind, change.change, change.details
    return None


def _came_or_went(change: Change) -> bool:
    came_or_went = change.change in (ChangeType.ADDED, ChangeType.WITHDRAWN)
    return came_or_went and all(detail.subject == WHOLE for detail in change.details)


def _plain_lists(changes: Sequence[Change]) -> dict[object, list[Change]]:
    lists: dict[object, list[Change]] = {}
    for change in changes:
        lists.setdefault(_list_of(change), []).append(change)
    return {key: each for key, each in lists.items() if key and len(each) > _FEW}


def _list_block(profile: str | None, changes: list[Change]) -> Block:
    first = changes[0]
    title = counted(len(changes), first.kind) + _declared(profile, first)
    facts = _present(which=", ".join(change.id for change in changes))
    if _came_or_went(first):
        facts += _present(after=first.after)
    else:
        facts = [*_of_details(first.details), *facts]
    return Block(first.change, title, facts, _advice(first), tuple(changes))


def _advice(change: Change) -> list[Fact]:
    return _present(reproduce=change.reproduce, fix=change.fix)


def _declared(profile: str | None, change: Change) -> str:
    return f" ({DECLARED})" if kind_of(profile, change.kind).declared else ""


def _some(keys: Sequence[str]) -> str:
    return clip(", ".join(keys), 200)


def _present(**texts: str) -> list[Fact]:
    return [Fact(label, text) for label, text in texts.items() if text]
