"""What a tool, a command or a route promises its callers, as terms that drift can compare."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.ax.evidence import Tool
from monitor.profiles.ax.inputs import Routes
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.documents import dig
from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.rules.words import PLACEHOLDER, Words
from monitor.profiles.ax.terms.arguments import argument_terms, note, wording

_READ_ONLY = Term(Rule.PROMISE, "read-only")
_FLAG = re.compile(r"(?<![\w-])--[A-Za-z][\w-]*", re.ASCII)
_FLAG_GROUP = re.compile(r"\[\s*-(?:[^\[\]]|\[[^\[\]]*\])*+\]")
#: Judged by terms of their own, or free to differ between two listings of one tool.
_NOT_NOTED = ("name", "description", "inputSchema", "annotations", "_meta")


def tool_terms(listings: Iterable[Tool]) -> Terms:
    """A name that is listed twice has the words of both, since a client may take either."""
    merged: dict[str, Term] = {}
    for term in (term for tool in listings for term in _tool_terms(tool)):
        first = merged.setdefault(term.name, term)
        if term.rule is Rule.WORDING:
            merged[term.name] = replace(first, values=tuple(sorted({*first.values, *term.values})))
    return tuple(merged.values())


def _tool_terms(tool: Tool) -> Iterator[Term]:
    yield wording("description", [tool.entry])
    if tool.read_only:
        yield _READ_ONLY
    yield from argument_terms(tool.entry.get("inputSchema"))
    hints = dig(tool.entry, "annotations")
    yield from note("hints", hints if isinstance(hints, dict) else {}, less=("readOnlyHint",))
    yield from note("details", tool.entry, less=_NOT_NOTED)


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
