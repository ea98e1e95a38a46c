"""Claims on a CLI's reads and waits."""

import re
from typing import Any

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, cli_claim, reads_changed_nothing
from monitor.profiles.ax.claims.requirements import is_quiet, succeeds, valid
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, Subject, judge, skip
from monitor.profiles.ax.rules import envelopes
from monitor.profiles.ax.rules.documents import NOT_JSON, first_line, parse_lines, refs
from monitor.text.jsonvalues import dig

_ANSI = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]")
_DURATION = re.compile(r"(?:under )?\b(?:\d++m )?\d++(?:\.\d++)?s\b", re.ASCII)
_STILL_WAITING = ("resume", "--cursor", "nothing yet", "nothing happened")


def _json_row(call: Call, findings_code: int | None) -> Row:
    if call.timed_out:  # It may be a stream.
        if not call.stdout.strip():
            return skip(call.about, "it printed nothing before its time was up")
        return judge(call, (parse_lines(call.stdout), "a line of stdout is not JSON"))
    reports_findings = (
        envelopes.is_checks_report(call.json)
        and findings_code is not None
        and call.json.get("exitCode") == call.code == findings_code
    )
    return judge(
        call,
        (call.code == 0 or reports_findings, "expected exit 0"),
        (call.json is not NOT_JSON, "stdout is not one JSON document"),
        is_quiet(call),
    )


@cli_claim(
    "cli.read-json",
    SHOULD,
    applies="Each read",
    check="Run it with `--json`.",
    rule="A read with `--json` prints one JSON document and nothing else, with exit 0.",
    why="One stray line makes the whole answer unparseable.",
    fix="Under `--json`, print the document and leave stderr empty.",
)
def read_json(cli: CliEvidence) -> Rows:
    yield from (_json_row(read.json, cli.help.codes.findings) for read in cli.reads.made)
    yield from cli.reads.skipped


@cli_claim(
    "cli.check-verdict",
    SHOULD,
    applies="Each read that gives a `checks/1` report",
    check="Run it again as text.",
    rule="A check's first line holds its summary, and both forms exit with its `exitCode`.",
    why="The first line and the exit code may be all that is read.",
    fix="Print the summary first, and exit with the report's own code.",
)
def check_verdict(cli: CliEvidence) -> Rows:
    checks = [
        (read.json, read.text)
        for read in cli.reads.made
        if read.text and envelopes.is_checks_report(read.json.json)
    ]
    if not checks:
        yield skip(Subject("reads"), "no read gives a checks report", not_applicable=True)
    for as_json, text in checks:
        summary = _DURATION.sub("…", as_json.json["summary"])
        opening = _DURATION.sub("…", first_line(_ANSI.sub("", text.stdout)))
        agree = text.in_time and text.code == as_json.code == as_json.json.get("exitCode")
        yield judge(
            text,
            (summary in opening, "its first line lacks the summary"),
            (agree, "the two forms do not both exit with the report's exitCode"),
        )


def _first_missing(parts: list[str], text: str) -> str | None:
    """Each search starts where the last ended, so a long list in the same order takes one pass."""
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0 and (position := text.find(part)) < 0:
            return part
    return None


@cli_claim(
    "cli.text-refs",
    SHOULD,
    applies="Each read whose JSON lists refs",
    check="Run it again as text.",
    rule="The text form of a read shows every ref that its JSON lists.",
    why="The next command needs the ref, and should not need a second read to get it.",
    fix="Print each item's ref beside it.",
)
def text_refs(cli: CliEvidence) -> Rows:
    for as_json, text, *_ in cli.reads.made:
        passed = _json_row(as_json, cli.help.codes.findings).mark is RowVerdict.PASS
        if text and passed and (listed := refs(as_json.json)):
            missing = _first_missing(listed, text.stdout)
            fault = (missing is None, "a ref is missing from the text")
            yield judge(text, succeeds(text), fault, output=missing)


@cli_claim(
    "cli.reads-stay-reads",
    MUST,
    applies="The CLI, given its state",
    check="Compare the state before and after all the reads.",
    rule="Reads leave the state as it was.",
    why="An agent looks freely only if looking marks nothing as read or done.",
    fix="Move the write into a command of its own.",
)
def reads_stay_reads(cli: CliEvidence) -> Rows:
    return reads_changed_nothing(cli.state)


@cli_claim(
    "cli.wait-on-refs",
    MUST,
    applies="The `watch` or `wait` command",
    check="Run it on a ref that a read gave, with `--timeout 1s`.",
    rule="The wait command takes a ref from a read, and returns when its timeout is up.",
    why="Without it, the only way to wait for a reply is to poll.",
    fix="Accept the refs that reads print, and on a timeout say how to resume.",
)
def wait_on_refs(cli: CliEvidence) -> Rows:
    codes = cli.help.codes
    for call, *_ in cli.waits.made:
        says_so = any(word in text.lower() for text in call.streams for word in _STILL_WAITING)
        yield judge(
            call,
            (call.in_time, "it ignored its timeout"),
            (call.code != codes.usage, "it took the call for a usage error"),
            (call.code in (0, codes.wait) or says_so, "it failed, and did not say how to resume"),
        )
    yield from cli.waits.skipped


@cli_claim(
    "cli.wait-typed",
    SHOULD,
    applies="The `watch` or `wait` command",
    check="Run the same wait with `--json`.",
    rule="A wait with `--json` prints a valid `wait/1`.",
    why='"Nothing yet" and "it is gone" call for different next steps.',
    fix="Print a `wait/1`, with its state and the command that resumes it.",
)
def wait_typed(cli: CliEvidence) -> Rows:
    for _, call, _ in cli.waits.made:
        yield judge(call, valid("wait/1", envelopes.wait_fault(call.json)))
    yield from cli.waits.skipped


def _events(call: Call) -> list[Any] | None:
    for events in (call.json, dig(call.json, "events")):
        if isinstance(events, list):
            return events
    return call.documents if len(call.documents or ()) > 1 else None


@cli_claim(
    "cli.work-events",
    SHOULD,
    applies="The CLI, given an events call",
    check="Run that call.",
    rule="The work log is a list of valid `work-event/1` records.",
    why="The person needs to see who did what, for whom and why.",
    fix="Record each action, handoff and wait as a `work-event/1`.",
)
def work_events(cli: CliEvidence) -> Rows:
    for call in cli.events.made:
        events = _events(call)
        fault = next(filter(None, map(envelopes.work_event_fault, events or ())), "")
        listed = (events is not None, "stdout is no list of events")
        yield judge(call, listed, valid("work-event/1", fault))
    yield from cli.events.skipped
