"""Shell lines that repeat a call, or a whole run. None holds a secret."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from monitor.process import Program
from monitor.product import NAME
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.masking import without_user
from monitor.secrets.secret import Secret
from monitor.text.strings import printable

#: Not credentials to the standard, but too likely to be one to be written into an alert.
_SENSITIVE_NAME = re.compile(r"KEY|PASS|PWD|DSN|PRIVATE|(?<![A-Z])PAT(?![A-Z])", re.IGNORECASE)
_DEFAULTS = AxTarget()
_PLAIN_FLAGS = (
    *("cli", "routes", "inventory", "mock", "guard", "home"),
    *("events", "name", "failure_copy_allow"),
)


def join(words: Iterable[str]) -> str:
    return shlex.join(map(printable, words))


def call_line(target: AxTarget, program: Program, extra: Mapping[str, str]) -> str:
    home = join([f"HOME={target.home}"]) if target.home else 'HOME="$HOME"'
    command = join([*(f"{name}={value}" for name, value in extra.items()), *program.argv])
    line = " ".join(['env -i PATH="$PATH"', home, *_variables(target), command])
    if program.stdin:
        line = f"printf %s {join([program.stdin.decode()])} | {line}"
    return _in_folder(target, f"{line} | true" if program.closed_stdout else line)


def run_line(target: AxTarget, site: str) -> str:
    if target.secret_names:
        return target.check_line(site)  # `xray` takes no secret in the environment.
    words = [join([NAME, "xray", *_flags(target)])]
    words += [f"--env {variable}" for variable in _variables(target)]
    if target.mcp_url and shown_url(target.mcp_url) != target.mcp_url:
        words.append('--mcp "$MCP_URL"')
    elif target.mcp:
        words.append(join(["--mcp", target.mcp]))
    return _in_folder(target, " ".join(words))


def shown_url(url: str) -> str:
    """Without the parts in which servers take a key: the user, the query, a long random segment."""
    origin, path = re.split(r"(?<![:/])(?=[/?#]|\Z)", without_user(url), maxsplit=1)
    return origin + re.sub(r"[^/]{20,}", "…", re.split(r"[?#]", path)[0])


def _flags(target: AxTarget) -> Iterator[str]:
    for key in _PLAIN_FLAGS:
        if value := getattr(target, key):
            yield from (f"--{key.replace('_', '-')}", value)
    if target.http:
        yield from ("--http", without_user(target.http))
    for name, secret in target.headers:
        yield from ("--header", f"{name}={_place(secret)}")
    for args in target.state:
        yield from ("--state", args)
    for key, value in target.sample:
        yield from ("--sample", f"{key}={value}")
    if target.volatile:
        yield from ("--volatile", ",".join(target.volatile))
    if target.width != _DEFAULTS.width:
        yield from ("--width", f"{target.width:g}")
    if target.timeout != _DEFAULTS.timeout:
        yield from ("--timeout", f"{target.timeout * 1000:.0f}")
    if target.mcp and not target.call_tools:
        yield "--list-only"


def _place(secret: Secret) -> str:
    """Where `--header` finds the value. A secret prints as `<env NAME>` or `<file PATH>`."""
    if secret.source == "literal":
        return "env:HEADER_VALUE"
    return repr(secret)[1:-1].replace(" ", ":", 1)


def _variables(target: AxTarget) -> Iterator[str]:
    for name, value in target.env:
        if (
            isinstance(value, Secret)
            or _SENSITIVE_NAME.search(name)
            or without_user(value) != value
        ):
            yield f'{name}="${name}"'
        else:
            yield join([f"{name}={value}"])


def _in_folder(target: AxTarget, line: str) -> str:
    runs_programs = target.cli or target.guard or (target.mcp and not target.mcp_url)
    return (
        f"cd {join([target.directory])} && {line}" if target.directory and runs_programs else line
    )
