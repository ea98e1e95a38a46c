"""The ways in which a request to a server fails."""

import json
from enum import StrEnum
from typing import Any

from monitor.model.observation import Cause, Obstacle
from monitor.net import Exchange
from monitor.secrets.masking import Mask
from monitor.text.jsonvalues import dig
from monitor.text.strings import excerpt


class Problem(StrEnum):
    """Each value opens the line that the operator reads."""

    #: No connection, no reply in time, a crash, a 5xx or a failed handshake.
    DOWN = "The MCP server is not answering"
    #: A 401 or 403.
    SIGN_IN = "The MCP server needs a sign-in"
    #: A 429.
    RATE_LIMITED = "The MCP server is limiting requests"
    #: The command's program is not installed, or cannot be run.
    MISSING_PROGRAM = "The MCP server cannot be run"
    #: Something answered, but not in MCP.
    NOT_MCP = "It is not an MCP server"

    @property
    def obstacle(self) -> Obstacle | None:
        obstacles = {Problem.SIGN_IN: Obstacle.SIGN_IN, Problem.MISSING_PROGRAM: Obstacle.SETUP}
        return obstacles.get(self)


class ServerError(Exception):
    """No usable reply came. The message says what did, in words that are the same on each run."""

    def __init__(
        self,
        problem: Problem,
        reason: str,
        *,
        cause: Cause = Cause.STATUS,
        fix: str = "",
        output: str = "",
        exchange: Exchange | None = None,
    ) -> None:
        super().__init__(reason)
        self.problem = problem
        self.cause = cause
        self.fix = fix
        #: What the server said about it, with secrets masked. It may differ from run to run.
        self.output = output
        #: The HTTP answer, if one came.
        self.exchange = exchange

    @property
    def observed(self) -> str:
        """One line for the operator."""
        happened = "; ".join(filter(None, (str(self), self.output)))
        return f"{self.problem}: {happened.rstrip('.')}."

    def retry_after(self, now: float) -> float | None:
        return self.exchange.retry_after(now) if self.exchange else None


class SessionExpiredError(ServerError):
    """The server has forgotten our session, so it did not act on the request."""


class RpcError(Exception):
    """The server replied with a JSON-RPC error, which is given with secrets masked."""

    def __init__(self, method: str, error: Any, mask: Mask) -> None:
        super().__init__(f"{method} gave an error")
        self.code = dig(error, "code")
        self.text = json.dumps(mask.json(error), separators=(",", ":"), ensure_ascii=False)
        self.output = excerpt(mask.error(self.text[:4096]))
