"""The top-level command: finds subcommands, runs the daemon, and turns errors into one line."""

import difflib
import gc
import importlib
import io
import os
import sys
from typing import Any, NoReturn

import click
from click.shell_completion import CompletionItem

from monitor.cli.catalog import COMMANDS, SECTIONS
from monitor.cli.exits import Exit
from monitor.cli.options import config_option, config_path
from monitor.cli.terminal import say
from monitor.errors import OperatorError, UnservedError
from monitor.product import NAME, VERSION

#: These must not exit with 0 when their output is cut short. None is `--once`.
_WITH_VERDICT = (None, "check", "recheck", "xray", "compare", "verify")

#: Checks, and the config and watches of a large fleet, make many objects and hardly any cycles.
#: At Python's 700, much CPU is spent looking for some.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"monitor.cli.{COMMANDS[cmd_name].module}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            near = difflib.get_close_matches(args[0], COMMANDS, n=1)
            advice = f'Try "{near[0]}"' if near else f"Use one of: {', '.join(COMMANDS)}"
            ctx.fail(f"No such command {args[0]!r}. {advice}.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # A reader such as `head` has seen enough. Python would complain as it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Exit.UNKNOWN if ctx.invoked_subcommand in _WITH_VERDICT else Exit.OK
        return code

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), e.summary) for name, e in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [
            CompletionItem(name, help=entry.summary)
            for name, entry in COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(
    NAME,
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 fine, 1 something fails, 2 usage or config error, 3 inconclusive.",
)
@config_option
@click.option("--once", is_flag=True, help="Check every site, send the alerts, and exit.")
@click.version_option(VERSION, message="%(prog)s %(version)s")
@click.pass_context
def root(context: click.Context, once: bool) -> int:
    """Recheck what sites promise to AI agents, and tell when a promise is lost.

    With no command, run the daemon.
    """
    if context.invoked_subcommand:
        if once:
            context.fail("--once runs the daemon, so it takes no command. Use one or the other.")
        return Exit.OK
    from monitor.cli import run

    return run.once(config_path()) if once else run.forever(config_path())


def main() -> NoReturn:
    """A command returns its exit code, or None for 0."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = root.main(prog_name=NAME, standalone_mode=False)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else NAME
        message = " ".join(error.format_message().split())
        code = _refuse(f"{message} Run `{command} --help` for the usage.")
    except UnservedError as error:
        code = _refuse(str(error), Exit.UNKNOWN)
    except OperatorError as error:
        code = _refuse(str(error))
    except (KeyboardInterrupt, click.Abort):
        code = Exit.INTERRUPTED
    sys.exit(int(code or 0))


def _refuse(message: str, code: Exit = Exit.USAGE) -> Exit:
    for line in message.split("\n"):
        say(f"{NAME}: {line}", err=True)
    return code
