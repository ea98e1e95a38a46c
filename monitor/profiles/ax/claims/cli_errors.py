"""Claims on how a CLI answers a mistake."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim
from monitor.profiles.ax.claims.requirements import rejects, rejects_as_usage
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Requirement, judge
from monitor.profiles.ax.rules.documents import filled_lines
from monitor.profiles.ax.rules.next_steps import cli_gives_next_step, names
from monitor.profiles.ax.rules.words import NO_SUCH_FLAG
from monitor.text.jsonvalues import dig


@claim("cli.unknown-command", SHOULD)
def unknown_command(cli: CliEvidence) -> Rows:
    cli_help = cli.help
    for call in cli.unknown_command.made:
        named = sum(names(call.stderr, word) for word in cli_help.first_words)
        points = any(f"{cli_help.name} {word}" in call.stderr for word in ("--help", "help"))
        yield judge(
            call,
            rejects_as_usage(call, cli_help),
            (cli_help.commands, "no command is known"),
            (
                points or 2 * named >= len(cli_help.first_words),
                "stderr points to no commands or help",
            ),
        )
    yield from cli.unknown_command.skipped


@claim("cli.ambiguous-verbs", MUST)
def ambiguous_verbs(cli: CliEvidence) -> Rows:
    for call in cli.verbs.made:
        named = any(names(call.stderr, c.name) for c in cli.help.commands if c.name != "help")
        yield judge(call, rejects(call), (named, "stderr names no command"))
    yield from cli.verbs.skipped


@claim("cli.missing-arg", SHOULD)
def missing_arg(cli: CliEvidence) -> Rows:
    yield from (judge(call, rejects_as_usage(call, cli.help)) for call in cli.bare.made)
    yield from cli.bare.skipped


def _refuses_flag(call: Call, flag: str) -> tuple[Requirement, ...]:
    return rejects(call), (flag in call.stderr, f"stderr does not name {flag}")


@claim("cli.unknown-flag", MUST)
def unknown_flag(cli: CliEvidence) -> Rows:
    for read in cli.reads.made:
        yield judge(read.unknown_flag, *_refuses_flag(read.unknown_flag, NO_SUCH_FLAG))
        if read.typo:
            call, sent, _ = read.typo
            yield judge(call, *_refuses_flag(call, sent))
    # The standard omits a read that lacks a sample, but skips one that lacks the proof of a mock.
    yield from (row for row in cli.reads.skipped if not row.not_applicable)


@claim("cli.flag-suggest", SHOULD)
def flag_suggest(cli: CliEvidence) -> Rows:
    for call, sent, real in (read.typo for read in cli.reads.made if read.typo):
        suggests = (real in call.stderr, f"stderr does not suggest {real}")
        yield judge(call, *_refuses_flag(call, sent), suggests)


def _errors(cli: CliEvidence) -> list[Call]:
    return [call for call in cli.invalid_calls if call.rejects]


@claim("cli.one-line-error", SHOULD)
def one_line_error(cli: CliEvidence) -> Rows:
    for call in _errors(cli):
        count = len(filled_lines(call.stderr))
        typed = "--json" in call.args and isinstance(dig(call.json, "error"), dict)
        yield judge(
            call,
            (count == 1, f"stderr has {count} lines"),
            (typed or not call.stdout.strip(), "it also wrote to stdout"),
        )


@claim("cli.error-teaches", SHOULD)
def error_teaches(cli: CliEvidence) -> Rows:
    for call in _errors(cli):
        yield judge(call, (cli_gives_next_step(call.stderr, cli.help), "stderr gives no next step"))
