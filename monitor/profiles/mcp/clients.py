"""`client:NAME`: the tools that a client would refuse.

The finding always passes, and has a term for each refusal. So one that was there on day one is
shown and not told, and it hides no later one.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.profiles.mcp.client_rules import LONGEST_TEXT, RULES, ClientRule, Tool, tools_of
from monitor.profiles.shared.tools import is_for_model
from monitor.text.jsonvalues import dig, text_at
from monitor.text.strings import clip, counted

_NAMED = 3


def findings(
    clients: Sequence[str], listed: Sequence[Any], server: str, instructions: str
) -> Iterator[Finding]:
    """`server` is the name under which a client knows the server."""
    entries = [e for e in listed if isinstance(dig(e, "name"), str) and is_for_model(e)]
    tools = tools_of(entries, server)
    texts = {each["name"]: text_at(each, "description") for each in entries}
    for client in clients:
        found = {rule: _refused(rule, tools) for rule in RULES if rule.client == client}
        refusals = {rule: places for rule, places in found.items() if places}
        terms = (_term(rule, *each) for rule, places in refusals.items() for each in places.items())
        warnings = [_warning(rule, places) for rule, places in refusals.items()]
        yield Finding(
            "client",
            client,
            Outcome.PASS,
            _observed(refusals),
            terms=tuple(terms),
            listed=False,
            warnings=(*warnings, *_cut_texts(client, texts | {"the instructions": instructions})),
        )


def _refused(rule: ClientRule, tools: Sequence[Tool]) -> dict[str, str]:
    """By a tool's name, the first place at which it breaks the rule."""
    found = {}
    for tool in tools[:1] if rule.of_list else tools:
        if (place := next(iter(rule.find(tool)), None)) is not None:
            found["the list" if rule.of_list else tool.name] = clip(place, 160)
    return found


def _term(rule: ClientRule, name: str, place: str) -> Term:
    """The place is no part of its name, since frameworks move things about in a schema."""
    subject = f"refusal of {name} for {rule.refuses}"
    said = f"({'; '.join(filter(None, (place, rule.effect)))})"
    return Term(Rule.DEMAND, subject, (said,), about="" if rule.of_list else f"tool:{name}")


def _observed(refusals: dict[ClientRule, dict[str, str]]) -> str:
    if any(rule.of_list for rule in refusals):
        return "refuses the list"
    names = {name for places in refusals.values() for name in places}
    return f"refuses {counted(len(names), 'tool')}" if names else "takes every tool"


def _warning(rule: ClientRule, places: dict[str, str]) -> str:
    (name, place), *others = places.items()
    which = _some([clip(name, 80) + f" ({place})" * bool(place), *(clip(n, 80) for n, _ in others)])
    return f"Refuses {rule.refuses}, so {rule.effect}: {which}. Source: {rule.source}"


def _cut_texts(client: str, texts: dict[str, str]) -> Iterator[str]:
    longest = LONGEST_TEXT.get(client)
    if longest and (cut := [clip(name, 80) for name, text in texts.items() if text[longest:]]):
        yield f"Shows a model only the first {longest:,} characters of: {_some(cut)}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + f" and {more:,} more" * (more > 0)
