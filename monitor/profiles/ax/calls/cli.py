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
from monitor.profiles.ax.rows import NotApplicableError, Subject, or_skip
from monitor.profiles.ax.rules import usage
from monitor.profiles.ax.rules.documents import refs
from monitor.profiles.ax.rules.envelopes import is_checks_report
from monitor.profiles.ax.rules.help import Command, Help, is_help_json, read_help
from monitor.profiles.ax.rules.placeholders import Samples, bogus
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
    await caller.state.after_refusals(caller.state.baseline, Subject("whole run"))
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
        self._need_proof = caller.context.need_proof

    async def help_pages(self) -> None:
        caller = self._caller
        await caller.call(Subject("--help, stdout closed"), ("--help",), closed_stdout=True)
        coloured = Subject("--help, colour forced")
        self._seen.colour = await caller.unlogged(coloured, ("--help",), env=_FORCED_COLOUR)
        for command in self._help.commands:
            page = await caller.call(_about(command), (*command.words, "--help"))
            self._seen.pages.append((command, page))

    async def wrong_commands(self) -> None:
        call = self._caller.call_invalid
        unknown, verbs = self._seen.unknown_command, self._seen.verbs
        with or_skip(about := Subject("unknown command"), unknown):
            if self._help.is_single:
                raise NotApplicableError("the CLI takes no command word")
            unknown.made.append(await call(about, (NO_SUCH_COMMAND,)))
        for verb in _AMBIGUOUS_VERBS if self._help.is_json and not self._help.is_single else ():
            if all(command.name != verb for command in self._help.commands):
                with or_skip(Subject(verb), verbs):
                    self._need_proof()  # It may be an alias that help does not list.
                    verbs.made.append(await call(Subject(verb), (verb,)))

    async def reads(self) -> None:
        declared = self._help.declares_read_only
        found = [
            (c, usage.read_arguments(c, declares_read_only=declared)) for c in self._help.readable
        ]
        usable = [(command, words) for command, words in found if words is not None]
        # Reads that need no sample go first, since they supply the samples.
        usable.sort(key=lambda read: any(map(PLACEHOLDER.fullmatch, read[1])))
        for command, words in usable:
            with or_skip(_about(command), self._seen.reads):
                await self._read(command, words)
        for command in (command for command, words in found if words is None):
            with or_skip(about := _about(command), self._seen.bare):
                if not command.read_only:
                    self._need_proof()
                self._seen.bare.made.append(await self._caller.call_invalid(about, command.words))

    async def _read(self, command: Command, words: Words) -> None:
        caller, about = self._caller, _about(command)
        if not usage.surely_reads(command, words):
            self._need_proof()
        args = (*command.words, *caller.samples.fill(words))
        as_json = await caller.call(about, (*args, "--json"))
        learn = partial(_learn, caller.samples, command, as_json)
        caller.samples, comparable = await caller.context.compute(learn, len(as_json.stdout))
        text = await caller.call(about, args) if comparable else None
        unknown_flag = await caller.call_invalid(about, (*args, NO_SUCH_FLAG, "--json"))
        misspelt = None
        if typo := usage.typo(command):
            call = await caller.call(about, (*args, *typo.words, "--json"))
            misspelt = (call, typo.words[0], typo.real)
        self._seen.reads.made.append(Read(as_json, text, unknown_flag, misspelt))

    async def wait(self) -> None:
        if (waiter := self._help.waiter) is None:
            return
        with or_skip(about := _about(waiter), self._seen.waits):
            args = (*waiter.words, self._caller.samples.waited_on(), "--timeout", "1s")
            if not waiter.is_private_read:
                self._need_proof()
            text = await self._caller.call(about, args, at_least=_WAIT_SECONDS)
            as_json = await self._caller.call(about, (*args, "--json"), at_least=_WAIT_SECONDS)
            self._seen.waits.made.append(TextAndJson(text, as_json))

    async def actions(self) -> None:
        for command, page in self._seen.pages:
            if command.effect == "others":
                with or_skip(_about(command), self._seen.refusals, self._seen.previews):
                    self._need_proof()
                    await self._refusals(command)
                    await self._preview(command, page)

    async def _refusals(self, command: Command) -> None:
        caller, about = self._caller, _about(command)
        args = (*command.words, *bogus(usage.action_arguments(command)))
        before = await caller.state.take_if_stable()
        without_why = await caller.call_invalid(about, args)
        with_why = await caller.call_invalid(about, (*args, "--why", WHY))
        await caller.state.after_refusals(before, about)
        self._seen.refusals.made.append(Refusals(without_why, with_why))

    async def _preview(self, command: Command, page: Call) -> None:
        if "--dry-run" not in page.stdout:
            self._seen.without_dry_run.append(page)
            return
        with or_skip(about := _about(command), self._seen.previews):
            words = self._caller.samples.fill_action(command, usage.action_arguments(command))
            args = (*command.words, *words, "--why", WHY, "--dry-run")
            self._seen.previews.made.append(await self._caller.pair(about, args))

    async def events(self) -> None:
        with or_skip(about := Subject("events"), self._seen.events):
            if not (args := self._caller.context.target.events):
                raise NotApplicableError("no events call is given")
            self._seen.events.made.append(await self._caller.call(about, split(args)))
