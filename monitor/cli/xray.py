"""`xray`: check a CLI, an HTTP API or an MCP server against Ouro AX, with `ax-xray`'s flags."""

import asyncio
import math
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from monitor.cli.exits import Exit
from monitor.cli.options import json_option
from monitor.cli.terminal import Styled, print_json, say
from monitor.errors import OperatorError
from monitor.product import NAME
from monitor.profiles.ax.target import (
    AxTarget,
    has_open_quote,
    is_credential_name,
    is_url,
    volatile_keys,
)
from monitor.secrets.secret import Secret

if TYPE_CHECKING:
    from monitor.profiles.ax.result import AxRun

_HEADER = re.compile(r"\s*([\w-]+)\s*[:=]\s*(?:(env|file):)?(\S.*)", re.ASCII | re.DOTALL)
_COLOURS = {"✓": "green", "✗": "red", "·": "yellow"}


def _command(line: str) -> str:
    from monitor.profiles.ax.rules.words import split

    if not any(split(line)):
        raise click.BadParameter("it is empty; give a command line.")
    if has_open_quote(line):
        raise click.BadParameter("a quote is never closed; close it.")
    return line.strip()


def _url(text: str) -> str:
    from monitor.net.exchange import FetchError
    from monitor.net.urls import parse_url

    try:
        parse_url(text.strip())
    except FetchError as error:
        raise click.BadParameter(f"{error}; write it like http://127.0.0.1:8080.") from None
    return text.strip()


def _server(text: str) -> str:
    return _url(text) if is_url(text) else _command(text)


def _path(text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is empty; give a path.")
    return os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111 (these never raise)


def _output(text: str) -> Path:
    path = Path(_path(text))
    if path.is_dir() or not path.parent.is_dir():
        raise click.BadParameter(f"{text} is no file in an existing folder; name one.")
    return path


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise click.BadParameter(f"{text!r} is not a positive number; give one.")
    return number


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise click.BadParameter("write it as KEY=VALUE.")
    return key, value


def _variable(text: str) -> tuple[str, str]:
    name, value = _pair(text)
    if is_credential_name(name):
        raise click.BadParameter(f"{name} looks like a credential, and a mock needs none; drop it.")
    return name, value


def _header(text: str) -> tuple[str, Secret]:
    found = _HEADER.fullmatch(text)
    if not found:
        raise click.BadParameter("write it as NAME=env:VARIABLE, NAME=file:PATH or NAME=VALUE.")
    name, source, value = found.groups()
    if source == "file":
        return name, Secret("file", _path(value))
    return name, Secret("env" if source else "literal", value.strip())


@click.command()
@click.argument("topic", required=False, type=click.Choice(["claims", "help"]))
@click.option("--cli", metavar="CMD", help="The command line of a CLI.", type=_command)
@click.option("--http", metavar="URL", help="The origin of an HTTP API.", type=_url)
@click.option("--routes", metavar="FILE", help="Its routes manifest.", type=_path)
@click.option(
    "--mcp", metavar="CMD|URL", help="The command line or URL of an MCP server.", type=_server
)
@click.option(
    "--header",
    "headers",
    metavar="NAME=VALUE",
    help="For an MCP URL. VALUE may be env:VARIABLE or file:PATH, and is never shown.",
    type=_header,
    multiple=True,
)
@click.option("--list-only", is_flag=True, help="List MCP tools, but call none.")
@click.option("--inventory", metavar="FILE", help="What the target should offer.", type=_path)
@click.option("--conformance", is_flag=True, help="Exit 0 only if the target conforms.")
@click.option("--mock", metavar='"URL KEY=VALUE"', help="Where the target says that it is a mock.")
@click.option("--guard", metavar="CMD", help="Runs first, and must exit 0.", type=_command)
@click.option("--home", metavar="DIR", help="An isolated home for the target.", type=_path)
@click.option(
    "--env", metavar="KEY=VALUE", help="A variable for the target.", type=_variable, multiple=True
)
@click.option(
    "--state", metavar="ARGS", help="A CLI call that prints state.", type=_command, multiple=True
)
@click.option("--volatile", metavar="KEY,KEY", multiple=True, help="JSON keys to ignore in state.")
@click.option(
    "--events", metavar="ARGS", help="The CLI call that lists work events.", type=_command
)
@click.option(
    "--sample", metavar="KEY=VALUE", help="A value for a placeholder.", type=_pair, multiple=True
)
@click.option("--name", metavar="NAME", help="The CLI's name. Default: the last word of --cli.")
@click.option(
    "--failure-copy-allow", metavar="FILE", help="Vague messages to let pass.", type=_path
)
@click.option(
    "--width", metavar="N", help="Columns for help. Default: 100.", type=_positive, default="100"
)
@click.option(
    "--timeout",
    metavar="MS",
    help="Milliseconds for one call. Default: 20000.",
    type=_positive,
    default="20000",
)
@click.option("--commit", metavar="SHA", help="A commit to name in the report.")
@json_option
@click.option("--md", metavar="FILE", help="Also write the report as Markdown.", type=_output)
@click.option("--html", metavar="FILE", help="Also write the report as HTML.", type=_output)
def xray(
    topic: str | None,
    as_json: bool,
    md: Path | None,
    html: Path | None,
    list_only: bool,
    volatile: tuple[str, ...],
    timeout: float,
    **flags: Any,
) -> int:
    """Check a CLI, HTTP API or MCP server against Ouro AX.

    `xray claims` lists the claims, and checks nothing.

    Nothing that might write is run unless the target is proven to be a mock: loopback addresses,
    --home, and --mock or --guard. --env, --state, --sample and --header may be repeated.

    Exits 1 if a must claim fails or the target does not answer, and 2 for a wrong flag or a guard
    that refuses.
    """
    from monitor.profiles.ax import pages
    from monitor.profiles.ax.errors import InputFileError, OutputLimitError
    from monitor.profiles.ax.result import report

    flags |= {"volatile": volatile_keys(volatile), "timeout": timeout / 1000}
    target = AxTarget(**flags, call_tools=not list_only)
    if topic:
        _explain(topic, target, as_json=as_json)
        return Exit.OK
    _check_together(target)
    now = time.time()
    try:
        result = asyncio.run(_run(target))
    except (InputFileError, OutputLimitError) as error:
        say(f"{NAME}: the run broke off: {error}", err=True)
        return Exit.FAILING
    document = report(result, now)
    # The files come first, so that they are written even if nobody reads stdout to its end.
    formats = ((md, pages.markdown), (html, pages.html))
    unwritten = [_write(path, page(document)) for path, page in formats if path]
    if as_json:
        print_json(document)
    else:
        for line in pages.terminal(document).splitlines():
            say(Styled(line[:1], _COLOURS.get(line[:1])), line[1:])
    if any(unwritten):
        raise OperatorError("\n".join(filter(None, unwritten)))
    return Exit.OK if result.passed else Exit.FAILING


def _explain(topic: str, target: AxTarget, *, as_json: bool) -> None:
    from monitor.profiles.ax.result import claim_list

    context = click.get_current_context()
    if target.cli or target.http or target.mcp:
        # In CI, exit 0 would pass for a successful check.
        context.fail(f'"{topic}" checks nothing. Drop it, or drop --cli, --http and --mcp.')
    document = claim_list()
    if topic == "help":
        click.echo(context.get_help())
    elif as_json:
        print_json(document)
    else:
        say(f"Ouro AX {document['version']}: {len(document['claims'])} claims")
        for claim in document["claims"]:
            say(f"{claim['id']} [{claim['tier']}] {claim['rule']}")


def _check_together(target: AxTarget) -> None:
    fail = click.get_current_context().fail
    if not (target.cli or target.http or target.mcp):
        fail("There is nothing to check. Give --cli, --http or --mcp.")
    if target.http and not target.routes:
        fail("--http needs the API's routes. Add --routes FILE.")
    if target.conformance and not target.inventory:
        fail("--conformance needs an inventory. Add --inventory FILE.")
    if target.headers and not target.mcp_url:
        fail("--header is sent to an MCP URL only. Give --mcp URL, or drop it.")


async def _run(target: AxTarget) -> "AxRun":
    from monitor.net import Network
    from monitor.profiles.ax.run import run_checks

    async with Network().trusted() as session:
        return await run_checks(target, session)


def _write(path: Path, text: str) -> str:
    """What went wrong, if anything did."""
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        return f"the report {path} cannot be written ({error.strerror}); name another file"
    return ""
