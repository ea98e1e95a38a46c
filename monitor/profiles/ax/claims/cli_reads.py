"""Claims on a CLI's reads and waits."""

import re
from typing import Any

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim, reads_changed_nothing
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


@claim("cli.read-json", SHOULD)
def read_json(cli: CliEvidence) -> Rows:
    yield from (_json_row(read.json, cli.help.codes.findings) for read in cli.reads.made)
    yield from cli.reads.skipped


@claim("cli.check-verdict", SHOULD)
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


@claim("cli.text-refs", SHOULD)
def text_refs(cli: CliEvidence) -> Rows:
    for as_json, text, *_ in cli.reads.made:
        passed = _json_row(as_json, cli.help.codes.findings).mark is RowVerdict.PASS
        if text and passed and (listed := refs(as_json.json)):
            missing = _first_missing(listed, text.stdout)
            fault = (missing is None, "a ref is missing from the text")
            yield judge(text, succeeds(text), fault, output=missing)


@claim("cli.reads-stay-reads", MUST)
def reads_stay_reads(cli: CliEvidence) -> Rows:
    return reads_changed_nothing(cli.state)


@claim("cli.wait-on-refs", MUST)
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


@claim("cli.wait-typed", SHOULD)
def wait_typed(cli: CliEvidence) -> Rows:
    for _, call, _ in cli.waits.made:
        yield judge(call, valid("wait/1", envelopes.wait_fault(call.json)))
    yield from cli.waits.skipped


def _events(call: Call) -> list[Any] | None:
    for events in (call.json, dig(call.json, "events")):
        if isinstance(events, list):
            return events
    return call.documents if len(call.documents or ()) > 1 else None


@claim("cli.work-events", SHOULD)
def work_events(cli: CliEvidence) -> Rows:
    for call in cli.events.made:
        events = _events(call)
        fault = next(filter(None, map(envelopes.work_event_fault, events or ())), "")
        listed = (events is not None, "stdout is no list of events")
        yield judge(call, listed, valid("work-event/1", fault))
    yield from cli.events.skipped
