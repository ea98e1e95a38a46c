"""The calls that stand for a user interface's components."""

from monitor.profiles.ax.calls.caller import Caller
from monitor.profiles.ax.evidence import Call, Effect, UiEvidence
from monitor.profiles.ax.rows import NotApplicableError, SkipError, or_skip, skip
from monitor.profiles.ax.rules import components
from monitor.profiles.ax.rules.components import Component, subject
from monitor.profiles.ax.rules.documents import elements
from monitor.profiles.ax.rules.help import Help
from monitor.profiles.ax.rules.words import Words
from monitor.text.jsonvalues import dig


class UiCalls:
    def __init__(self, caller: Caller, cli_help: Help) -> None:
        self.seen = UiEvidence(cli_help, caller.context.inventory.components)
        self._caller = caller
        self._help = cli_help
        self._need_proof = caller.context.need_proof
        #: For each listening read, the line that it says to run once the person agrees.
        self._resume: dict[Component, str] = {}
        self._consent_calls: dict[Words, Call] = {}

    async def before_consent(self) -> None:
        for entry in self.seen.components:
            if entry.refuse_as:
                await self._person_only(entry)
            if entry.self_scoped and not components.self_scope_fault(entry, self._help):
                await self._as_stranger(entry)
            if entry.listening:
                await self._listen_without_consent(entry)
            elif entry.kind == "read":
                with or_skip(subject(entry), self.seen.reads):
                    await self._read_fields(entry)

    async def after_consent(self) -> None:
        for entry in self.seen.components:
            if entry.listening:
                with or_skip(subject(entry), self.seen.reads, self.seen.cursors):
                    await self._give_consent(entry)
                    await self._read_from_cursor(entry, await self._read_fields(entry))

    async def _person_only(self, entry: Component) -> None:
        with or_skip(subject(entry), self.seen.person_only):
            self._need_proof()
            words = self._help.words_of(entry.refuse_as)
            pair = await self._caller.pair(subject(entry), words, invalid=True)
            self.seen.person_only.made.append((entry, pair))

    async def _as_stranger(self, entry: Component) -> None:
        with or_skip(subject(entry), self.seen.strangers):
            words = components.as_stranger(self._help.words_of(entry.twin))
            if not (words and self._help.resolve(entry.twin)):
                raise SkipError("its twin is no command")
            self._need_proof()
            args = self._caller.samples.fill(words)
            pair = await self._caller.pair(subject(entry), args, invalid=True)
            self.seen.strangers.made.append(pair)

    async def _listen_without_consent(self, entry: Component) -> None:
        with or_skip(subject(entry), self.seen.before_consent):
            await self._expect_consent(entry, self._read_words(entry.twin))
        if not entry.push:
            return
        if entry.trigger:
            with or_skip(subject(entry), self.seen.before_consent):
                await self._expect_consent(entry, self._read_words(f"{entry.push} {entry.trigger}"))
        with or_skip(subject(entry), self.seen.unfiltered):
            if not entry.trigger:
                raise SkipError("the inventory names no trigger for its stream")
            self._read_words(entry.twin)  # Its stream is left alone if its twin may not run.
            call = await self._call(entry, self._read_words(entry.push))
            self.seen.unfiltered.made.append((entry, call))

    async def _expect_consent(self, entry: Component, words: Words) -> None:
        call = await self._call(entry, words)
        self.seen.before_consent.made.append(call)
        if call.in_time and not components.consent_fault(call.json, self._help):
            self._resume.setdefault(entry, components.resume_line(call.json))

    async def _give_consent(self, entry: Component) -> None:
        """This is the only write that a run makes on purpose."""
        if self._caller.context.repeats:
            raise NotApplicableError("a watch gives no consent, which would outlast the check")
        self._need_proof()
        if entry not in self._resume:
            raise SkipError("the read named no command that gives consent")
        words = components.with_our_reason(self._help.words_of(self._resume[entry]))
        args = self._caller.samples.fill(words)
        if args not in self._consent_calls:
            call = self._consent_calls[args] = await self._caller.call(subject(entry), args)
            note = f"gave consent on purpose: `{call.trace.request}` → {call.trace.ending}"
            self._caller.context.effects.append(Effect(subject(entry).surface, note))
        if self._consent_calls[args].code != 0:
            raise SkipError(f"giving consent ended with {self._consent_calls[args].trace.ending}")

    async def _read_fields(self, entry: Component) -> Call:
        call = await self._call(entry, self._read_words(entry.twin))
        self.seen.reads.made.append((entry, call))
        return call

    async def _read_from_cursor(self, entry: Component, first: Call) -> None:
        cursor = dig(first.json, "cursor")
        if not isinstance(cursor, str):
            self.seen.cursors.made.append((first, None))
        elif not elements(first.json):
            reason = "the first read was empty, so nothing could repeat"
            self.seen.cursors.skipped.append(skip(subject(entry), reason, not_applicable=True))
        else:
            second = await self._call(entry, (*self._read_words(entry.twin), "--cursor", cursor))
            self.seen.cursors.made.append((first, second))

    async def _call(self, entry: Component, words: Words) -> Call:
        return await self._caller.call(subject(entry), (*words, "--json"))

    def _read_words(self, line: str) -> Words:
        """The arguments of a read's twin or push, if it may run."""
        if not line:
            raise SkipError("it has no twin")
        command = self._help.resolve(line)
        if not (command and command.is_private_read):
            self._need_proof()
        return self._caller.samples.fill(self._help.words_of(line))
