"""Keeping OAuth access tokens from one check to the next."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from monitor.model.credentials import OAuthClient
from monitor.net.concurrency import start_shared
from monitor.net.exchange import LocalFault

#: A token is renewed this long before it ends, or at half its life if that is later.
_RENEW_SECONDS = 60.0

#: Asks for a token, and returns it with the seconds that it lasts. Raises LocalFault.
TokenRequest = Callable[[], Coroutine[Any, Any, tuple[str, float]]]


@dataclass(frozen=True, repr=False)
class _Token:
    value: str
    renew_at: float
    ends: float


class TokenCache:
    """One for each process. Checks that need the same token at once share one request for it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._tokens: dict[OAuthClient, _Token] = {}
        self._pending: dict[OAuthClient, asyncio.Task[str]] = {}

    async def get(self, client: OAuthClient, request: TokenRequest) -> str:
        """Raises LocalFault if there is no token that is still good, and none can be had."""
        token = self._tokens.get(client)
        if token and self._clock() < token.renew_at:
            return token.value
        if client not in self._pending:
            start_shared(self._pending, client, self._renew(client, request))
        try:
            return await asyncio.shield(self._pending[client])
        except LocalFault:
            token = self._tokens.get(client)
            if token and self._clock() < token.ends:
                return token.value
            raise

    def discard(self, client: OAuthClient, refused: str) -> None:
        """Forget a token that a site refused, unless another request has replaced it already."""
        if client in self._tokens and self._tokens[client].value == refused:
            del self._tokens[client]

    async def _renew(self, client: OAuthClient, request: TokenRequest) -> str:
        asked = self._clock()
        value, seconds = await request()
        ends = asked + seconds
        self._tokens[client] = _Token(value, ends - min(_RENEW_SECONDS, seconds / 2), ends)
        return value
