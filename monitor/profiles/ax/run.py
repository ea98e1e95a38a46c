"""One run: the guard, the proof and the calls."""

from pathlib import Path

from monitor import process
from monitor.errors import OperatorError
from monitor.net import Session
from monitor.net.request import TRANSPORT_HEADERS, is_header_value, is_token
from monitor.profiles.ax import inputs, safety
from monitor.profiles.ax.calls.caller import Caller
from monitor.profiles.ax.calls.cli import call_cli
from monitor.profiles.ax.calls.context import RunContext
from monitor.profiles.ax.calls.http import HttpCalls
from monitor.profiles.ax.calls.mcp import call_mcp
from monitor.profiles.ax.evidence import Evidence
from monitor.profiles.ax.result import AxRun
from monitor.profiles.ax.rules.words import split
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.masking import Mask
from monitor.text.strings import excerpt


async def run_checks(
    target: AxTarget,
    session: Session,
    runner: process.Runner = process.run,
    *,
    repeats: bool = False,
) -> AxRun:
    """Check a target. Raises OperatorError (a bad input, a failed guard) or OutputLimitError."""
    _refuse_misplaced_secrets(target)
    allow_list = target.failure_copy_allow
    allowed_copy = inputs.read_allow_list(allow_list) if allow_list else ()
    env, headers = safety.child_environment(target), _headers(target)
    mask = Mask(target.secret_values(), target.possible_secrets())
    _make_home(target)
    await _run_guard(target, env, mask, runner)
    # These are read after the guard, which may be what writes them.
    inventory = inputs.read_inventory(target.inventory) if target.inventory else None
    manifest = inputs.read_routes(target.routes) if target.http and target.routes else None
    proof = await safety.prove(target, env, session)

    context = RunContext(
        target, session, runner, env, headers, mask, proof, inventory or inputs.Inventory(), repeats
    )
    seen = Evidence(effects=context.effects)
    if target.cli:
        seen.cli, seen.ui = await call_cli(Caller(context, target.cli), allowed_copy)
    if target.http and manifest:
        seen.http = await HttpCalls(context, target.http, manifest).run()
    if target.mcp:
        seen.mcp = await call_mcp(context, target.mcp)
    return AxRun(target, proof, inventory, seen)


def _refuse_misplaced_secrets(target: AxTarget) -> None:
    if (names := target.secret_names) and not target.lists_only:
        raise OperatorError(
            f"secrets in env ({', '.join(names)}) go only to a watch that just lists an MCP "
            "server's tools; remove them"
        )


def _headers(target: AxTarget) -> dict[str, str]:
    headers = {name: secret.reveal() for name, secret in target.headers}
    for name, value in headers.items():
        if not is_token(name) or name.lower() in TRANSPORT_HEADERS:
            raise OperatorError(f"the header {name} cannot be set; remove it")
        if not is_header_value(value):
            raise OperatorError(f"the value of the header {name} is not one line; make it one")
    return headers


def _make_home(target: AxTarget) -> None:
    try:
        if target.home:
            Path(target.home).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        problem = f"the home {target.home} cannot be made ({error.strerror})"
        raise OperatorError(f"{problem}; name a folder that this user may write to") from None


async def _run_guard(
    target: AxTarget, env: dict[str, str], mask: Mask, runner: process.Runner
) -> None:
    if not target.guard:
        return
    ended = await runner(
        process.Program(split(target.guard), env, target.directory), target.timeout
    )
    if ended.code != 0:
        words = excerpt(mask.error((ended.stderr or ended.stdout).decode(errors="replace")))
        detail = f"{ended.ending}: {words}" if words else ended.ending
        raise OperatorError(
            f"the guard did not pass ({detail}), so nothing was checked; start the mock that it "
            "looks for, or correct the guard"
        )
