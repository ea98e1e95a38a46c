"""`help`: the usage for people, or every command as JSON in the shape that Ouro AX reads."""

import inspect
from typing import Any

import click

from monitor.cli.catalog import COMMANDS
from monitor.cli.exits import Exit
from monitor.cli.options import json_option
from monitor.cli.root import root
from monitor.cli.terminal import print_json
from monitor.product import NAME, VERSION

#: The commands whose whole point is a message to other people.
_SEEN_BY_OTHERS = ("test-webhook", "redeliver")
_EXIT_CODES = {
    Exit.OK: "Fine.",
    Exit.FAILING: "Something that was checked does not hold.",
    Exit.USAGE: "The command line or the config is wrong.",
    Exit.UNKNOWN: "There is no telling whether it holds.",
    Exit.INTERRUPTED: "Stopped with Ctrl-C.",
}


def _complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(start)]


@click.command()
@click.argument("command", required=False, shell_complete=_complete)
@json_option
@click.pass_context
def help(context: click.Context, command: str | None, as_json: bool) -> None:  # noqa: A001
    """Show help, for people or as JSON.

    With no COMMAND, it covers them all.
    """
    top = context.find_root()
    if as_json:
        print_json(_document(top, [command] if command else list(COMMANDS)))
    else:
        click.echo((_context_of(top, command) if command else top).get_help())


def _context_of(top: click.Context, name: str) -> click.Context:
    _, command, _ = root.resolve_command(top, [name])
    assert command is not None  # An unknown name has raised.
    return click.Context(command, top, name)


def _document(top: click.Context, names: list[str]) -> dict[str, Any]:
    return {
        "name": NAME,
        "version": VERSION,
        "description": _description(top),
        "options": _options(top),
        "commands": [_command(name, _context_of(top, name)) for name in names],
        "exitCodes": [
            {"code": int(code), "name": code.name.lower(), "meaning": meaning}
            for code, meaning in _EXIT_CODES.items()
        ],
    }


def _command(name: str, context: click.Context) -> dict[str, Any]:
    parameters = sorted(context.command.params, key=lambda each: isinstance(each, click.Option))
    return {
        "name": name,
        "summary": COMMANDS[name].summary,
        "description": _description(context),
        "effect": "others" if name in _SEEN_BY_OTHERS else "private",
        "readOnly": COMMANDS[name].read_only,
        "usage": " ".join([NAME, name, *map(_usage, parameters)]),
        "options": _options(context),
    }


def _description(context: click.Context) -> str:
    return inspect.cleandoc(context.command.help or "").replace("\b\n", "")


def _options(context: click.Context) -> list[dict[str, Any]]:
    return [
        {
            "name": _flag(option),
            "value": None if option.is_flag else _placeholder(option),
            "required": option.required,
            "repeatable": option.multiple,
            "description": option.help or "",
        }
        for option in context.command.params
        if isinstance(option, click.Option)
    ]


def _usage(parameter: click.Parameter) -> str:
    if isinstance(parameter, click.Option):
        words = _flag(parameter) + ("" if parameter.is_flag else f" {_placeholder(parameter)}")
    else:
        words = _placeholder(parameter)
    repeats = parameter.multiple or parameter.nargs < 0
    if parameter.required:
        return f"{words} [{words}...]" if repeats else words
    return f"[{words}...]" if repeats else f"[{words}]"


def _flag(option: click.Option) -> str:
    return max(option.opts, key=len)


def _placeholder(parameter: click.Parameter) -> str:
    if isinstance(parameter.type, click.Choice):
        return "|".join(map(str, parameter.type.choices))
    word = (parameter.metavar or parameter.name or "").strip('"[].…')
    return f"<{word.lower()}>"
