"""What an MCP tool promises, as terms, and the comparison of its schemas. For `mcp` and `ax`.

A tool is every entry that has its name, since a client may use any of them.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from msgspec.structs import replace

from monitor import schemas
from monitor.model.difference import Difference
from monitor.model.observation import Finding, Revised
from monitor.model.terms import Rule, Schema, SchemaPair, Term, Terms
from monitor.profiles.shared.entry_texts import (
    Entry,
    Wording,
    common_texts,
    in_alert_order,
    title_text,
    wording_terms,
)
from monitor.schemas import words
from monitor.schemas.compare.pattern_inclusion import ZOD_IDS
from monitor.schemas.load.graph import Graph
from monitor.schemas.load.references import objects_in, reference_in
from monitor.schemas.load.unread import TURNED_UNREADABLE, fill_in_unread, unread_references
from monitor.schemas.texts import UNUSED, places_in_branches
from monitor.text import jsontext
from monitor.text.jsonvalues import dig, mapping, text_at
from monitor.text.strings import clip

INPUT, OUTPUT = "input", "output"
_NOUNS = {"inputSchema": "argument", "outputSchema": "output field"}

#: The step into one of several branches, as in `pay(kind="card")`.
_BRANCH = re.compile(r'\((?:"(?:[^"\\]|\\.)*"|[^()"])*\)')
_ENDS_IN_NAME = re.compile(r'[\w$@+"…-]$')
#: Keywords of a schema whose lists have no order, and those that hold values and no schemas.
_SETS = ("required", "enum", "type")
_VALUES = ("const", "default", "examples")
#: Their ranges read like words joined by `-`.
_NO_PROSE = {("pattern", each) for each in ZOD_IDS["ulid"]}


def tool_terms(entries: Sequence[Entry]) -> Terms:
    wording = [each for entry in entries for each in _tool_wording(entry)]
    texts = {term.name: term for term in wording_terms(wording)}
    subjects = (name.partition(" ") for name, text in wording if not text)
    for name in _arguments(place for noun, _, place in subjects if noun == "argument"):
        texts[name] = replace(texts.get(name, Term(Rule.WORDING, name)), expands=True)
    return in_alert_order(*_schema_terms(entries), *_hint_terms(entries), *texts.values())


def is_for_model(entry: Entry) -> bool:
    """Under MCP Apps, a tool may be for the server's own user interface alone."""
    visibility = dig(entry, "_meta", "ui", "visibility")
    return not isinstance(visibility, list) or "model" in visibility


def _arguments(places: Iterable[str]) -> set[str]:
    """The names of their terms, at any depth. One that moves to another branch is not new."""
    plain = (_BRANCH.sub("", each) for each in places if not each.startswith(f"{UNUSED}."))
    return {_subject("argument", each) for each in plain if _ENDS_IN_NAME.search(each)}


def revised(listed: Iterable[Any]) -> Iterator[Revised]:
    """What revision 1 read of these tools in another way."""
    by_name: dict[str, list[Entry]] = {}
    for entry in map(mapping, listed):
        by_name.setdefault(text_at(entry, "name"), []).append(entry)
    for name, entries in by_name.items():
        key = f"tool:{name.replace('*', '?')}"
        yield from (Revised(2, key, each) for each in sorted(_revised_terms(entries)))


def _revised_terms(entries: Sequence[Entry]) -> set[str]:
    """It named a text after the type of its branch, and read every unused enum.

    It took Zod's pattern for a ULID for prose.
    It had no term for an argument apart from its branch, nor for one whose schema is `true`.
    """
    patterns = set()
    for entry, (key, noun) in product(entries, _NOUNS.items()):
        schema = mapping(entry.get(key))
        if "$defs" in schema or "definitions" in schema:
            patterns.add(f"{noun} {UNUSED}.* enum *")
        said = schemas.texts_by_place(schema).items()
        patterns |= {_subject(noun, place) for place, texts in said if _NO_PROSE & set(texts)}
        for union, place in places_in_branches(schema):
            subject = _subject(noun, place)
            patterns |= {subject, f"name of {noun} {place}*", f"*{noun} {union}(*"}
    places = {p for e in entries for p in schemas.texts_by_place(e.get("inputSchema"))}
    patterns |= _arguments(places) - {_subject("argument", each) for each in places}
    for schema in objects_in([entry.get("inputSchema") for entry in entries]):
        steps = (
            words.name_step(k) for k, v in mapping(schema.get("properties")).items() if v is True
        )
        patterns |= {f"argument {each}" for step in steps for each in (step[1:], f"*{step}")}
    if len(entries) > 1:
        patterns |= {INPUT, OUTPUT, f"{INPUT} ?", f"{OUTPUT} ?"}  # Numbered by their fingerprints.
    return patterns


def effect(entries: Sequence[Entry]) -> str:
    """What a tool's hints say that it does, in a word or two."""
    if all(map(_is_read_only, entries)):
        return "read-only"
    return "may be destructive" if any(map(_is_destructive, entries)) else "writes"


def unread_parts(name: str, entries: Sequence[Entry]) -> list[Finding]:
    """Clients follow no `$ref` out of a tool's schema, so neither do we."""
    given = (entry.get(key) for entry in entries for key in ("inputSchema", "outputSchema"))
    references = {reference for schema in given for reference in _unresolved(schema)}
    return unread_references(references, None, f"tool {clip(name, 100)} ")


def _unresolved(schema: Any) -> set[str]:
    if not any(map(reference_in, objects_in(schema))):
        return set()
    graph = Graph(schema)
    graph.node(schema)
    return graph.unresolved


def _schema_terms(entries: Sequence[Entry]) -> Iterator[Term]:
    inputs = [_as_object(entry.get("inputSchema")) for entry in entries]
    outputs = [each for entry in entries if isinstance(each := entry.get("outputSchema"), dict)]
    yield from _numbered(INPUT, inputs)
    yield from _numbered(OUTPUT, outputs)
    if len(outputs) == len(entries):
        # Without the schema, nothing is promised of the output. One that comes only adds promises.
        yield Term(Rule.PROMISE, "output schema")
    if any(dig(entry, "execution", "taskSupport") == "required" for entry in entries):
        yield Term(Rule.DEMAND, "must be called as a task")


def _numbered(name: str, given: Iterable[Entry]) -> Iterator[Term]:
    ordered = sorted(
        (schemas.fingerprint(each), json.dumps(each, sort_keys=True, separators=(",", ":")))
        for each in map(_with_sets_sorted, given)
    )
    for number, (fingerprint, source) in enumerate(dict(ordered).items(), 1):
        numbered = name if number == 1 else f"{name} {number}"
        yield Term(Rule.SCHEMA, numbered, schema=Schema(fingerprint, source))
        if number > 1:
            yield Term(Rule.DEMAND, f"another tool of this name, with {name} schema {number}")


def _with_sets_sorted(value: Any, keyword: str = "") -> Any:
    """Some servers list these in another order at each start, which must not change a lock file."""
    if isinstance(value, list):
        if keyword in _SETS:
            return sorted(value, key=jsontext.canonical)
        return value if keyword in _VALUES else [_with_sets_sorted(each) for each in value]
    if not isinstance(value, dict) or keyword in _VALUES:
        return value
    # Under these the keys are names, so an argument may be called `default`.
    holds_names = keyword in ("properties", "$defs", "definitions")
    return {k: _with_sets_sorted(each, "" if holds_names else k) for k, each in value.items()}


def _hint_terms(entries: Sequence[Entry]) -> Iterator[Term]:
    """An absent hint has the specification's default, which is always the bolder value."""
    read_only = all(map(_is_read_only, entries))
    harmless = not any(map(_is_destructive, entries))
    closed = all(dig(entry, "annotations", "openWorldHint") is False for entry in entries)
    for name, holds, cautious, bold in (
        ("readOnlyHint", read_only, "read-only", "not read-only"),
        ("destructiveHint", harmless, "not destructive", "destructive"),
        ("openWorldHint", closed, "closed-world", "open-world"),
    ):
        # Clients run a read-only tool unasked, so that claim and what it implies need review.
        expands = read_only and name != "openWorldHint"
        yield Term(Rule.FLOOR, name, (cautious if holds else bold,), int(holds), expands=expands)
    if all(dig(entry, "annotations", "idempotentHint") is True for entry in entries):
        yield Term(Rule.NOTE, "idempotentHint", ("idempotent",))


def _is_read_only(entry: Entry) -> bool:
    return dig(entry, "annotations", "readOnlyHint") is True


def _is_destructive(entry: Entry) -> bool:
    """The specification gives `destructiveHint` no meaning on a read-only tool."""
    return not _is_read_only(entry) and dig(entry, "annotations", "destructiveHint") is not False


def _tool_wording(entry: Entry) -> Iterator[Wording]:
    hints = entry.get("annotations")
    if isinstance(hints, dict):
        yield "title", title_text(hints.get("title"), text_at(entry, "name"))
        entry = entry | {"annotations": {k: v for k, v in hints.items() if k != "title"}}
    readable = [key for key in _NOUNS if isinstance(entry.get(key), dict)]
    yield from common_texts(entry, also=readable)
    for key in readable:
        yield from _schema_wording(_NOUNS[key], entry[key], text_at(entry, "name"))


def _schema_wording(noun: str, schema: Entry, name: str) -> Iterator[Wording]:
    """One term for all that is said of a place, and one for each value that it lists."""
    for place, texts in schemas.texts_by_place(schema, name).items():
        yield _subject(noun, place), ""
        for keyword, text in texts:
            if keyword.startswith("enum "):
                if place.startswith(f"{UNUSED}.") and not schemas.is_prose(text):
                    continue  # A word that no call can hold.
                # The same value, whether it stands in an `enum` or in a branch of its own.
                yield f"{_subject(noun, _BRANCH.sub('', place))} {keyword}", text
            elif keyword == "properties":
                yield f"name of {_subject(noun, place + words.name_step(text))}", text
            elif (keyword, text) not in _NO_PROSE:
                yield _subject(noun, place), f"{keyword}: {text}"


def _subject(noun: str, place: str) -> str:
    return f"{noun} {place.removeprefix('.')}" if place else f"{noun}s"


def _as_object(schema: Any) -> Entry:
    """Arguments are an object whatever the schema says, so correcting its `type` breaks no call."""
    return mapping(schema) | {"type": "object"}


def compare(pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]) -> list[list[Difference]]:
    budget = schemas.Budget()
    return [_compare(pair, budget) for pair in pairs]


def _compare(pair: SchemaPair, budget: schemas.Budget) -> list[Difference]:
    old, new = json.loads(pair.old.source), json.loads(pair.new.source)
    unread = []
    if _unresolved(old) or _unresolved(new):
        as_given = schemas.fingerprint(new)
        fill_in_unread(old, new)
        unread = [TURNED_UNREADABLE] if schemas.fingerprint(new) != as_given else []
    if pair.term.startswith(OUTPUT):
        return [*schemas.compare_output(old, new, budget), *unread]
    if old.get("properties") == {} and old.get("additionalProperties") in (True, {}):
        del old["additionalProperties"]  # How Zod writes that a tool has no arguments.
    return [*schemas.compare_input(_as_object(old), new, budget), *unread]
