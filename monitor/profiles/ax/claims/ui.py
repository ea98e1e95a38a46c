"""Claims that what a person can do in an interface, an agent can do or is plainly refused."""

from collections.abc import Iterator

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, ui_claim
from monitor.profiles.ax.claims.requirements import (
    prints_refusal,
    rejects,
    rejects_as_usage,
    succeeds,
)
from monitor.profiles.ax.evidence import TextAndJson, UiEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, fail, judge, skip
from monitor.profiles.ax.rules.components import Component, consent_fault, self_scope_fault, subject
from monitor.profiles.ax.rules.documents import elements, keys_within
from monitor.profiles.ax.rules.envelopes import extras, is_outcome
from monitor.profiles.ax.rules.help import Help
from monitor.profiles.ax.rules.person_only import is_reserved
from monitor.text.jsonvalues import dig


def _twins(ui: UiEvidence) -> Iterator[tuple[Component, str]]:
    for entry in ui.components:
        if entry.twin or not entry.person_only:
            yield entry, entry.twin
        if entry.push:
            yield entry, entry.push


@ui_claim(
    "ui.twin-exists",
    MUST,
    applies="Each `twin` and `push` in the inventory",
    check="Look it up in help JSON.",
    rule="A component's twin is a command of the CLI.",
    why="A button with no command is closed to an agent.",
    fix="Add the command, or correct the twin.",
)
def twin_exists(ui: UiEvidence) -> Rows:
    for entry, line in _twins(ui):
        exists = (ui.help.resolve(line), f"`{line}` is no command")
        yield judge(subject(entry), (line, "it has no twin"), exists)


@ui_claim(
    "ui.twin-effect-matches",
    MUST,
    applies="Each `twin` and `push` in the inventory",
    check="Compare the component with its command in help JSON.",
    rule="An action and its twin have the same effect, and a read's twin is a private read.",
    why="The command line must not be a quieter way to do a public thing.",
    fix="Declare the same effect on both sides.",
)
def twin_effect_matches(ui: UiEvidence) -> Rows:
    for entry, line in _twins(ui):
        command, about = ui.help.resolve(line), subject(entry)
        if command is None:
            yield skip(about, "its twin is no command")
        elif entry.kind == "read":
            yield judge(about, (command.is_private_read, f"{command.name} is no private read"))
        else:
            same = command.effect and command.effect == entry.effect
            yield judge(about, (same, f"{command.name} has another effect"))


@ui_claim(
    "ui.reserved-person-only",
    MUST,
    applies="Each action whose id is reserved, such as `unmute` or `share-screen`",
    check="Read its entry in the inventory.",
    rule="Actions that open a microphone, a camera, a recording or a call are person-only.",
    why="Only the person can agree to be heard, seen or recorded.",
    fix="Give the action a `personOnly` reason and a `refuseAs`, and remove its twin.",
)
def reserved_person_only(ui: UiEvidence) -> Rows:
    for entry in ui.components:
        if entry.kind == "action" and is_reserved(entry.id):
            yield judge(subject(entry), (entry.person_only, "it is not marked personOnly"))


def _refused_twice(pair: TextAndJson, text: Row, as_json: Row) -> Row:
    """The first that fails of the text call, the JSON call and the state."""
    state = judge(
        pair.text, (pair.delta.only_refusals, "the state changed"), output=str(pair.delta)
    )
    return next((row for row in (text, as_json) if row.mark is RowVerdict.FAIL), state)


def _person_only_row(entry: Component, pair: TextAndJson, cli_help: Help) -> Row:
    reason = cli_help.person_only.get(" ".join(cli_help.words_of(entry.refuse_as)))
    text = judge(
        pair.text,
        rejects_as_usage(pair.text, cli_help),
        (reason is not None, "personOnly in help JSON does not list it"),
        ((reason or "").rstrip(".") in pair.text.stderr, "stderr lacks the reason given in help"),
    )
    as_json = judge(pair.json, rejects_as_usage(pair.json, cli_help), prints_refusal(pair.json))
    return _refused_twice(pair, text, as_json)


@ui_claim(
    "ui.person-only-refuses",
    MUST,
    applies="Each person-only action",
    check="Run its `refuseAs`, as text and as JSON. This needs the proof of a mock.",
    rule="A person-only action has no twin, and its words are refused with the reason from help.",
    why='"Unknown command" sends an agent looking for another way in.',
    fix="List the words under `personOnly` in help, and refuse them with that reason.",
)
def person_only_refuses(ui: UiEvidence) -> Rows:
    for entry in (entry for entry in ui.components if entry.person_only):
        if not entry.refuse_as:
            yield fail(subject(entry), "it has no refuseAs")
        if entry.twin:
            yield fail(subject(entry), "it has a twin")
    yield from (_person_only_row(entry, pair, ui.help) for entry, pair in ui.person_only.made)
    yield from ui.person_only.skipped


@ui_claim(
    "ui.self-scope-refuses",
    MUST,
    applies='Each action with `scope: "self"`',
    check="Run its twin for another agent, as text and as JSON. This needs the proof of a mock.",
    rule="A self-scoped command is declared so, and refuses to act for another agent.",
    why="One agent must not be able to move or dismiss another.",
    fix='Declare `scope: "self"`, take `--agent <x>`, and refuse any agent but the caller.',
)
def self_scope_refuses(ui: UiEvidence) -> Rows:
    for entry in ui.components:
        if entry.self_scoped and (fault := self_scope_fault(entry, ui.help)):
            yield fail(subject(entry), fault)
    for pair in ui.strangers.made:
        text = judge(pair.text, rejects_as_usage(pair.text, ui.help))
        as_json = judge(pair.json, rejects(pair.json), prints_refusal(pair.json))
        yield _refused_twice(pair, text, as_json)
    yield from ui.strangers.skipped


@ui_claim(
    "ui.read-fields",
    SHOULD,
    applies="Each read in the inventory",
    check="Run its twin with `--json`; a listening read, once consent is given.",
    rule="A read's twin returns each of the fields that the component shows.",
    why="The agent should know what the person can see.",
    fix="Add the missing fields to the twin's JSON.",
)
def read_fields(ui: UiEvidence) -> Rows:
    for entry, call in ui.reads.made:
        missing = sorted(set(entry.fields) - keys_within(call.json))
        yield judge(call, succeeds(call), (not missing, f"its JSON lacks {', '.join(missing)}"))
    yield from ui.reads.skipped


@ui_claim(
    "ui.listening-needs-yes",
    MUST,
    applies='Each read with `consent: "listening"`',
    check="Before any consent, run its twin, and its push with the trigger.",
    rule="Until the person agrees, a listening read gives only a `needs-human` outcome.",
    why="What people say in a meeting is not an agent's to read unasked.",
    fix="Answer `needs-human`, with the command that gives consent and none of the content.",
)
def listening_needs_yes(ui: UiEvidence) -> Rows:
    for call in ui.before_consent.made:
        fault = consent_fault(call.json, ui.help)
        yield judge(call, (call.in_time, "expected an answer"), (not fault, fault))
    yield from ui.before_consent.skipped


@ui_claim(
    "cli.listening-push-filtered",
    MUST,
    applies="Each listening read that streams",
    check="Run its push with no trigger.",
    rule="A stream of everything said is refused, and the refusal names the trigger.",
    why="An agent should hear what concerns it, and not the whole room.",
    fix="Require the trigger, and put no content in the refusal.",
)
def listening_push_filtered(ui: UiEvidence) -> Rows:
    for entry, call in ui.unfiltered.made:
        printed = call.documents or []
        others = [document for document in printed if not is_outcome(document)]
        leaks = keys_within(others).intersection(entry.fields) or any(
            extras(document) for document in printed if is_outcome(document)
        )
        flag = entry.trigger.split()[0]
        yield judge(
            call,
            rejects(call),
            prints_refusal(call),
            (not leaks, "the refusal carries more than a refusal"),
            (any(flag in stream for stream in call.streams), f"it does not name {flag}"),
        )
    yield from ui.unfiltered.skipped


@ui_claim(
    "cli.listening-cursor",
    SHOULD,
    applies="Each listening read",
    check="Give consent, read, and read again from the cursor. This needs the proof of a mock.",
    rule="A listening read gives a `cursor`, and a read from it repeats nothing.",
    why="Without one, each look costs the whole transcript again.",
    fix="Return a `cursor`, and accept it back as `--cursor`.",
)
def listening_cursor(ui: UiEvidence) -> Rows:
    for first, second in ui.cursors.made:
        if second is None:
            yield fail(first, "it gave no cursor")
            continue
        yield judge(
            second,
            succeeds(second),
            (isinstance(dig(second.json, "cursor"), str), "it gave no cursor"),
            (set(elements(first.json)).isdisjoint(elements(second.json)), "it repeats an element"),
        )
    yield from ui.cursors.skipped
