"""Claims on how a CLI answers a mistake."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, cli_claim
from monitor.profiles.ax.claims.requirements import rejects, rejects_as_usage
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Requirement, judge
from monitor.profiles.ax.rules.documents import filled_lines
from monitor.profiles.ax.rules.next_steps import cli_gives_next_step, names
from monitor.profiles.ax.rules.words import NO_SUCH_FLAG
from monitor.text.jsonvalues import dig


@cli_claim(
    "cli.unknown-command",
    SHOULD,
    applies="The CLI",
    check="Run a command that does not exist.",
    rule="An unknown command is a usage error that lists the commands or points to help.",
    why="A wrong guess should cost one call, not a search.",
    fix="Exit with the usage code, and name the commands or `--help`.",
)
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


@cli_claim(
    "cli.ambiguous-verbs",
    MUST,
    applies="`edit`, `delete` and `remove`, unless they are commands",
    check="Run each alone. This needs the proof of a mock.",
    rule="A verb that could mean several things is refused, with the commands that it might mean.",
    why='"Delete" may mean for me or for everyone, and a guess cannot be taken back.',
    fix="Refuse the bare verb, and name the precise commands.",
)
def ambiguous_verbs(cli: CliEvidence) -> Rows:
    for call in cli.verbs.made:
        named = any(names(call.stderr, c.name) for c in cli.help.commands if c.name != "help")
        yield judge(call, rejects(call), (named, "stderr names no command"))
    yield from cli.verbs.skipped


@cli_claim(
    "cli.missing-arg",
    SHOULD,
    applies="Each read that needs arguments which cannot be made up",
    check="Run it with none.",
    rule="A missing argument is a usage error.",
    why="A silent default answers a question that nobody asked.",
    fix="Exit with the usage code, and name the missing argument.",
)
def missing_arg(cli: CliEvidence) -> Rows:
    yield from (judge(call, rejects_as_usage(call, cli.help)) for call in cli.bare.made)
    yield from cli.bare.skipped


def _refuses_flag(call: Call, flag: str) -> tuple[Requirement, ...]:
    return rejects(call), (flag in call.stderr, f"stderr does not name {flag}")


@cli_claim(
    "cli.unknown-flag",
    MUST,
    applies="Each read",
    check="Run it with a made-up flag, and with one of its own flags misspelt.",
    rule="A flag that the command does not know is refused by name.",
    why="An ignored flag gives a wrong answer that looks right.",
    fix="Check each flag against those that the command declares, before it runs.",
)
def unknown_flag(cli: CliEvidence) -> Rows:
    for read in cli.reads.made:
        yield judge(read.unknown_flag, *_refuses_flag(read.unknown_flag, NO_SUCH_FLAG))
        if read.typo:
            call, sent, _ = read.typo
            yield judge(call, *_refuses_flag(call, sent))
    # The standard omits a read that lacks a sample, but skips one that lacks the proof of a mock.
    yield from (row for row in cli.reads.skipped if not row.not_applicable)


@cli_claim(
    "cli.flag-suggest",
    SHOULD,
    applies="Each read that has a flag of its own",
    check="Read the error for the misspelt flag.",
    rule="The error for a misspelt flag names the real one.",
    why="It turns a look at the help into a direct retry.",
    fix="Suggest the declared flag that is nearest to the one given.",
)
def flag_suggest(cli: CliEvidence) -> Rows:
    for call, sent, real in (read.typo for read in cli.reads.made if read.typo):
        suggests = (real in call.stderr, f"stderr does not suggest {real}")
        yield judge(call, *_refuses_flag(call, sent), suggests)


def _errors(cli: CliEvidence) -> list[Call]:
    return [call for call in cli.invalid_calls if call.rejects]


@cli_claim(
    "cli.one-line-error",
    SHOULD,
    applies="Each error that the checks provoke",
    check="Read both streams.",
    rule="An error is one line on stderr; stdout is blank, or with `--json` an error object.",
    why="A page of usage buries the one line that matters.",
    fix="Print the problem and its fix on one line, and leave the usage to `--help`.",
)
def one_line_error(cli: CliEvidence) -> Rows:
    for call in _errors(cli):
        count = len(filled_lines(call.stderr))
        typed = "--json" in call.args and isinstance(dig(call.json, "error"), dict)
        yield judge(
            call,
            (count == 1, f"stderr has {count} lines"),
            (typed or not call.stdout.strip(), "it also wrote to stdout"),
        )


@cli_claim(
    "cli.error-teaches",
    SHOULD,
    applies="Each error that the checks provoke",
    check="Read stderr.",
    rule="An error gives a next step: an instruction, a flag or a command.",
    why="An agent that is only told no will try the same thing again.",
    fix="End each error with what to run or change.",
)
def error_teaches(cli: CliEvidence) -> Rows:
    for call in _errors(cli):
        yield judge(call, (cli_gives_next_step(call.stderr, cli.help), "stderr gives no next step"))
