"""Making the calls that the operator names. Nothing else is ever called."""

import time
from contextlib import suppress

from monitor.mcp import Client, Entries, Problem, RpcError, ServerError
from monitor.mcp.calling import call_tool
from monitor.model.budget import CheckBudget
from monitor.model.observation import Finding, Outcome
from monitor.process import offload
from monitor.profiles.mcp.target import Call, McpTarget
from monitor.profiles.mcp.volatile import masked_text
from monitor.profiles.shared.entry_texts import Entry
from monitor.text.jsonvalues import dig, text_at

_JUDGE = f"{__package__}.answers:judge_answer"
_JUDGING_SECONDS = 5.0


class Caller:
    """Makes the calls of one check: those that only read under each protocol, the others once."""

    def __init__(self, target: McpTarget, budget: CheckBudget, *, allow_writes: bool) -> None:
        #: By the call's id, and then by protocol. A call whose tool is not listed has none.
        self.findings: dict[str, dict[str, Finding]] = {call.id: {} for call in target.call}
        #: By the key of each call that wants a sign-in.
        self.refused: dict[str, ServerError] = {}
        self._target = target
        self._budget = budget
        self._allow_writes = allow_writes
        #: By id: whether the tool was read-only when it was called.
        self._made: dict[str, bool] = {}
        self._must_restart = False

    async def call_all(self, client: Client, tools: Entries) -> None:
        self._must_restart = False
        for call in self._target.call:
            if finding := await self._finding(client, call, tools):
                self.findings[call.id][client.protocol] = finding

    async def _finding(self, client: Client, call: Call, tools: Entries) -> Finding | None:
        entries = [each for each in tools.items if text_at(each, "name") == call.tool]
        if not entries:
            return None if tools.whole else call.finding(Outcome.UNKNOWN, tools.problem)
        # A name that is listed twice is read-only only if each entry says so.
        read_only = all(dig(each, "annotations", "readOnlyHint") is True for each in entries)
        if not (read_only or self._allow_writes):
            return call.finding(Outcome.SKIPPED, "not called: the tool is not marked read-only")
        if call.id in self._made and not (read_only and self._made[call.id]):
            return None
        self._made[call.id] = read_only
        return await self._call(client, call, entries[0])

    async def _call(self, client: Client, call: Call, tool: Entry) -> Finding:
        if self._must_restart:
            self._must_restart = False
            with suppress(RpcError, ServerError):  # If it matters, the call will fail.
                await client.reopen(client.protocol)
        started, volatile = time.monotonic(), self._target.volatile
        try:
            result = await call_tool(client, tool, call.arguments)
        except RpcError as error:
            code = f" {error.code}" if type(error.code) is int and abs(error.code) < 2**15 else ""
            said = f": {masked_text(error.output, volatile)}" if call.pin else ""
            return call.finding(Outcome.FAIL, f"the JSON-RPC error{code}{said}")
        except ServerError as error:
            # Its `output` is left out, since a server may log its answers.
            if error.problem is Problem.SIGN_IN:
                self.refused[call.key] = error
            elif error.problem is not Problem.RATE_LIMITED:
                self._must_restart = True  # A crash or a hang must not fail the next call too.
                return call.finding(Outcome.FAIL, str(error))
            return call.finding(Outcome.UNKNOWN, str(error))
        answer = tool.get("outputSchema"), result, time.monotonic() - started, client.mask, volatile
        try:
            finding: Finding = await offload.call(
                _JUDGE, call, *answer, budget=self._budget, cpu_seconds=_JUDGING_SECONDS
            )
        except offload.TooCostlyError:
            return call.finding(Outcome.UNKNOWN, "judging its answer takes too long")
        return finding
