"""The calls made of a CLI."""

from functools import partial
from typing import Any

from monitor.model.observation import Cause, Obstacle
from monitor.profiles.ax.calls.caller import Caller
from monitor.profiles.ax.calls.ui import UiCalls
from monitor.profiles.ax.evidence import (
    Call,
    CliEvidence,
    Read,
    Refusals,
    TextAndJson,
    UiEvidence,
    UnreachableTarget,
)
from monitor.profiles.ax.rows import Subject, skip
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.documents import refs
from monitor.profiles.ax.rules.envelopes import is_checks_report
from monitor.profiles.ax.rules.help import Command, Help, is_help_json, read_help
from monitor.profiles.ax.rules.placeholders import NoSampleError, Samples, bogus
from monitor.profiles.ax.rules.words import (
    NO_SUCH_COMMAND,
    NO_SUCH_FLAG,
    PLACEHOLDER,
    WHY,
    Words,
    split,
)

_AMBIGUOUS_VERBS = ("edit", "delete", "remove")
_FORCED_COLOUR = {"NO_COLOR": "1", "FORCE_COLOR": "1"}
_WAIT_SECONDS = 15
_OVERVIEW = Subject("--help")


async def call_cli(
    caller: Caller, allowed_copy: tuple[str, ...]
) -> tuple[CliEvidence, UiEvidence | None]:
    await caller.state.begin()
    seen = await _ask_for_help(caller, allowed_copy)
    if not any(call.in_time for call in caller.logged):
        return seen, None  # Each further call would only wait out its time.
    calls = _CliCalls(caller, seen)
    await calls.help_pages()
    await calls.wrong_commands()
    await calls.reads()
    await caller.state.after_reads()
    await calls.wait()
    await calls.actions()
    components = UiCalls(caller, seen.help)
    await components.before_consent()
    await calls.events()
    await caller.state.after_all()
    await components.after_consent()
    return seen, components.seen


async def _ask_for_help(caller: Caller, allowed_copy: tuple[str, ...]) -> CliEvidence:
    about = Subject("help --json")
    help_json = await caller.call(about, ("help", "--json"))
    document = _help_document(help_json)
    if document is None:
        second = await caller.call(about, ("--help", "--json"))
        if (document := _help_document(second)) is not None:
            help_json = second
    overview = await caller.call(_OVERVIEW, ("--help",))
    read = partial(read_help, caller.name, document, overview.stdout)
    cli_help = await caller.context.compute(read, len(help_json.stdout) + len(overview.stdout))
    return CliEvidence(
        cli_help,
        help_json,
        overview,
        caller.context.inventory.cli,
        caller.context.target.width,
        allowed_copy,
        caller.state.evidence,
        caller.logged,
        caller.invalid_calls,
        _outage(cli_help, caller.logged),
    )


def _learn(samples: Samples, command: Command, read: Call) -> tuple[Samples, bool]:
    """The samples, with those from this read, and whether its text form needs checking."""
    samples.learn(read.json, command.name.rpartition(" ")[2])
    return samples, is_checks_report(read.json) or bool(refs(read.json))


def _help_document(call: Call) -> Any:
    return call.json if call.code == 0 and is_help_json(call.json) else None


def _outage(cli_help: Help, help_calls: list[Call]) -> UnreachableTarget | None:
    overview = help_calls[-1]
    if any(call.code == 0 for call in help_calls) or (overview.in_time and cli_help.commands):
        return None
    request, ending, output, _ = overview.trace
    note = "; ".join(filter(None, (f"`{request}` gave no help: {ending}", output)))
    if not overview.started:
        return UnreachableTarget(Cause.STATUS, note, Obstacle.SETUP, "Install it, or correct cli.")
    return UnreachableTarget(Cause.TIMEOUT if overview.timed_out else Cause.STATUS, note)


def _about(command: Command) -> Subject:
    return Subject.listed("command", command.name)


class _CliCalls:
    def __init__(self, caller: Caller, seen: CliEvidence) -> None:
        self._caller = caller
        self._seen = seen
        self._help = seen.help
        self._proven = caller.context.proof.ok
        self._skip_without_proof = caller.context.skip_without_proof

    async def help_pages(self) -> None:
        caller = self._caller
        await caller.call(Subject("--help, stdout closed"), ("--help",), closed_stdout=True)
        coloured = Subject("--help, colour forced")
        self._seen.colour = await caller.unlogged(coloured, ("--help",), env=_FORCED_COLOUR)
        for command in self._help.commands:
            page = await caller.call(_about(command), (*command.words, "--help"))
            self._seen.pages.append((command, page))

    async def wrong_commands(self) -> None:
        unknown, verbs = self._seen.unknown_command, self._seen.verbs
        about = Subject("unknown command")
        if self._help.is_single:
            unknown.skipped.append(
                skip(about, "the CLI takes no command word", not_applicable=True)
            )
            return
        unknown.made.append(await self._caller.call_invalid(about, (NO_SUCH_COMMAND,)))
        for verb in _AMBIGUOUS_VERBS if self._help.is_json else ():
            if any(command.name == verb for command in self._help.commands):
                continue
            if self._proven:
                verbs.made.append(await self._caller.call_invalid(Subject(verb), (verb,)))
            else:  # It may be an alias that help does not list.
                verbs.skipped.append(self._skip_without_proof(Subject(verb)))

    async def reads(self) -> None:
        declared = self._help.declares_read_only
        found = [
            (c, usage.read_arguments(c, declares_read_only=declared)) for c in self._help.readable
        ]
        usable = [(command, words) for command, words in found if words is not None]
        # Reads that need no sample go first, since they supply the samples.
        usable.sort(key=lambda read: any(map(PLACEHOLDER.fullmatch, read[1])))
        for command, words in usable:
            await self._read(command, words)
        for command in (command for command, words in found if words is None):
            if self._proven or command.read_only:
                self._seen.bare.made.append(
                    await self._caller.call_invalid(_about(command), command.words)
                )
            else:
                self._seen.bare.skipped.append(self._skip_without_proof(_about(command)))

    async def _read(self, command: Command, words: Words) -> None:
        caller, reads, about = self._caller, self._seen.reads, _about(command)
        if not (self._proven or usage.surely_reads(command, words)):
            reads.skipped.append(self._skip_without_proof(about))
            return
        try:
            args = (*command.words, *caller.samples.fill(words))
        except NoSampleError as error:
            reads.skipped.append(skip(about, str(error), not_applicable=True))
            return
        as_json = await caller.call(about, (*args, "--json"))
        learn = partial(_learn, caller.samples, command, as_json)
        caller.samples, comparable = await caller.context.compute(learn, len(as_json.stdout))
        text = await caller.call(about, args) if comparable else None
        unknown_flag = await caller.call_invalid(about, (*args, NO_SUCH_FLAG, "--json"))
        misspelt = None
        if typo := usage.typo(command):
            call = await caller.call(about, (*args, *typo.words, "--json"))
            misspelt = (call, typo.words[0], typo.real)
        reads.made.append(Read(as_json, text, unknown_flag, misspelt))

    async def wait(self) -> None:
        waiter, waits = self._help.waiter, self._seen.waits
        if waiter is None:
            return
        about = _about(waiter)
        try:
            args = (*waiter.words, self._caller.samples.waited_on(), "--timeout", "1s")
        except NoSampleError as error:
            waits.skipped.append(skip(about, str(error), not_applicable=True))
            return
        if not (self._proven or waiter.is_private_read):
            waits.skipped.append(self._skip_without_proof(about))
            return
        text = await self._caller.call(about, args, at_least=_WAIT_SECONDS)
        as_json = await self._caller.call(about, (*args, "--json"), at_least=_WAIT_SECONDS)
        waits.made.append(TextAndJson(text, as_json))

    async def actions(self) -> None:
        for command, page in self._seen.pages:
            if command.effect != "others":
                continue
            if self._proven:
                await self._refusals(command)
                await self._preview(command, page)
            else:
                self._seen.refusals.skipped.append(self._skip_without_proof(_about(command)))
                self._seen.previews.skipped.append(self._skip_without_proof(_about(command)))

    async def _refusals(self, command: Command) -> None:
        caller, about = self._caller, _about(command)
        args = (*command.words, *bogus(usage.action_arguments(command)))
        before = await caller.state.take_if_stable()
        without_why = await caller.call_invalid(about, args)
        with_why = await caller.call_invalid(about, (*args, "--why", WHY))
        await caller.state.after_refusals(before, about)
        self._seen.refusals.made.append(Refusals(without_why, with_why))

    async def _preview(self, command: Command, page: Call) -> None:
        previews, about = self._seen.previews, _about(command)
        if "--dry-run" not in page.stdout:
            self._seen.without_dry_run.append(page)
            return
        try:
            words = self._caller.samples.fill_action(command, usage.action_arguments(command))
        except NoSampleError as error:
            previews.skipped.append(skip(about, str(error), not_applicable=True))
            return
        args = (*command.words, *words, "--why", WHY, "--dry-run")
        previews.made.append(await self._caller.pair(about, args))

    async def events(self) -> None:
        about, events = Subject("events"), self._seen.events
        if args := self._caller.context.target.events:
            events.made.append(await self._caller.call(about, split(args)))
        else:
            events.skipped.append(skip(about, "no events call is given", not_applicable=True))
