"""Claims on how a CLI describes itself."""

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim, matches_inventory
from monitor.profiles.ax.claims.requirements import is_quiet, succeeds
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Row, RowVerdict, Subject, fail, judge
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.documents import lines

#: `texts.toml` states these two as well.
_MOST_LINES = 60
_MOST_BYTES = 6000


@claim("cli.help-parses", MUST)
def help_parses(cli: CliEvidence) -> Rows:
    shape = (cli.help.is_json, "stdout is not an object with named commands")
    yield judge(cli.help_json, succeeds(cli.help_json), shape)


@claim("cli.inventory", MUST)
def inventory(cli: CliEvidence) -> Rows:
    return matches_inventory(cli.inventory, [c.name for c in cli.help.commands], "help")


@claim("cli.help-effects", MUST)
def help_effects(cli: CliEvidence) -> Rows:
    if not cli.help.is_json:
        yield fail(cli.help_json, "without help JSON, no effect is declared")
        return
    for command in cli.help.commands:
        about = Subject.listed("command", command.name)
        yield judge(about, (command.effect, "its effect is neither private nor others"))


@claim("cli.overview-short", SHOULD)
def overview_short(cli: CliEvidence) -> Rows:
    count = len(lines(cli.overview.stdout))
    ended = (cli.overview.in_time, "expected an overview")
    yield judge(cli.overview, ended, (count <= _MOST_LINES, f"it has {count} lines"))


def _page_row(page: Call) -> Row:
    return judge(page, succeeds(page), (page.stdout.strip(), "stdout is blank"), is_quiet(page))


def _good_pages(cli: CliEvidence) -> list[Call]:
    return [page for _, page in cli.pages if _page_row(page).mark is RowVerdict.PASS]


@claim("cli.command-help", SHOULD)
def command_help(cli: CliEvidence) -> Rows:
    return (_page_row(page) for _, page in cli.pages)


@claim("cli.help-width", SHOULD)
def help_width(cli: CliEvidence) -> Rows:
    for page in [cli.overview] * cli.overview.in_time + _good_pages(cli):
        longest = max(lines(page.stdout), key=len, default="")
        fault = f"a line is {len(longest)} wide, over {cli.width:g}"
        yield judge(page, (len(longest) <= cli.width, fault), output=longest)


@claim("cli.help-size", SHOULD)
def help_size(cli: CliEvidence) -> Rows:
    for page in _good_pages(cli):
        size = len(page.stdout.encode())
        yield judge(page, (size <= _MOST_BYTES, f"it has {size:,} bytes"))


@claim("cli.text-as-argument", MUST)
def text_as_argument(cli: CliEvidence) -> Rows:
    for command in cli.help.commands:
        if command.effect and usage.stdin_lines(command):
            inline = (usage.takes_text_as_argument(command), "its text can come only from stdin")
            yield judge(Subject.listed("command", command.name), inline)
