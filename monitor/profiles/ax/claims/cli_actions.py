"""Claims on the commands whose result other people see. Their calls need the proof of a mock."""

import re

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim, refusals_changed_nothing
from monitor.profiles.ax.claims.requirements import rejects, succeeds, valid
from monitor.profiles.ax.evidence import CliEvidence, TextAndJson
from monitor.profiles.ax.rows import Row, fail, judge, skip
from monitor.profiles.ax.rules import envelopes
from monitor.profiles.ax.rules.documents import first_line, is_text
from monitor.profiles.ax.rules.next_steps import cli_gives_next_step
from monitor.text.jsonvalues import dig

_WHY = re.compile(r"\bwhy\b", re.ASCII | re.IGNORECASE)
_WHO_SEES = re.compile(
    r"\b(?:see|sees|seen|visible|notified|will get|will know)\b", re.ASCII | re.IGNORECASE
)
_NOBODY_IN_PARTICULAR = (
    *("other people", "others", "people", "someone", "somebody", "anyone", "anybody"),
    *("everyone", "everybody", "the audience", "recipients", "user", "users"),
)


@claim("cli.others-need-why", MUST)
def others_need_why(cli: CliEvidence) -> Rows:
    for call, _ in cli.refusals.made:
        yield judge(call, rejects(call), (_WHY.search(call.stderr), "stderr does not ask why"))
    yield from cli.refusals.skipped


@claim("cli.wrong-ref-first", MUST)
def wrong_ref_first(cli: CliEvidence) -> Rows:
    for _, call in cli.refusals.made:
        teaches = (cli_gives_next_step(call.stderr, cli.help), "stderr gives no next step")
        yield judge(call, rejects(call), teaches)
    yield from cli.refusals.skipped


@claim("cli.refusals-change-nothing", MUST)
def refusals_change_nothing(cli: CliEvidence) -> Rows:
    return refusals_changed_nothing(cli.state)


@claim("cli.others-preview", MUST)
def others_preview(cli: CliEvidence) -> Rows:
    for text, _, change in cli.previews.made:
        yield judge(
            text,
            succeeds(text),
            (_WHO_SEES.search(text.stdout), "it does not say who will see"),
            (change.identical, "the preview changed the state"),
        )
    yield from (fail(page, "its help has no --dry-run") for page in cli.without_dry_run)
    yield from cli.previews.skipped


def _not_previewed(cli: CliEvidence) -> list[Row]:
    return cli.previews.skipped + [
        skip(page.about, "it has no preview to run") for page in cli.without_dry_run
    ]


def _with_outcomes(cli: CliEvidence) -> list[TextAndJson]:
    return [pair for pair in cli.previews.made if envelopes.is_outcome(pair.json.json)]


def _without_outcomes(cli: CliEvidence) -> list[Row]:
    return _not_previewed(cli) + [
        skip(call.about, "its preview gave no outcome")
        for _, call, _ in cli.previews.made
        if not envelopes.is_outcome(call.json)
    ]


@claim("cli.outcome", SHOULD)
def outcome(cli: CliEvidence) -> Rows:
    for _, call, _ in cli.previews.made:
        planned = (dig(call.json, "state") == "planned", "its state is not planned")
        yield judge(call, valid("outcome/1", envelopes.outcome_fault(call.json)), planned)
    yield from _not_previewed(cli)


@claim("cli.fact-before-voice", SHOULD)
def fact_before_voice(cli: CliEvidence) -> Rows:
    for text, as_json, _ in _with_outcomes(cli):
        summary = as_json.json.get("summary")
        same = isinstance(summary, str) and first_line(text.stdout) == first_line(summary)
        yield judge(text, (same, "its first line is not the summary"))
    yield from _without_outcomes(cli)


@claim("cli.audience-named", SHOULD)
def audience_named(cli: CliEvidence) -> Rows:
    for _, call, _ in _with_outcomes(cli):
        who = dig(call.json, "audience", "who")
        named = is_text(who) and who.strip().lower().removesuffix(".") not in _NOBODY_IN_PARTICULAR
        yield judge(call, (named, "audience.who names nobody in particular"))
    yield from _without_outcomes(cli)
