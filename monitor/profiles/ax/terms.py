"""What a tool, a command or a route promises its callers, as terms that drift can compare."""

import re
from collections.abc import Iterable

from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.ax.evidence import Tool
from monitor.profiles.ax.inputs import Routes
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.rules.words import PLACEHOLDER, Words
from monitor.profiles.shared import tools

_READ_ONLY = Term(Rule.PROMISE, "read-only")
_FLAG = re.compile(r"(?<![\w-])--[A-Za-z][\w-]*", re.ASCII)
_FLAG_GROUP = re.compile(r"\[\s*-(?:[^\[\]]|\[[^\[\]]*\])*+\]")


def tool_terms(listings: Iterable[Tool]) -> Terms:
    """As under `mcp`, but read-only is the same promise as for a command or a route."""
    terms = tools.tool_terms([tool.entry for tool in listings])
    return tuple(
        _READ_ONLY if term.name == "readOnlyHint" else term
        for term in terms
        if term.name != "readOnlyHint" or term.number
    )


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
    # Nested under `effect`, so that adding an existing route to `others` is not a weakening.
    effect = Term(Rule.NOTE, "effect", ("others",))
    return effect, *(Term(Rule.DEMAND, f"required field {n}", within=effect.name) for n in reasons)
