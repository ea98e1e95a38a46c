"""Changes as blocks of labelled lines, for a terminal, a chat message or Markdown to lay out."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.profile import DECLARED
from monitor.profiles import kind_of
from monitor.render import advice, causes
from monitor.render.advice import Commands
from monitor.render.details import before_and_after, sentence
from monitor.text.strings import clip, counted

#: More findings than this that changed alike are one block.
_FEW = 3
_LONGEST_EXAMPLE = 600


class Fact(NamedTuple):
    label: str
    text: str


class Block(NamedTuple):
    """One change, or several that have one cause."""

    type: ChangeType
    #: `tool add`, or `12 operations, through Pet`.
    name: str
    facts: list[Fact]
    #: Those that it speaks of. A change with causes of its own too is in several blocks.
    changes: Sequence[Change]
    #: Those that its fix is for: it shows all that they have lost, or names where the rest is.
    fixes: Sequence[Change] = ()
    #: Follows the name of what is only the site's own statement.
    caveat: str = ""

    @property
    def title(self) -> str:
        return self.name + self.caveat

    def advice(self, commands: Commands) -> list[Fact]:
        if not self.fixes:
            return []
        line = advice.reproduce(self.fixes[0], commands)
        return _present(reproduce=line, fix=advice.fix(self.fixes, commands))


def blocks(profile: str | None, changes: Sequence[Change]) -> list[Block]:
    """In the order of the changes. Each shared cause is told once, where it first appears."""
    keys = {change.key for change in changes}
    shared = causes.shared_components(changes)
    alike: dict[Hashable, list[Change]] = {}
    for change in changes:
        if not (change.because or any(each.cause for each in change.details)):
            alike.setdefault(causes.signature(change), []).append(change)
    lists = {each.key: group for group in alike.values() if group[_FEW:] for each in group}
    found: dict[Hashable, Block] = {}
    for change in changes:
        components = dict.fromkeys(map(causes.component_of, change.details))
        elsewhere = [each for each in components if each in shared]
        for each in elsewhere:
            if each not in found:
                found[each] = _component_block(each, shared[each])
        own = [each for each in change.details if causes.component_of(each) not in shared]
        lost_in = [name for name, is_loss in elsewhere if is_loss]
        if group := lists.get(change.key):
            if change is group[0]:
                found[change.key] = _list_block(profile, group)
        elif own or lost_in[1:] or not elsewhere:
            found[change.key] = _block(profile, change, own, lost_in, keys)
    return list(found.values())


def _block(
    profile: str | None, change: Change, own: list[Detail], lost_in: list[str], keys: set[str]
) -> Block:
    name = f"{change.kind} {clip(change.id, 200)}"
    block = Block(change.change, name, [], [change], [change], _caveat(profile, change))
    if keys.intersection(change.because):
        reasons = Fact("because of", clip(", ".join(change.because), 200))
        return block._replace(facts=[reasons], fixes=())
    facts = _facts(change, own)
    if lost_in[1:] or (lost_in and any(each.type in LOSSES for each in own)):
        facts.append(Fact("through", clip(", ".join(lost_in), 200)))
    elif lost_in:  # The component's block has all that it lost.
        block = block._replace(type=ChangeType.EDITED, fixes=())
    return block._replace(facts=facts)


def _facts(change: Change, details: Sequence[Detail]) -> list[Fact]:
    """A failure has words of its own, which also name the terms that changed with it."""
    of_terms = [each for each in details if each.is_of_terms]
    failed = any(not each.is_of_terms and each.type is not ChangeType.EXPANDED for each in details)
    if not failed and any(each.is_of_terms for each in change.details):
        return list(_of_details(of_terms))
    before, after = before_and_after(change)
    expected = change.expected if change.expected != before else ""
    return _present(before=before, after=after, expected=expected)


def _of_details(details: Iterable[Detail]) -> Iterator[Fact]:
    """Harmless edits share the last line, so that they do not bury the rest."""
    harmless = []
    for detail in details:
        if detail.type is ChangeType.EDITED and not detail.is_text:
            harmless.append(sentence(detail))
            continue
        yield Fact(detail.type, sentence(detail))
        if example := detail.example:
            value = json.dumps(example.value, ensure_ascii=False)
            verdict = "now refused" if example.direction == "input" else "now possible"
            yield Fact("example", f"{example.where} {clip(value, _LONGEST_EXAMPLE)} ({verdict})")
    if harmless:
        yield Fact(ChangeType.EDITED, "; ".join(harmless))


def _component_block(component: tuple[str, bool], uses: list[tuple[Change, Detail]]) -> Block:
    changes = list({change.key: change for change, _ in uses}.values())
    name = f"{counted(len(changes), changes[0].kind)}, through {clip(component[0], 200)}"
    details = causes.distinct(uses)
    facts = [*_of_details(details), Fact("affects", ", ".join(each.id for each in changes))]
    whole = [c for c in changes if {causes.component_of(d) for d in c.losses} == {component}]
    return Block(details[0].type, name, facts, changes, whole)


def _list_block(profile: str | None, changes: list[Change]) -> Block:
    first = changes[0]
    which = Fact("which", ", ".join(change.id for change in changes))
    if first.change in (ChangeType.ADDED, ChangeType.WITHDRAWN) and not causes.of_terms([first]):
        facts = [which, *_present(after=first.after)]
    else:
        outcome = [each for each in first.details if not each.is_of_terms]
        facts = [*_facts(first, outcome + causes.distinct(causes.of_terms(changes))), which]
    name = counted(len(changes), first.kind)
    return Block(first.change, name, facts, changes, changes, _caveat(profile, first))


def _caveat(profile: str | None, change: Change) -> str:
    return f" ({DECLARED})" if kind_of(profile, change.kind).declared else ""


def _present(**texts: str) -> list[Fact]:
    return [Fact(label, text) for label, text in texts.items() if text]
