"""The components of a user interface, and what can be told of one without a call."""

from typing import Any, NamedTuple

from monitor.profiles.ax.rows import Subject
from monitor.profiles.ax.rules.documents import is_text
from monitor.profiles.ax.rules.envelopes import extras, is_outcome, outcome_fault
from monitor.profiles.ax.rules.help import Help
from monitor.profiles.ax.rules.words import PLACEHOLDER, STRANGER, WHY, Words
from monitor.text.jsonvalues import dig, strings


class Component(NamedTuple):
    """An entry of the inventory's `ui`. A field that is not given is empty."""

    component: str
    id: str
    kind: str
    effect: str = ""
    twin: str = ""
    push: str = ""
    trigger: str = ""
    fields: tuple[str, ...] = ()
    listening: bool = False
    self_scoped: bool = False
    person_only: bool = False
    refuse_as: str = ""


def read_component(entry: Any) -> Component | None:
    """None for an entry that is no component."""
    match entry:
        case {"component": str(component), "id": str(id_), "kind": "read" | "action" as kind}:
            texts = {key: text for key, text in entry.items() if is_text(text)}
            return Component(
                component,
                id_,
                kind,
                effect=texts.get("effect", ""),
                twin=texts.get("twin", ""),
                push=texts.get("push", ""),
                trigger=texts.get("trigger", ""),
                fields=tuple(strings(entry.get("fields"))),
                listening=kind == "read" and entry.get("consent") == "listening",
                self_scoped=kind == "action" and entry.get("scope") == "self",
                person_only=kind == "action" and isinstance(entry.get("personOnly"), str),
                refuse_as=texts.get("refuseAs", ""),
            )
    return None


def subject(entry: Component) -> Subject:
    return Subject(f"{entry.component}.{entry.id}")


def as_stranger(twin: Words) -> Words | None:
    """A twin's words with another agent's name, or None if it has no `--agent <x>`."""
    for position, word in enumerate(twin[1:], 1):
        if twin[position - 1] == "--agent" and PLACEHOLDER.fullmatch(word):
            return (*twin[:position], STRANGER, *twin[position + 1 :])
    return None


def self_scope_fault(entry: Component, cli_help: Help) -> str:
    if as_stranger(cli_help.words_of(entry.twin)) is None:
        return "its twin has no --agent <x>"
    command = cli_help.resolve(entry.twin)
    return 'its command lacks scope "self"' if command and not command.self_scoped else ""


def consent_fault(document: object, cli_help: Help) -> str:
    """What keeps a document from being a proper request for the person's yes."""
    if not is_outcome(document) or dig(document, "state") != "needs-human":
        return "stdout is no outcome in state needs-human"
    if fault := outcome_fault(document):
        return f"the outcome is not valid: {fault}"
    if more := extras(document):
        return f"the outcome also carries {more[0]}"
    return "" if cli_help.resolve(resume_line(document)) else "human.resume.command is no command"


def resume_line(outcome: object) -> str:
    return str(dig(outcome, "human", "resume", "command"))


def with_our_reason(words: Words) -> Words:
    return tuple(
        WHY if before == "--why" else f"--why={WHY}" if word.startswith("--why=") else word
        for before, word in zip(("", *words), words, strict=False)
    )
