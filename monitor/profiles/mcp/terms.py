"""What a tool, a prompt, a template or a resource promises.

Each function takes every entry that has one name, since a client may use any of them.
"""

from collections.abc import Iterator, Sequence

from monitor import schemas
from monitor.model.terms import Rule, Term, Terms
from monitor.profiles.shared import tools
from monitor.profiles.shared.entry_texts import (
    Entry,
    Wording,
    common_texts,
    in_alert_order,
    wording_terms,
)
from monitor.text.jsonvalues import sequence, text_at


def tool_terms(entries: Sequence[Entry]) -> Terms:
    shared = tools.tool_terms(entries)
    is_open = any(term.name == "openWorldHint" and not term.number for term in shared)
    hints = (tools.effect(entries), "open-world" if is_open else "closed-world")
    is_shown = any(map(tools.is_for_model, entries))
    seen_by = "visible to the model" if is_shown else "hidden from the model"
    return (
        *shared,
        Term(Rule.CAPTION, "hints", (", ".join(hints),), expands=True),
        Term(Rule.ACCESS, "visibility", (seen_by,), int(is_shown)),
    )


def prompt_terms(entries: Sequence[Entry]) -> Terms:
    arguments = [each for entry in entries for each in _arguments(entry)]
    wording = [each for entry in entries for each in common_texts(entry, also=("arguments",))]
    for argument in arguments:
        wording += _argument_wording(argument)
    required = {text_at(each, "name") for each in arguments if each.get("required") is True}
    demands = (Term(Rule.DEMAND, f"required argument {name}") for name in required)
    return in_alert_order(*demands, *wording_terms(wording))


def resource_terms(entries: Sequence[Entry]) -> Terms:
    """Of a resource, or a template of resources."""
    wording = [
        each for entry in entries for each in common_texts(entry, also=("uri", "uriTemplate"))
    ]
    wording += (("name", text_at(entry, "name")) for entry in entries)
    types = tuple(sorted({text_at(entry, "mimeType") for entry in entries} - {""}))
    return in_alert_order(
        *([Term(Rule.NOTE, "mimeType", types)] if types else []), *wording_terms(wording)
    )


def instruction_terms(instructions: str) -> Terms:
    return in_alert_order(*wording_terms([("instructions", instructions)]))


def _arguments(prompt: Entry) -> list[Entry]:
    return [each for each in sequence(prompt.get("arguments")) if isinstance(each, dict)]


def _argument_wording(argument: Entry) -> Iterator[Wording]:
    name = text_at(argument, "name")
    for keyword, text in (
        *common_texts(argument),
        ("name", name if schemas.is_prose(name) else ""),
    ):
        yield f"argument {name}", f"{keyword}: {text}" if text.strip() else ""
