"""Adding a site's headers and OAuth token to requests. Imports httpx, so import it late."""

import json
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import quote_plus, urlencode

import httpx

from monitor.model.credentials import Credentials, OAuthClient
from monitor.model.observation import Obstacle
from monitor.net import transport
from monitor.net.exchange import Exchange, Fetch, FetchError, LocalFault
from monitor.net.request import SAFE_METHODS, Headers, basic, pairs, without
from monitor.net.tokens import TokenCache
from monitor.net.urls import Origin, parse_url
from monitor.secrets.secret import Secret, SecretError
from monitor.text.jsonvalues import mapping

if TYPE_CHECKING:
    from monitor.net.sign_in import StoredSignIn

_TOKEN_SECONDS = 10.0
_TOKEN_LIMIT = 256 * 1024
#: For a token that comes without a usable `expires_in`. A 401 replaces it sooner.
_ASSUMED_LIFE = 3600.0
_IS_TOKEN = re.compile(r"[!-~]+").fullmatch
_CHECK_CLIENT = "check client_id and client_secret"
_ALLOW_GRANT = "allow this client the client_credentials grant"
# RFC 6749's error codes. Nothing else of an answer is quoted, since it could echo the secret.
_FIXES = {
    "invalid_client": _CHECK_CLIENT,
    "invalid_grant": _CHECK_CLIENT,
    "invalid_request": "check token_url and scope, or try resource = false",
    "invalid_scope": "check scope",
    "invalid_target": "set resource in oauth to what it calls this server, or to false",
    "unauthorized_client": _ALLOW_GRANT,
    "unsupported_grant_type": _ALLOW_GRANT,
}


@dataclass(eq=False, repr=False)
class CredentialsAuth(httpx.Auth):
    """Signs the requests to one origin, and leaves all others as they are. Raises LocalFault.

    A request's own secret header takes the place of the site's header of that name.
    """

    credentials: Credentials
    origin: Origin
    tokens: TokenCache
    fetch: Fetch
    #: Every header that was added and each secret of a sign-in, so that no echo is shown.
    sent: set[tuple[str, str]] = field(default_factory=set)
    #: Opens the site's sign-in, if it has one.
    open_sign_in: "Callable[[], Awaitable[StoredSignIn]] | None" = None
    _sign_in: "StoredSignIn | None" = None
    _sign_in_token: str = ""

    async def prepare(self) -> None:
        """Renew a sign-in before the site's clock starts, so that a slow issuer is no outage."""
        if self.open_sign_in:
            self._sign_in = await self.open_sign_in()
            await self._renew_sign_in(self._sign_in, None)

    def signs(self, url: str) -> bool:
        try:
            return parse_url(url).origin == self.origin
        except FetchError:
            return False

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        if transport.url_of(request).origin != self.origin:
            yield request
            return
        own = pairs(request.extensions.get(transport.SECRET_HEADERS, ()))
        taken = tuple(name.lower() for name, _ in own)
        of_site = tuple((name, _reveal(secret)) for name, secret in self.credentials.headers)
        headers = own + without(of_site, taken)
        has_token = self.credentials.oauth or self._sign_in
        if not has_token or any(name.lower() == "authorization" for name, _ in headers):
            yield self._signed(request, headers, own)
            return
        token = await self._token()
        response = yield self._signed(request, (*headers, _bearer(token)), own)
        if response.status_code == HTTPStatus.UNAUTHORIZED and self._may_repeat(request, response):
            yield self._signed(request, (*headers, _bearer(await self._token(token))), own)

    def _signed(self, request: httpx.Request, headers: Headers, own: Headers) -> httpx.Request:
        # Not in `request.headers`, most of which httpx copies to wherever a redirect leads.
        request.extensions[transport.SECRET_HEADERS] = headers
        self.sent.update(set(headers).difference(own))
        return request

    def _may_repeat(self, request: httpx.Request, refusal: httpx.Response) -> bool:
        """Not if another origin refused, or if a write was taken and only its redirect refused."""
        if refusal.request is request:
            return True
        same_origin = transport.url_of(refusal.request).origin == self.origin
        return same_origin and request.method in SAFE_METHODS

    async def _token(self, refused: str | None = None) -> str:
        if client := self.credentials.oauth:
            if refused:
                self.tokens.discard(client, refused)
            return await self.tokens.get(client, partial(_request_token, self.fetch, client))
        if refused and self._sign_in:
            await self._renew_sign_in(self._sign_in, refused)
        return self._sign_in_token

    async def _renew_sign_in(self, sign_in: "StoredSignIn", refused: str | None) -> None:
        self._sign_in_token = await sign_in.token(refused)
        self.sent.update(sign_in.secrets)


async def _request_token(fetch: Fetch, client: OAuthClient) -> tuple[str, float]:
    """Authenticate with HTTP Basic, as RFC 6749 prefers, and if that is refused, in the body."""
    secret = _reveal(client.client_secret)
    client_id = client.client_id if isinstance(client.client_id, str) else _reveal(client.client_id)
    given = {"grant_type": "client_credentials", "scope": client.scope, "audience": client.audience}
    fields = given | {"resource": client.resource or ""}
    form = {name: value for name, value in fields.items() if value}

    async def post(fields: dict[str, str], secret_headers: Headers) -> Exchange:
        return await fetch(
            client.token_url,
            timeout=_TOKEN_SECONDS,
            limit=_TOKEN_LIMIT,
            method="POST",
            headers={
                "Accept": "application/json",
                "Content-Type": "application/x-www-form-urlencoded",
            },
            secret_headers=secret_headers,
            body=urlencode(fields, errors="surrogateescape").encode(),
        )

    pair = ":".join(quote_plus(each, errors="surrogateescape") for each in (client_id, secret))
    exchange = await post(form, (("Authorization", basic(pair)),))
    if exchange.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        exchange = await post(form | {"client_id": client_id, "client_secret": secret}, ())
    return _read_token(exchange)


def _read_token(exchange: Exchange) -> tuple[str, float]:
    if exchange.failure:
        fix = "check token_url, and that it is up"
        raise _no_token(exchange, f"failed: {exchange.failure.detail}", fix)
    if exchange.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise _no_token(exchange, "answered 429", "if that lasts, raise this client's rate limit")
    if exchange.status in range(500, 600):
        raise _no_token(exchange, f"answered {exchange.status}", "see that server's log")
    try:
        answer = mapping(json.loads(exchange.body))
    except (ValueError, RecursionError):
        answer = {}
    token, code = answer.get("access_token"), answer.get("error")
    if isinstance(code, str) and code in _FIXES:
        raise _no_token(exchange, f"answered {exchange.status} {code}", _FIXES[code])
    if exchange.status not in range(200, 300):
        refused = exchange.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        fix = _CHECK_CLIENT if refused else "check token_url, and that server's log"
        raise _no_token(exchange, f"answered {exchange.status}", fix)
    if not isinstance(token, str) or not _IS_TOKEN(token):
        fix = "check that it is the token endpoint"
        raise _no_token(exchange, "answered without an access_token", fix)
    try:
        seconds = float(answer["expires_in"])
    except (KeyError, TypeError, ValueError, OverflowError):
        seconds = 0.0
    return token, seconds if seconds > 0 else _ASSUMED_LIFE


def _no_token(exchange: Exchange, what_happened: str, fix: str) -> LocalFault:
    message = f"cannot get an OAuth token: token_url {what_happened}; {fix}"
    status = exchange.status or 0
    if exchange.failure or status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500:
        return LocalFault(message, obstacle=None)
    return LocalFault(message, Obstacle.SIGN_IN if status >= 400 else Obstacle.SETUP)


def _bearer(token: str) -> tuple[str, str]:
    return "Authorization", f"Bearer {token}"


def _reveal(secret: Secret) -> str:
    try:
        return secret.reveal()
    except SecretError as error:
        raise LocalFault(f"cannot sign in: {error}") from None
