"""What a tool, a prompt, a template or a resource promises.

Each function takes every entry that has one name, since a client may use any of them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from monitor import schemas
from monitor.model.terms import Rule, Schema, Term, Terms
from monitor.profiles.shared.tools import INPUT, OUTPUT, schema_term
from monitor.schemas import words
from monitor.text import jsontext
from monitor.text.jsonvalues import dig, text_at

Entry = dict[str, Any]
#: The name of a WORDING term, and one of its texts. An empty text only makes the term exist, so
#: that text which is added to it later is `redefined` and not `expanded`.
_Wording = tuple[str, str]

#: The step into one of several branches, as in `pay(kind="card")`.
_BRANCH = re.compile(r'\((?:"(?:[^"\\]|\\.)*"|[^()"])*\)')
_DESCRIBED = ("name", "title", "description")
#: Keywords of a schema whose lists have no order, and those that hold values and no schemas.
_SETS = ("required", "enum", "type")
_VALUES = ("const", "default", "examples")


def tool_terms(entries: Sequence[Entry]) -> Terms:
    wording = (each for entry in entries for each in _tool_wording(entry))
    return _sorted(*_schema_terms(entries), *_hint_terms(entries), *_wording_terms(wording))


def prompt_terms(entries: Sequence[Entry]) -> Terms:
    arguments = [each for entry in entries for each in _arguments(entry)]
    wording = [each for entry in entries for each in _described(entry, also=("arguments",))]
    for argument in arguments:
        wording += _argument_wording(argument)
    required = {text_at(each, "name") for each in arguments if each.get("required") is True}
    demands = (Term(Rule.DEMAND, f"required argument {name}") for name in required)
    return _sorted(*demands, *_wording_terms(wording))


def resource_terms(entries: Sequence[Entry]) -> Terms:
    """Of a resource, or a template of resources."""
    wording = [each for entry in entries for each in _described(entry, also=("uri", "uriTemplate"))]
    wording += (("name", text_at(entry, "name")) for entry in entries)
    types = tuple(sorted({text_at(entry, "mimeType") for entry in entries} - {""}))
    return _sorted(
        *([Term(Rule.NOTE, "mimeType", types)] if types else []), *_wording_terms(wording)
    )


def instruction_terms(instructions: str) -> Terms:
    return _sorted(*_wording_terms([("instructions", instructions)]))


def effect(entries: Sequence[Entry]) -> str:
    """What a tool's hints say that it does, in a word or two."""
    if all(map(_is_read_only, entries)):
        return "read-only"
    return "may be destructive" if any(map(_is_destructive, entries)) else "writes"


def _schema_terms(entries: Sequence[Entry]) -> Iterator[Term]:
    given = (
        each if isinstance(each := entry.get("inputSchema"), dict) else {} for entry in entries
    )
    # Arguments are an object whatever the schema says, so correcting its `type` breaks no call.
    inputs = [each | {"type": "object"} for each in given]
    outputs = [each for entry in entries if isinstance(each := entry.get("outputSchema"), dict)]
    yield from _numbered(INPUT, inputs)
    yield from _numbered(OUTPUT, outputs)
    if len(outputs) == len(entries):
        # Without the schema, nothing is promised of the output. One that comes only adds promises.
        yield Term(Rule.PROMISE, "output schema")
    if any(dig(entry, "execution", "taskSupport") == "required" for entry in entries):
        yield Term(Rule.DEMAND, "must be called as a task")


def _numbered(name: str, given: Iterable[Entry]) -> Iterator[Term]:
    terms = (schema_term(name, _with_sets_sorted(each)) for each in given)
    ordered = sorted((t.schema.fingerprint, t.schema.source) for t in terms if t.schema)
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
        yield Term(Rule.FLOOR, name, (cautious if holds else bold,), int(holds))
    if all(dig(entry, "annotations", "idempotentHint") is True for entry in entries):
        yield Term(Rule.NOTE, "idempotentHint", ("idempotent",))


def _is_read_only(entry: Entry) -> bool:
    return dig(entry, "annotations", "readOnlyHint") is True


def _is_destructive(entry: Entry) -> bool:
    """The specification gives `destructiveHint` no meaning on a read-only tool."""
    return not _is_read_only(entry) and dig(entry, "annotations", "destructiveHint") is not False


def _tool_wording(entry: Entry) -> Iterator[_Wording]:
    hints = entry.get("annotations")
    if isinstance(hints, dict):
        yield "title", _title(hints.get("title"), text_at(entry, "name"))
        entry = entry | {"annotations": {k: v for k, v in hints.items() if k != "title"}}
    sides = {"inputSchema": "argument", "outputSchema": "output field"}
    readable = [key for key in sides if isinstance(entry.get(key), dict)]
    yield from _described(entry, also=readable)
    for key in readable:
        yield from _schema_wording(sides[key], entry[key], text_at(entry, "name"))


def _schema_wording(noun: str, schema: Entry, name: str) -> Iterator[_Wording]:
    """One term for all that is said of a place, and one for each value that it lists."""
    for place, texts in schemas.texts_by_place(schema, name).items():
        yield _subject(noun, place), ""
        for _, keyword, text in texts:
            if keyword.startswith("enum "):
                # The same value, whether it stands in an `enum` or in a branch of its own.
                yield f"{_subject(noun, _BRANCH.sub('', place))} {keyword}", text
            elif keyword == "properties":
                yield f"name of {_subject(noun, place + words.name_step(text))}", text
            else:
                yield _subject(noun, place), f"{keyword}: {text}"


def _subject(noun: str, place: str) -> str:
    return f"{noun} {place.removeprefix('.')}" if place else f"{noun}s"


def _arguments(prompt: Entry) -> list[Entry]:
    given = prompt.get("arguments")
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _argument_wording(argument: Entry) -> Iterator[_Wording]:
    name = text_at(argument, "name")
    for keyword, text in (*_described(argument), ("name", name if schemas.is_prose(name) else "")):
        yield f"argument {name}", f"{keyword}: {text}" if text.strip() else ""


def _described(entry: Entry, also: Collection[str] = ()) -> Iterator[_Wording]:
    """The texts that every entry may have. `also` are fields that the caller reads."""
    yield "description", _as_text(entry.get("description"))
    yield "title", _title(entry.get("title"), text_at(entry, "name"))
    yield "other text", ""
    # Other fields mostly hold ids, times and URLs. Some hosts show a model the prose in `_meta`.
    for key in entry.keys() - {*_DESCRIBED, *also}:
        for text in filter(schemas.is_prose, _strings({key: entry[key]})):
            yield "other text", f"{key}: {text}"


def _title(title: Any, name: str) -> str:
    text = _as_text(title)
    return "" if schemas.respells(text, name) else text


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(each)


def _wording_terms(wording: Iterable[_Wording]) -> Iterator[Term]:
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for name, text in wording:
        texts[name].add(text)
    return (Term(Rule.WORDING, name, tuple(sorted(each - {""}))) for name, each in texts.items())


def _sorted(*terms: Term) -> Terms:
    """An alert keeps this order and may be cut short, so what says most comes first."""
    return tuple(
        sorted(terms, key=lambda t: (t.name not in _DESCRIBED, " enum " in t.name, t.name))
    )
