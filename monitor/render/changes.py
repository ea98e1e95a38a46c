"""Entries as blocks of labelled lines, for a terminal, a chat message or Markdown to lay out."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from monitor.model.change import Change, ChangeType, Detail
from monitor.profiles import declared_suffix
from monitor.render import advice
from monitor.render.advice import Commands
from monitor.render.details import sentence
from monitor.render.grouping import HINTS, Entry, Rank
from monitor.text.strings import clip, counted

_ARGUMENT = re.compile(r"argument ([^ .\[(]+)")
WHICH = "which"


class Fact(NamedTuple):
    label: str
    text: str


class Block(NamedTuple):
    type: ChangeType
    #: `tool add`, or `12 operations, through Pet`.
    name: str
    facts: Sequence[Fact]
    #: Those that it speaks of. A change with several causes may be in several blocks.
    changes: Sequence[Change]
    #: Follows the name, as in ` (new, destructive)`.
    caveat: str = ""
    #: How to see it, and what to do.
    advice: Sequence[Fact] = ()
    #: The title of the part of a report that it is in.
    heading: str = ""

    @property
    def title(self) -> str:
        return self.name + self.caveat


def block_of(profile: str | None, entry: Entry, commands: Commands | None = None) -> Block:
    lead, facts = entry.changes[0], _facts(entry)
    name = f"{lead.kind} {clip(lead.id, 200)}"
    if entry.changes[1:]:
        name = counted(len(entry.changes), lead.kind)
        if components := sorted({each.cause for each in entry.details} - {""}):
            name += f", through {clip(', '.join(components), 200)}"
        facts.insert(0, Fact(WHICH, ", ".join(each.id for each in entry.changes)))
    declared = declared_suffix(profile, lead.kind)
    todo = _advice(entry, commands) if commands else []
    return Block(entry.type, name, facts, entry.changes, mark(entry.rank) + declared, todo)


def mark(rank: Rank) -> str:
    return {Rank.DESTRUCTIVE: " (new, destructive)", Rank.NEW: " (new)"}.get(rank, "")


def _facts(entry: Entry) -> list[Fact]:
    lead = entry.changes[0]
    if entry.rank in (Rank.DESTRUCTIVE, Rank.NEW) and entry.details:
        return _of_new(entry.details)
    if not entry.is_whole:
        return list(_of_details(entry.details))
    if entry.changes[1:] and lead.change in (ChangeType.ADDED, ChangeType.WITHDRAWN):
        return [*_present(after=lead.after), *_of_details(entry.details)]
    expected = lead.expected if lead.expected != lead.before else ""
    outcome = _present(before=lead.before, after=lead.after, expected=expected)
    return [*outcome, *_of_details(entry.details)]


def _of_new(details: Sequence[Detail]) -> list[Fact]:
    """What it may do and what it takes come before its texts, which a short report cuts."""
    hints = [each.after or "" for each in details if each.subject == HINTS]
    names = dict.fromkeys(found[1] for each in details if (found := _ARGUMENT.match(each.label)))
    rest = (
        each
        for each in details
        if each.subject != HINTS and (each.after or not _ARGUMENT.fullmatch(each.label))
    )
    return [*_present(hints=", ".join(hints), arguments=", ".join(names)), *_of_details(rest)]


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
            yield Fact("example", f"{example.where} {value} ({verdict})")
    if harmless:
        yield Fact(ChangeType.EDITED, "; ".join(harmless))


def _advice(entry: Entry, commands: Commands) -> list[Fact]:
    """A finding is accepted whole, so a fix names whatever else it would take."""
    if entry.rank is Rank.HARMLESS:
        return []
    here = {each.cause_id for each in entry.details}
    others = [
        each.label
        for change in entry.changes
        for each in change.losses
        if not entry.is_whole and each.cause_id not in here
    ]
    line, fix = advice.reproduce(entry.changes[0], commands), advice.fix(entry.changes, commands)
    also = ""
    if others and fix:
        places = clip(", ".join(dict.fromkeys(others)), 100)
        also = f"Accepting also takes {counted(len(others), 'other difference')}, in: {places}"
    return _present(reproduce=line, fix=fix, note=also)


def _present(**texts: str) -> list[Fact]:
    return [Fact(label, text) for label, text in texts.items() if text]
