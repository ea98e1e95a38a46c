"""From a command's usage lines to the calls that are made of it."""

import re
from typing import NamedTuple

from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.rules.words import PLACEHOLDER, Words, split_usage, without_prefix

_GROUP = re.compile(r"\[[^\[\]]*\]")
_READING_WORDS = frozenset({"show", "list", "status", "profile", "catalog", "get"})
_LONG_FLAG = re.compile(r"(?<![\w-])--([a-z][\w-]+)([ =]\"?(?:<|N\b))?", re.ASCII)
_COMMON_FLAGS = ("json", "help", "why", "agent")

_DASH = r"-(?![^\s|}\]])"
_STDIN = re.compile(rf"(?<![^\s|{{\[]){_DASH}")
_TEXT_FLAG = re.compile(rf"--(?:text|file|body|message)[ =][\"']?{PLACEHOLDER.pattern}")
_QUOTED_PLACEHOLDER = re.compile(rf'((?<![\w-])--?[A-Za-z][\w-]*+[ =])?"{PLACEHOLDER.pattern}"')
_BESIDE_STDIN = re.compile(
    rf"\|\s*+{PLACEHOLDER.pattern}\s*+\||{PLACEHOLDER.pattern}\"?\s*+\|\s*+{_DASH}"
)


class Typo(NamedTuple):
    real: str
    #: The misspelt flag, and a value if the real one takes one.
    words: Words


def required(line: str) -> str:
    """A usage line without its optional groups, nested ones too."""
    while (shorter := _GROUP.sub(" ", line)) != line:
        line = shorter
    return line


def arguments(command: Command, line: str) -> Words:
    """The words of a usage line that follow the command's own."""
    return without_prefix(split_usage(line), command.name.split())


def read_arguments(command: Command, *, declares_read_only: bool) -> Words | None:
    """The arguments of the first usage line that can serve as a read, if one can."""
    for line in command.usage:
        words = arguments(command, required(line))
        literals = [word for word in words if not PLACEHOLDER.fullmatch(word)]
        if (
            len(words) - len(literals) <= 1
            and not any("|" in word or "#" in word for word in words)
            and not any(word.startswith("-") or "<" in word for word in literals)
            and (declares_read_only or _READING_WORDS.issuperset(literals))
        ):
            return words
    return None


def surely_reads(command: Command, words: Words) -> bool:
    """Whether more than a private effect says that a read call writes nothing."""
    return bool(command.read_only or _READING_WORDS.intersection(words))


def action_arguments(command: Command) -> Words:
    """The arguments of a call that other people see, with its placeholders and no `--why`."""
    words: list[str] = []
    rest = iter(split_usage(_GROUP.sub(" ", command.usage[0])))
    for word in rest:
        if word == "--why":
            next(rest, None)
        elif PLACEHOLDER.search(word):
            words.append(word.removesuffix("|-"))
        else:
            words.append(word.partition("|")[0] or word)
    return without_prefix(tuple(words), command.name.split())


def typo(command: Command) -> Typo | None:
    """A near miss of the command's first flag of its own."""
    for flag in _LONG_FLAG.finditer("\n".join(command.usage)):
        name = flag[1]
        if name not in _COMMON_FLAGS:
            cut = len(name) // 2 + 1
            wrong = f"--{name}x" if len(name) < 4 else f"--{name[:cut]}{name[cut + 1 :]}"
            return Typo(f"--{name}", (wrong, "2") if flag[2] else (wrong,))
    return None


def stdin_lines(command: Command) -> list[str]:
    return [line for line in command.usage if _STDIN.search(line)]


def takes_text_as_argument(command: Command) -> bool:
    """Whether what the command reads from stdin can be given on the command line too."""
    return any(
        _TEXT_FLAG.search(line) or any(not flag for flag in _QUOTED_PLACEHOLDER.findall(line))
        for line in command.usage
    ) or any(
        _BESIDE_STDIN.search(line) or _has_inline_twin(line, command.usage)
        for line in stdin_lines(command)
    )


def _has_inline_twin(stdin_line: str, lines: tuple[str, ...]) -> bool:
    words = split_usage(required(stdin_line))
    if "-" not in words:
        return False
    position = words.index("-")
    return any(
        len(other) > position
        and other[0] == words[0]
        and "-" not in other
        and PLACEHOLDER.search(other[position])
        for other in (split_usage(required(line)) for line in lines)
    )
