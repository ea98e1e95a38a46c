"""Claims that what a person can do in an interface, an agent can do or is plainly refused."""

from collections.abc import Iterator

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim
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


@claim("ui.twin-exists", MUST)
def twin_exists(ui: UiEvidence) -> Rows:
    for entry, line in _twins(ui):
        exists = (ui.help.resolve(line), f"`{line}` is no command")
        yield judge(subject(entry), (line, "it has no twin"), exists)


@claim("ui.twin-effect-matches", MUST)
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


@claim("ui.reserved-person-only", MUST)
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


@claim("ui.person-only-refuses", MUST)
def person_only_refuses(ui: UiEvidence) -> Rows:
    for entry in (entry for entry in ui.components if entry.person_only):
        if not entry.refuse_as:
            yield fail(subject(entry), "it has no refuseAs")
        if entry.twin:
            yield fail(subject(entry), "it has a twin")
    yield from (_person_only_row(entry, pair, ui.help) for entry, pair in ui.person_only.made)
    yield from ui.person_only.skipped


@claim("ui.self-scope-refuses", MUST)
def self_scope_refuses(ui: UiEvidence) -> Rows:
    for entry in ui.components:
        if entry.self_scoped and (fault := self_scope_fault(entry, ui.help)):
            yield fail(subject(entry), fault)
    for pair in ui.strangers.made:
        text = judge(pair.text, rejects_as_usage(pair.text, ui.help))
        as_json = judge(pair.json, rejects(pair.json), prints_refusal(pair.json))
        yield _refused_twice(pair, text, as_json)
    yield from ui.strangers.skipped


@claim("ui.read-fields", SHOULD)
def read_fields(ui: UiEvidence) -> Rows:
    for entry, call in ui.reads.made:
        missing = sorted(set(entry.fields) - keys_within(call.json))
        yield judge(call, succeeds(call), (not missing, f"its JSON lacks {', '.join(missing)}"))
    yield from ui.reads.skipped


@claim("ui.listening-needs-yes", MUST)
def listening_needs_yes(ui: UiEvidence) -> Rows:
    for call in ui.before_consent.made:
        fault = consent_fault(call.json, ui.help)
        yield judge(call, (call.in_time, "expected an answer"), (not fault, fault))
    yield from ui.before_consent.skipped


@claim("cli.listening-push-filtered", MUST)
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


@claim("cli.listening-cursor", SHOULD)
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
