"""Running the CLI, and keeping the log of its calls."""

from collections.abc import Mapping

from monitor.process import Program
from monitor.profiles.ax import shell
from monitor.profiles.ax.calls.context import RunContext, StateTracker
from monitor.profiles.ax.evidence import Call, TextAndJson
from monitor.profiles.ax.rows import Subject, Trace
from monitor.profiles.ax.rules.placeholders import Samples
from monitor.profiles.ax.rules.words import STDIN_TEXT, Words, default_name, split
from monitor.text.strings import excerpt


class Caller:
    def __init__(self, context: RunContext, cli: str) -> None:
        self.context = context
        self.name = context.target.name or context.mask.text(default_name(cli))
        self.samples = Samples(context.target.sample)
        self.state = StateTracker(context, self._read_state)
        self.logged: list[Call] = []
        self.invalid_calls: list[Call] = []
        self._argv = split(cli)

    async def call(
        self, about: Subject, args: Words, *, at_least: float = 0, closed_stdout: bool = False
    ) -> Call:
        call = await self.unlogged(about, args, at_least=at_least, closed_stdout=closed_stdout)
        self.context.keep(len(call.stdout) + len(call.stderr))
        self.logged.append(call)
        return call

    async def call_invalid(self, about: Subject, args: Words) -> Call:
        """Make a call that should be refused, so that its error is judged."""
        call = await self.call(about, args)
        self.invalid_calls.append(call)
        return call

    async def pair(self, about: Subject, args: Words, *, invalid: bool = False) -> TextAndJson:
        """Call as text, then with `--json`, between two snapshots."""
        before = await self.state.take_if_stable()
        text = await (self.call_invalid(about, args) if invalid else self.call(about, args))
        as_json = await self.call(about, (*args, "--json"))
        return TextAndJson(text, as_json, await self.state.since(before, about))

    async def unlogged(
        self,
        about: Subject,
        args: Words,
        *,
        at_least: float = 0,
        closed_stdout: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> Call:
        context, target = self.context, self.context.target
        stdin = STDIN_TEXT.encode() if "-" in args else b""
        program = Program(
            (*self._argv, *args),
            {**context.env, **(env or {})},
            target.directory,
            stdin,
            closed_stdout,
        )
        ended = await context.runner(program, max(target.timeout, at_least))
        stdout = context.mask.text(ended.stdout.decode(errors="replace"))
        stderr = context.mask.text(ended.stderr.decode(errors="replace"))
        streams = {"stderr": excerpt(context.mask.error(stderr)), "stdout": excerpt(stdout)}
        trace = Trace(
            shell.join((self.name, *args)),
            ended.ending,
            "; ".join(f"{name}: {text}" for name, text in streams.items() if text),
            shell.call_line(target, program, env or {}),
        )
        return Call(about, args, trace, ended.code, ended.timed_out, stdout, stderr, ended.started)

    async def _read_state(self) -> list[str]:
        calls = self.context.target.state
        return [(await self.unlogged(Subject("state"), split(args))).stdout for args in calls]
