"""What clients and model providers refuse in a valid tool. Each source was read in December 2026.

Limits move, and some clients repair a schema before they send it. No provider was called.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from monitor.profiles.mcp import metaschemas, volatile
from monitor.profiles.mcp.metaschemas import Schema
from monitor.profiles.shared.entry_texts import Entry
from monitor.secrets import masking
from monitor.text import jsontext
from monitor.text.jsonvalues import mapping, sequence, strings

_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_ARGUMENT = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_GEMINI_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.-]{0,63}")
_UNIONS = ("oneOf", "allOf", "anyOf")
#: Escapes and classes are matched too, so that `\(?=` and `[(?=]` are passed over.
_LOOKAROUND = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?|(\(\?<?[=!])", re.DOTALL)
_PROPERTY_ESCAPE = re.compile(r"(\\[pP]\{)|\\.", re.DOTALL)
_IS_PROPERTY = re.compile(r"(?:^|\.)properties\.[^.]*\.$")
_WALKED_BY_VSCODE = metaschemas.APPLICATORS_7 - {"definitions", "additionalItems", "propertyNames"}


class Tool:
    """One entry, with what a rule may need to know of its list."""

    def __init__(self, entry: Entry, server: str, names: Counter[str]) -> None:
        self.name: str = entry["name"]
        self.input = mapping(entry.get("inputSchema"))
        self.output = mapping(entry.get("outputSchema"))
        self.server = server
        self.names = names

    @cached_property
    def nodes(self) -> list[tuple[str, Schema]]:
        return list(metaschemas.subschemas(self.input))


def tools_of(entries: Sequence[Entry], server: str) -> list[Tool]:
    names = Counter(each["name"] for each in entries)
    return [Tool(each, server, names) for each in entries]


class ClientRule(NamedTuple):
    client: str
    #: It names the terms of a baseline, so rewording it needs a new revision of the profile.
    refuses: str
    #: Where a tool breaks the rule. The text is empty if there is no more to say.
    find: Callable[[Tool], Iterable[str]]
    #: A public report, as `owner/repository#number`, or a file of the vendor's; and its date.
    source: str
    date: str
    effect: str = "every request fails"
    #: The list is at fault, and none of its tools.
    of_list: bool = False


def _unmasked(name: str) -> str:
    """The shortest that a name can have been before we masked it."""
    return name.replace(volatile.MASK, "x").replace(masking.MASK, "x")


def _name_outside(allowed: re.Pattern[str]) -> Callable[[Tool], Iterable[str]]:
    return lambda tool: [] if allowed.fullmatch(_unmasked(tool.name)) else [""]


def _bad_arguments(tool: Tool) -> Iterator[str]:
    names = sorted(mapping(tool.input.get("properties")))
    return (jsontext.brief(name) for name in names if not _ARGUMENT.fullmatch(_unmasked(name)))


def _repeated_name(tool: Tool) -> list[str]:
    return [""] if tool.names[tool.name] > 1 and _unmasked(tool.name) == tool.name else []


def _too_long_together(tool: Tool) -> list[str]:
    length = max(len(tool.server), 1) + len(_unmasked(tool.name))
    under = jsontext.brief(tool.server) if tool.server else "a name of one letter"
    return [f"{length} with the server as {under}"] if length >= 60 else []


def _too_many(tool: Tool) -> list[str]:
    return [f"{len(tool.names):,} are listed"] if len(tool.names) > 128 else []


def _no_properties(tool: Tool) -> list[str]:
    return [] if "properties" in tool.input else [""]


def _at_top(*keywords: str) -> Callable[[Tool], Iterable[str]]:
    return lambda tool: [each for each in keywords if each in tool.input]


def _where(
    test: Callable[[Schema], Any], applicators: frozenset[str] | None = None
) -> Callable[[Tool], Iterator[str]]:
    def find(tool: Tool) -> Iterator[str]:
        nodes = metaschemas.subschemas(tool.input, applicators) if applicators else tool.nodes
        return (path.removesuffix(".") for path, node in nodes if test(node))

    return find


def _not_2020(*keywords: str) -> Callable[[Tool], Iterator[str]]:
    """In these keywords, or else in any."""
    dialect = {key: metaschemas.DRAFT_2020[key] for key in keywords or metaschemas.DRAFT_2020}
    return lambda tool: (
        path + each
        for path, node in tool.nodes
        for each in metaschemas.invalid_keywords(node, dialect)
    )


def _closed_output_tuples(tool: Tool) -> Iterator[str]:
    """A draft-07 validator ignores `prefixItems`, and so holds every item to `items: false`."""
    for path, node in metaschemas.subschemas(tool.output):
        if node.get("prefixItems") and node.get("items") is False:
            yield path.removesuffix(".")


def _not_draft_7(tool: Tool) -> Iterator[str]:
    for path, node in metaschemas.subschemas(tool.input, metaschemas.APPLICATORS_7):
        for each in metaschemas.invalid_keywords(node, metaschemas.COERCED_DRAFT_7):
            # Two values that differ may be equal once they are masked.
            if not any(_unmasked(v) != v for v in map(str, sequence(node.get(each.split()[0])))):
                yield path + each


def _untyped(tool: Tool) -> Iterator[str]:
    for path, node in tool.nodes:
        if _IS_PROPERTY.search(path) and node.keys().isdisjoint(("type", "$ref", *_UNIONS)):
            yield path.removesuffix(".")


def _may_be_bare_array(node: Schema) -> bool:
    return "array" in (node.get("type"), *sequence(node.get("type"))) and "items" not in node


def _is_bare_array(node: Schema) -> bool:
    return node.get("type") == "array" and node.get("items") in (None, False, "")


def _pattern_with(syntax: re.Pattern[str]) -> Callable[[Schema], bool]:
    return lambda node: isinstance(text := node.get("pattern"), str) and any(syntax.findall(text))


def _has_other_enum(node: Schema) -> bool:
    return any(not isinstance(each, str) for each in sequence(node.get("enum")))


def _requires_undefined(node: Schema) -> bool:
    undefined = set(strings(node.get("required"))) - mapping(node.get("properties")).keys()
    return node.get("type") == "object" and bool(undefined)


_BAD_NAME = "a name outside [a-zA-Z0-9_-]{1,64}"
_TOP_UNION = "a union at the top of the input"
_BARE_ARRAY = "an array with no items"
_NORMALIZER = "microsoft/vscode-copilot-chat, toolSchemaNormalizer.ts"

# fmt: off
RULES = (
    ClientRule("claude", _TOP_UNION, _at_top(*_UNIONS),
               "makenotion/notion-mcp-server#341", "2026-08"),
    ClientRule("claude", "an argument's name outside [a-zA-Z0-9_.-]{1,64}", _bad_arguments,
               "freee/freee-mcp#35", "2025-08"),
    ClientRule("claude", "an input that is not JSON Schema 2020-12", _not_2020(),
               "Dokploy/mcp#74", "2026-08"),
    ClientRule("claude", _BAD_NAME, _name_outside(_NAME),
               "loomle/loomle#168", "2026-06", "the whole server is lost"),
    ClientRule("claude", "a name that is listed twice", _repeated_name,
               "kesslerio/attio-mcp-server#284", "2025-05"),

    ClientRule("openai", _BAD_NAME, _name_outside(_NAME),
               "OpenAI's API reference, FunctionDefinition", "2026-10"),
    ClientRule("openai", _TOP_UNION, _at_top(*_UNIONS),
               "makenotion/notion-mcp-server#340", "2026-08"),
    ClientRule("openai", "enum or not at the top of the input", _at_top("enum", "not"),
               "openai/codex#26993", "2026-06"),
    ClientRule("openai", "a malformed type, items or properties",
               _not_2020("type", "items", "properties"),
               "advanced-security/codeql-development-mcp-server#262", "2026-04"),
    ClientRule("openai", "an input with no properties", _no_properties,
               "github/github-mcp-server#1548", "2025-12"),
    ClientRule("openai", _BARE_ARRAY, _where(_may_be_bare_array),
               "spacelift-io/spacectl#402", "2026-03"),
    ClientRule("openai", "a lookaround in a pattern", _where(_pattern_with(_LOOKAROUND)),
               "can1357/oh-my-pi#2784", "2026-06"),
    ClientRule("openai", r"\p{…} in a pattern", _where(_pattern_with(_PROPERTY_ESCAPE)),
               "agigante80/actual-mcp-server#293", "2026-07"),

    ClientRule("cursor", "a name of 60 characters or more with the server's", _too_long_together,
               "ComposioHQ/composio#2788", "2026-02", "the tool is left out"),
    ClientRule("cursor", "prefixItems with items: false in the output", _closed_output_tuples,
               "ScriptedAlchemy/agent-bundle#580", "2026-09", "the tool's results are refused"),

    ClientRule("vscode", _BARE_ARRAY, _where(_is_bare_array, _WALKED_BY_VSCODE),
               _NORMALIZER, "2026-12"),
    ClientRule("vscode", "an input that is not JSON Schema draft-07", _not_draft_7,
               _NORMALIZER, "2026-12"),
    ClientRule("vscode", "more than 128 tools", _too_many,
               "microsoft/vscode#337428", "2026-09", of_list=True),

    ClientRule("gemini", "an empty string in an enum",
               _where(lambda node: "" in sequence(node.get("enum"))),
               "sbroenne/mcp-server-excel#607", "2026-04"),
    ClientRule("gemini", "an enum of other than strings", _where(_has_other_enum),
               "google-gemini/gemini-cli#4415", "2025-07"),
    ClientRule("gemini", "exclusiveMinimum or exclusiveMaximum",
               _where(lambda node: node.keys() & {"exclusiveMinimum", "exclusiveMaximum"}),
               "modelcontextprotocol/servers#1624", "2025-04"),
    ClientRule("gemini", "a list as type", _where(lambda node: isinstance(node.get("type"), list)),
               "nanbingxyz/5ire#218", "2025-04"),
    ClientRule("gemini", "a property with no type", _untyped,
               "google-gemini/gemini-cli#4400", "2025-07"),
    ClientRule("gemini", "const", _where(lambda node: "const" in node),
               "zed-industries/zed#45552", "2025-12"),
    ClientRule("gemini", _BARE_ARRAY, _where(_may_be_bare_array),
               "boshyxd/robloxstudio-mcp#72", "2026-03"),
    ClientRule("gemini", "a required property that is not defined", _where(_requires_undefined),
               "moltis-org/moltis#747", "2026-04"),
    ClientRule("gemini", f"a name outside {_GEMINI_NAME.pattern}", _name_outside(_GEMINI_NAME),
               "mixelpixx/KiCAD-MCP-Server#7", "2025-11"),
)
# fmt: on

#: Claude Code shows a model no more of a description or the instructions. It refuses nothing.
#: anthropics/claude-code#41593, 2026-03
LONGEST_TEXT = {"claude": 2048}
