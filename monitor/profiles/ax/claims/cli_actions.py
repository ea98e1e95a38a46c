"""Claims on the commands whose result other people see. Their calls need the proof of a mock."""

import re

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, cli_claim, refusals_changed_nothing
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


@cli_claim(
    "cli.others-need-why",
    MUST,
    applies="Each command that others see",
    check="Run it on a made-up target, without `--why`.",
    rule="A command that others see is refused without `--why`, and the error says so.",
    why="What is done in a person's name needs a reason on record.",
    fix="Require `--why`, and check it before anything else.",
)
def others_need_why(cli: CliEvidence) -> Rows:
    for call, _ in cli.refusals.made:
        yield judge(call, rejects(call), (_WHY.search(call.stderr), "stderr does not ask why"))
    yield from cli.refusals.skipped


@cli_claim(
    "cli.wrong-ref-first",
    MUST,
    applies="Each command that others see",
    check="Run it on a made-up target, with `--why`.",
    rule="An unknown target is refused, with a way to find the right one.",
    why="A guessed target sends the message to the wrong people.",
    fix="Look the target up before acting, and name the command that lists targets.",
)
def wrong_ref_first(cli: CliEvidence) -> Rows:
    for _, call in cli.refusals.made:
        teaches = (cli_gives_next_step(call.stderr, cli.help), "stderr gives no next step")
        yield judge(call, rejects(call), teaches)
    yield from cli.refusals.skipped


@cli_claim(
    "cli.refusals-change-nothing",
    MUST,
    applies="Each command that others see, and the whole run, given the state",
    check="Compare the state before and after the refused calls.",
    rule="A refused call changes nothing but a log of refusals.",
    why="An agent retries after a refusal, and trusts that the first try did nothing.",
    fix="Finish every check before the first write.",
)
def refusals_change_nothing(cli: CliEvidence) -> Rows:
    return refusals_changed_nothing(cli.state)


@cli_claim(
    "cli.others-preview",
    MUST,
    applies="Each command that others see",
    check="Run it on a real target with `--dry-run`, as text and as JSON.",
    rule="`--dry-run` says who would see the result, and changes nothing.",
    why="The person can approve only what can be shown beforehand.",
    fix="Add `--dry-run` to the command and its help, and have it name who will see.",
)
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


@cli_claim(
    "cli.outcome",
    SHOULD,
    applies="Each preview",
    check="Read its JSON.",
    rule="A preview with `--json` prints a valid `outcome/1` in state `planned`.",
    why="Planned, queued and done must never be mistaken for one another.",
    fix="Answer every action with an `outcome/1`.",
)
def outcome(cli: CliEvidence) -> Rows:
    for _, call, _ in cli.previews.made:
        planned = (dig(call.json, "state") == "planned", "its state is not planned")
        yield judge(call, valid("outcome/1", envelopes.outcome_fault(call.json)), planned)
    yield from _not_previewed(cli)


@cli_claim(
    "cli.fact-before-voice",
    SHOULD,
    applies="Each preview that gives an outcome",
    check="Compare its text with its JSON.",
    rule="The first line of the text is the first line of the outcome's `summary`.",
    why="A reader who stops after one line should have the fact, not the flourish.",
    fix="Print the summary first, and anything decorative after it.",
)
def fact_before_voice(cli: CliEvidence) -> Rows:
    for text, as_json, _ in _with_outcomes(cli):
        summary = as_json.json.get("summary")
        same = isinstance(summary, str) and first_line(text.stdout) == first_line(summary)
        yield judge(text, (same, "its first line is not the summary"))
    yield from _without_outcomes(cli)


@cli_claim(
    "cli.audience-named",
    SHOULD,
    applies="Each preview that gives an outcome",
    check="Read its `audience.who`.",
    rule='The audience is named, by more than a word such as "others" or "everyone".',
    why="Whether to send depends on who exactly will read it.",
    fix="Name the people, the room or the group in `audience.who`.",
)
def audience_named(cli: CliEvidence) -> Rows:
    for _, call, _ in _with_outcomes(cli):
        who = dig(call.json, "audience", "who")
        named = is_text(who) and who.strip().lower().removesuffix(".") not in _NOBODY_IN_PARTICULAR
        yield judge(call, (named, "audience.who names nobody in particular"))
    yield from _without_outcomes(cli)
