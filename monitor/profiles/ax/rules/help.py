"""What a CLI says of itself, in `help --json` or else in its overview."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from monitor.profiles.ax.rules.documents import is_text, lines
from monitor.profiles.ax.rules.words import Words, split_usage, without_prefix
from monitor.text.jsonvalues import dig, sequence, strings

EFFECTS = ("private", "others")

_ROW = re.compile(r" {2,4}([a-z][\w-]*+(?:, [a-z][\w-]*+)*+):? {2,}+\S", re.ASCII)
_CODES_START = re.compile(r"exit codes?:", re.IGNORECASE)
_CODES_END = re.compile(r"\n[^\s:]*+:")
_CODE = re.compile(r"\b(\d{1,3}) [A-Za-z]", re.ASCII)
_USAGE_CODE = re.compile(r"\b(\d{1,3}) usage", re.ASCII | re.IGNORECASE)
_WAIT_WORDS = ("wait", "didn't happen", "timeout", "time out", "timedout", "timed out")
#: Longer usage lines are cut, since undoing their nested groups takes a pass for each level.
_LONGEST_USAGE = 4000


class Command(NamedTuple):
    name: str
    #: `private`, `others`, or empty if it declares neither.
    effect: str = ""
    #: Without the program's name.
    usage: tuple[str, ...] = ()
    read_only: bool | None = None
    self_scoped: bool = False
    single: bool = False

    @property
    def words(self) -> Words:
        """What calls it."""
        return () if self.single else tuple(self.name.split())

    @property
    def is_private_read(self) -> bool:
        return self.effect == "private" and self.read_only is not False


class ExitCodes(NamedTuple):
    documented: frozenset[int] = frozenset()
    usage: int | None = None
    wait: int | None = None
    findings: int | None = None


@dataclass(frozen=True)
class Help:
    #: The program's name.
    name: str
    #: Whether the commands come from help JSON.
    is_json: bool
    commands: tuple[Command, ...]
    codes: ExitCodes
    #: The words that have a row in the overview.
    listed: frozenset[str]
    voice: frozenset[str] = frozenset()
    #: Reasons, by name.
    person_only: dict[str, str] = field(default_factory=dict)

    @cached_property
    def first_words(self) -> frozenset[str]:
        return frozenset(word for command in self.commands for word in command.name.split()[:1])

    @cached_property
    def declares_read_only(self) -> bool:
        return any(command.read_only is not None for command in self.commands)

    @cached_property
    def waiter(self) -> Command | None:
        return next((c for c in self.commands if c.name in ("watch", "wait")), None)

    @property
    def is_single(self) -> bool:
        return any(command.single for command in self.commands)

    @property
    def readable(self) -> list[Command]:
        return [
            command
            for command in self.commands
            if command.effect == "private"
            and command is not self.waiter
            and (command.read_only or not self.declares_read_only)
        ]

    def words_of(self, line: str) -> Words:
        """A line that may start with the program's name, as arguments."""
        return without_prefix(split_usage(line), self.name.split())

    def resolve(self, line: str) -> Command | None:
        """The command of help JSON that matches the longest run of a line's leading words."""
        words = self.words_of(line)
        matching = [
            command
            for command in (self.commands if self.is_json else ())
            if (name := tuple(command.name.split())) and words[: len(name)] == name
        ]
        return max(matching, key=lambda command: len(command.name.split()), default=None)


def is_help_json(document: Any) -> bool:
    commands = dig(document, "commands")
    return isinstance(commands, list) and all(isinstance(dig(c, "name"), str) for c in commands)


def read_help(name: str, document: Any, overview: str) -> Help:
    """`document` is the help JSON, or None."""
    rows = [row[1] for row in map(_ROW.match, lines(overview)) if row]
    listed = frozenset(word for row in rows for word in row.split(", "))
    codes = _codes_of_json(sequence(dig(document, "exitCodes")))
    if not codes.documented:
        codes = _codes_of_overview(overview)
    if document is None:
        commands = tuple(Command(row) for row in dict.fromkeys(rows) if "," not in row)
        return Help(name, False, commands, codes, listed)
    return Help(
        name,
        True,
        tuple(_command(name, entry) for entry in document["commands"]),
        codes,
        listed,
        frozenset(line.strip() for line in strings(document.get("voice")) if line.strip()),
        {
            entry["name"]: entry["reason"]
            for entry in reversed(sequence(document.get("personOnly")))
            if is_text(dig(entry, "name")) and isinstance(dig(entry, "reason"), str)
        },
    )


def _command(program: str, entry: dict[str, Any]) -> Command:
    usage = entry.get("usage")
    usages = ([usage] if isinstance(usage, str) else strings(usage)) or [entry["name"]]
    read_only = entry.get("readOnly")
    return Command(
        entry["name"],
        entry["effect"] if entry.get("effect") in EFFECTS else "",
        tuple(f"{line[:_LONGEST_USAGE]} ".removeprefix(f"{program} ").strip() for line in usages),
        read_only if isinstance(read_only, bool) else None,
        self_scoped=entry.get("scope") == "self",
        single=entry.get("single") is True,
    )


def _codes_of_json(table: list[Any]) -> ExitCodes:
    entries = [entry for entry in table if type(dig(entry, "code")) is int]

    def first(*words: str) -> int | None:
        for entry in entries:
            texts = strings([entry.get(key) for key in ("name", "short", "meaning")])
            if any(word in text.lower() for text in texts for word in words):
                return int(entry["code"])
        return None

    findings = next((entry["code"] for entry in entries if entry.get("name") == "findings"), None)
    documented = frozenset(entry["code"] for entry in entries)
    return ExitCodes(documented, first("usage"), first(*_WAIT_WORDS), findings)


def _codes_of_overview(overview: str) -> ExitCodes:
    start = _CODES_START.search(overview)
    if not start:
        return ExitCodes()
    section = _CODES_END.split(overview[start.end() :], maxsplit=1)[0]
    usage = _USAGE_CODE.search(section)
    return ExitCodes(frozenset(map(int, _CODE.findall(section))), int(usage[1]) if usage else None)
