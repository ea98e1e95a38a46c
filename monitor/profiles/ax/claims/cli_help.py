"""Claims on how a CLI describes itself."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, cli_claim, matches_inventory
from monitor.profiles.ax.claims.requirements import is_quiet, succeeds
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, Subject, fail, judge
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.documents import lines

_MOST_LINES = 60
_MOST_BYTES = 6000


@cli_claim(
    "cli.help-parses",
    MUST,
    applies="The CLI",
    check="Run `help --json`, and if that fails `--help --json`.",
    rule="Help comes as a JSON object whose `commands` each have a `name`, with exit 0.",
    why="An agent that has to scrape prose for commands will guess at some of them.",
    fix="Add `help --json`, built from the table that dispatches the commands.",
)
def help_parses(cli: CliEvidence) -> Rows:
    shape = (cli.help.is_json, "stdout is not an object with named commands")
    yield judge(cli.help_json, succeeds(cli.help_json), shape)


@cli_claim(
    "cli.inventory",
    MUST,
    applies="The CLI, given an inventory",
    check="Compare the inventory's `cli` with the commands in help.",
    rule="The inventory and help name the same commands, each once.",
    why="A command that help leaves out is never checked, and never found.",
    fix="Generate both help and the inventory from one command table.",
)
def inventory(cli: CliEvidence) -> Rows:
    return matches_inventory(cli.inventory, [c.name for c in cli.help.commands], "help")


@cli_claim(
    "cli.help-effects",
    MUST,
    applies="Each command",
    check="Read its `effect` in help JSON.",
    rule="Each command's `effect` is `private` or `others`.",
    why="An agent must know before it acts whether anyone else will see the result.",
    fix="Give every command in help JSON an `effect`.",
)
def help_effects(cli: CliEvidence) -> Rows:
    if not cli.help.is_json:
        yield fail(cli.help_json, "without help JSON, no effect is declared")
        return
    for command in cli.help.commands:
        about = Subject.listed("command", command.name)
        yield judge(about, (command.effect, "its effect is neither private nor others"))


@cli_claim(
    "cli.overview-short",
    SHOULD,
    applies="The CLI",
    check="Run `--help`.",
    rule=f"The overview has at most {_MOST_LINES} lines.",
    why="It is read at the start of every task, and each line costs context.",
    fix="Keep one line for each command, and move the rest to the commands' own help.",
)
def overview_short(cli: CliEvidence) -> Rows:
    count = len(lines(cli.overview.stdout))
    ended = (cli.overview.in_time, "expected an overview")
    yield judge(cli.overview, ended, (count <= _MOST_LINES, f"it has {count} lines"))


def _page_row(page: Call) -> Row:
    return judge(page, succeeds(page), (page.stdout.strip(), "stdout is blank"), is_quiet(page))


def _good_pages(cli: CliEvidence) -> list[Call]:
    return [page for _, page in cli.pages if _page_row(page).mark is RowVerdict.PASS]


@cli_claim(
    "cli.command-help",
    SHOULD,
    applies="Each command",
    check="Run `COMMAND --help`.",
    rule="A command's help goes to stdout alone, with exit 0.",
    why="Asking how a command works should never look like a mistake.",
    fix="Answer `--help` before looking at any other argument.",
)
def command_help(cli: CliEvidence) -> Rows:
    return (_page_row(page) for _, page in cli.pages)


@cli_claim(
    "cli.help-width",
    SHOULD,
    applies="The overview, and each command's help",
    check="Measure each line in code points.",
    rule="No line of help is longer than the width, which is 100 unless given.",
    why="Long lines are wrapped or cut on their way to the reader, in the wrong places.",
    fix="Wrap help text at the width.",
)
def help_width(cli: CliEvidence) -> Rows:
    for page in [cli.overview] * cli.overview.in_time + _good_pages(cli):
        longest = max(lines(page.stdout), key=len, default="")
        fault = f"a line is {len(longest)} wide, over {cli.width:g}"
        yield judge(page, (len(longest) <= cli.width, fault), output=longest)


@cli_claim(
    "cli.help-size",
    SHOULD,
    applies="Each command's help",
    check="Measure it in UTF-8.",
    rule=f"A command's help is at most {_MOST_BYTES:,} bytes.",
    why="A long page crowds out the task that it was opened for.",
    fix="Keep the usage, the flags and an example, and link to the rest.",
)
def help_size(cli: CliEvidence) -> Rows:
    for page in _good_pages(cli):
        size = len(page.stdout.encode())
        yield judge(page, (size <= _MOST_BYTES, f"it has {size:,} bytes"))


@cli_claim(
    "cli.text-as-argument",
    MUST,
    applies="Each command whose usage reads `-`",
    check="Read its usage lines.",
    rule="Text that a command takes on stdin can also be given as an argument.",
    why="Many agents can pass arguments and have no way to pipe.",
    fix="Add `--text <text>`, or take the text in place of the `-`.",
)
def text_as_argument(cli: CliEvidence) -> Rows:
    for command in cli.help.commands:
        if command.effect and usage.stdin_lines(command):
            inline = (usage.takes_text_as_argument(command), "its text can come only from stdin")
            yield judge(Subject.listed("command", command.name), inline)
