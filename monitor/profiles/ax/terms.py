"""What a tool, a command or a route promises its callers, as terms that drift can compare."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from monitor import schemas
from monitor.model.change import short_digest
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.ax.evidence import Tool
from monitor.profiles.ax.inputs import Routes
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.rules.words import PLACEHOLDER, Words
from monitor.profiles.shared.tools import INPUT, schema_term
from monitor.text import jsontext
from monitor.text.jsonvalues import dig
from monitor.text.strings import clip

_READ_ONLY = Term(Rule.PROMISE, "read-only")
_FLAG = re.compile(r"(?<![\w-])--[A-Za-z][\w-]*", re.ASCII)
_FLAG_GROUP = re.compile(r"\[\s*-(?:[^\[\]]|\[[^\[\]]*\])*+\]")
#: Judged by terms of their own, or free to differ between two listings of one tool.
_NOT_NOTED = ("name", "description", "inputSchema", "annotations", "_meta")
_LONGEST_NOTE = 200
_DESCRIPTION = re.compile(r"(.*?) ?description(?: \(\d+\))?")
#: The step into one of the forms that an argument may take.
_FORM = re.compile(r"\([^()]*\)")


def tool_terms(listings: Iterable[Tool]) -> Terms:
    """A name that is listed twice has the words of both, since a client may take either."""
    merged: dict[str, Term] = {}
    for term in (term for tool in listings for term in _tool_terms(tool)):
        first = merged.setdefault(term.name, term)
        if term.rule is Rule.WORDING:
            merged[term.name] = replace(first, values=tuple(sorted({*first.values, *term.values})))
    return tuple(merged.values())


def _tool_terms(tool: Tool) -> Iterator[Term]:
    description, schema = tool.entry.get("description"), tool.entry.get("inputSchema")
    yield Term(Rule.WORDING, "description", (description,) if isinstance(description, str) else ())
    if tool.read_only:
        yield _READ_ONLY
    yield schema_term(INPUT, schema if isinstance(schema, dict) else {})
    yield from _argument_texts(schema)
    hints = dig(tool.entry, "annotations")
    yield from _note("hints", hints if isinstance(hints, dict) else {}, less=("readOnlyHint",))
    yield from _note("details", tool.entry, less=_NOT_NOTED)


def _argument_texts(schema: Any) -> Iterator[Term]:
    """Each argument has a term even with no description, so that adding one is a change of it."""
    descriptions: dict[str, set[str]] = {}
    for key, text in schemas.texts(schema, blank_descriptions=True).items():
        if described := _DESCRIPTION.fullmatch(key):
            descriptions.setdefault(_FORM.sub("", described[1]).lstrip("."), set()).add(text)
        elif " enum " not in key:
            yield Term(Rule.NOTE, f"argument {key}", (clip(text, _LONGEST_NOTE),))
    for place, texts in descriptions.items():
        name = f"argument {place}" if place else "the arguments"
        yield Term(Rule.WORDING, f"description of {name}", tuple(sorted(texts - {""})))


def _note(name: str, holder: dict[str, Any], *, less: Collection[str]) -> Iterator[Term]:
    if rest := {key: value for key, value in holder.items() if key not in less}:
        text = jsontext.canonical(_unordered(rest))
        if len(text) > _LONGEST_NOTE:
            text = f"{text[:_LONGEST_NOTE]}… {short_digest(text)}"
        yield Term(Rule.NOTE, name, (text,))


def _unordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unordered(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return sorted(map(_unordered, value), key=jsontext.canonical)
    return value


def command_terms(command: Command) -> Terms:
    terms = [Term(Rule.NOTE, "effect", (command.effect or "undeclared",))]
    if command.effect == "private":
        terms.append(Term(Rule.PROMISE, "privacy"))
    if command.read_only:
        terms.append(_READ_ONLY)
    flags = {flag for line in command.usage for flag in _FLAG.findall(line)}
    terms += [Term(Rule.PROMISE, f"flag {flag}") for flag in sorted(flags)]

    needed = [_needed(command, line) for line in command.usage]
    always = set.intersection(*({word for word in words if word in flags} for words in needed))
    terms += [Term(Rule.DEMAND, f"required flag {flag}") for flag in sorted(always)]
    fewest = min(map(_operands, needed))
    terms.append(Term(Rule.CAP, "required arguments", (str(fewest),), -fewest))
    plain = (re.sub(r"[\[\]]", " ", _FLAG_GROUP.sub(" ", line)) for line in command.usage)
    most = max(_operands(usage.arguments(command, line)) for line in plain)
    terms.append(Term(Rule.FLOOR, "arguments", number=most))
    return (*terms, Term(Rule.NOTE, "usage", tuple(sorted(command.usage))))


def _needed(command: Command, line: str) -> Words:
    """The words that a call must have. Of a choice in brackets, no one part is needed."""
    line = re.sub(r"\([^()]*\)|\{[^{}]*\}", " ", usage.required(line))
    words = usage.arguments(command, line.replace("=", " "))
    return () if "|" in words else words


def _operands(words: Words) -> int:
    """How many placeholders are not a flag's value."""
    return sum(
        bool(PLACEHOLDER.search(word)) and not word.startswith("-") and not _FLAG.fullmatch(before)
        for before, word in zip(("", *words), words, strict=False)
    )


def route_terms(route: str, manifest: Routes) -> Terms:
    reasons = sorted({write.why for write in manifest.others if write.route == route})
    if not reasons:
        return (_READ_ONLY,) if route.startswith("GET ") else ()
    # Within the effect, so that naming an old route under `others` demands nothing new.
    effect = Term(Rule.NOTE, "effect", ("others",))
    return effect, *(Term(Rule.DEMAND, f"required field {n}", within=effect.name) for n in reasons)
