"""Shell lines that repeat a call. None holds a secret."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from monitor.process import Program
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.detection import secrets_in
from monitor.secrets.secret import Secret
from monitor.text.strings import printable


def join(words: Iterable[str]) -> str:
    return shlex.join(map(printable, words))


def call_line(target: AxTarget, program: Program, extra: Mapping[str, str]) -> str:
    """Empty for a configured command with a word that may be a secret."""
    if target.config and target.possible_secrets():
        return ""
    home = join([f"HOME={target.home}"]) if target.home else 'HOME="$HOME"'
    command = join([*(f"{name}={value}" for name, value in extra.items()), *program.argv])
    line = " ".join(['env -i PATH="$PATH"', home, *_variables(target), command])
    if program.stdin:
        line = f"printf %s {join([program.stdin.decode()])} | {line}"
    line += " | true" if program.closed_stdout else ""
    return f"cd {join([target.directory])} && {line}" if target.directory else line


def _variables(target: AxTarget) -> Iterator[str]:
    for name, value in target.env:
        if isinstance(value, Secret) or secrets_in(name, value):
            yield f'{name}="${name}"'
        else:
            yield join([f"{name}={value}"])
