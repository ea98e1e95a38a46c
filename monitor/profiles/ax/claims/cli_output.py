"""Claims on everything that a CLI printed. Each gives a row for each offender, or one pass."""

import re
from collections import defaultdict
from collections.abc import Iterator

from monitor.profiles.ax.claims.claim import MUST, SHOULD, Rows, claim, failures_or_pass
from monitor.profiles.ax.evidence import Call, CliEvidence
from monitor.profiles.ax.rows import Subject, fail, judge, skip
from monitor.profiles.ax.rules import dev_commands
from monitor.profiles.ax.rules.documents import filled_lines, lines
from monitor.profiles.ax.rules.messages import Message, json_messages
from monitor.profiles.ax.rules.vague_errors import is_vague
from monitor.profiles.ax.rules.words import Words
from monitor.text.strings import clip

_FRAME_START = re.compile(r"\s++at (?:async )?(?:.*? \()?(?:file://|node:|/|[A-Za-z]:[\\/])")
_FRAME_END = re.compile(r":\d++:\d++\)?\s*+\Z")
_STYLING = re.compile(r"\x1b|\r(?!\n)")
#: One program can print a million distinct offences, and the first few make the point.
_MOST_OFFENCES = 200


@claim("cli.exit-codes", MUST)
def exit_codes(cli: CliEvidence) -> Rows:
    documented = cli.help.codes.documented
    if not documented:
        yield fail(Subject("all calls"), "help documents no exit codes")
        return
    yield from failures_or_pass(
        judge(call, (call.code in documented, "help does not document it"))
        for call in cli.logged
        if call.in_time
    )


def _has_voice(call: Call, cli: CliEvidence) -> bool:
    return any(cli.help.voice.intersection(filled_lines(stream)) for stream in call.streams)


@claim("cli.voice-off-in-json", SHOULD)
def voice_off_in_json(cli: CliEvidence) -> Rows:
    return failures_or_pass(
        judge(
            call,
            (not _has_voice(call, cli), "it printed a voice line"),
            (call.documents is not None, "stdout is not JSON"),
        )
        for call in cli.logged
        if call.in_time and "--json" in call.args
    )


@claim("cli.voice-off-when-piped", SHOULD)
def voice_off_when_piped(cli: CliEvidence) -> Rows:
    if not cli.help.voice:
        yield skip(Subject("all calls"), "help declares no voice lines", not_applicable=True)
        return
    yield from failures_or_pass(
        judge(call, (not _has_voice(call, cli), "it printed a voice line")) for call in cli.logged
    )


@claim("cli.named-is-listed", SHOULD)
def named_is_listed(cli: CliEvidence) -> Rows:
    mention = re.compile(rf"""(?<![^\s"'`(]){re.escape(cli.help.name)} (?=([\w-]+))""", re.ASCII)
    unlisted = cli.help.first_words - cli.help.listed
    found: dict[str, Call] = {}
    for call in cli.logged:
        own = set(call.args[:1] if "--help" in call.args else ())
        for word in sorted(unlisted.intersection(mention.findall("\n".join(call.streams))) - own):
            found.setdefault(word, call)
    return failures_or_pass(
        fail(call, f"it names {word}, which the overview does not list")
        for word, call in found.items()
    )


@claim("cli.no-stack-trace", SHOULD)
def no_stack_trace(cli: CliEvidence) -> Rows:
    def frame(call: Call) -> str:
        printed = (line for stream in call.streams for line in lines(stream))
        return next((x for x in printed if _FRAME_START.match(x) and _FRAME_END.search(x)), "")

    frames = ((call, frame(call)) for call in cli.logged)
    return failures_or_pass(
        fail(c, "it printed a stack trace", line.strip()) for c, line in frames if line
    )


@claim("cli.plain-pipe", SHOULD)
def plain_pipe(cli: CliEvidence) -> Rows:
    return failures_or_pass(
        judge(call, (not any(map(_STYLING.search, call.streams)), "it printed terminal codes"))
        for call in (*cli.logged, cli.colour)
        if call
    )


def _messages(call: Call) -> Iterator[Message]:
    is_help = call.args[:1] == ("help",) or "--help" in call.args
    yield from map(Message, dict.fromkeys(filled_lines(call.stderr)))
    if call.documents is not None:
        for document in call.documents:
            yield from json_messages(document, is_help=is_help)
    elif is_help or call.rejects:
        yield from map(Message, dict.fromkeys(filled_lines(call.stdout)))


def _without_json(call: Call) -> Words:
    return tuple(arg for arg in call.args if arg != "--json")


@claim("cli.no-dev-commands", MUST)
def no_dev_commands(cli: CliEvidence) -> Rows:
    exempt: defaultdict[Words, set[str]] = defaultdict(set)
    for call in cli.logged:
        exempt[_without_json(call)].update(m.text for m in _messages(call) if m.for_checkouts)
    found: dict[str, Call] = {}
    for call in cli.logged:
        for message in (m for m in _messages(call) if m.advises and not m.for_checkouts):
            for offence in dev_commands.offences(message):
                if offence not in exempt[_without_json(call)] and len(found) < _MOST_OFFENCES:
                    found.setdefault(offence, call)
    return failures_or_pass(
        fail(call, f"it cites `{clip(offence, 80)}`, which needs the source", "")
        for offence, call in found.items()
    )


@claim("copy.precise-failure", MUST)
def precise_failure(cli: CliEvidence) -> Rows:
    vague: dict[str, Call] = {}
    excused: dict[str, Call] = {}
    for call in cli.logged:
        for message in (m for m in _messages(call) if m.explains and is_vague(m.text)):
            allowed = message.excused or any(match in message.text for match in cli.allowed_copy)
            found = excused if allowed else vague
            if len(found) < _MOST_OFFENCES:
                found.setdefault(message.text.strip(), call)
    yield from map(judge, excused.values())
    yield from failures_or_pass(
        fail(c, "a message gives no cause", text) for text, c in vague.items()
    )
