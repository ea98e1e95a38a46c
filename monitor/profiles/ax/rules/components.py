"""What can be told of a component without calling anything."""

from monitor.profiles.ax.inputs import Component
from monitor.profiles.ax.rows import Subject
from monitor.profiles.ax.rules.envelopes import extras, is_outcome, outcome_fault
from monitor.profiles.ax.rules.help import Help
from monitor.profiles.ax.rules.words import PLACEHOLDER, STRANGER, WHY, Words
from monitor.text.jsonvalues import dig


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
