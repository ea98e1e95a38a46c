"""A stored sign-in: the official SDK's OAuth client, on our connections.

The SDK is an extra, and slow to import. Import this module only through `Network.sign_in`.
"""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager

import httpx2
from mcp.client import oauth

from monitor.errors import OperatorError
from monitor.model.credentials import LoginClient, SignIn, login_command
from monitor.model.observation import Obstacle
from monitor.net.exchange import Fault, Fetch, LocalFault
from monitor.product import NAME
from monitor.secrets.masking import Mask

# It logs as warnings what it also raises, and we report.
logging.getLogger("mcp.client.oauth").setLevel(logging.ERROR)

#: Gets the URL to send the user to, and the one to which the browser is then redirected.
Prompt = Callable[[str, str], Awaitable[None]]

#: Part of each key in the store, so it cannot change.
_USER = "operator"
#: After a crash in a refresh, the store stays locked for this long and 45 s more.
_TOKEN_SECONDS = 15.0
_LOGIN_SECONDS = 300.0
_LIMIT = 256 * 1024
_WRITTEN_BY_US = ("accept-encoding", "connection", "content-length", "host", "user-agent")
#: By the SDK's reason, in place of its advice to programmers.
_FIXES = {
    "insecure_server_url": "give the server an https URL",
    "port_unavailable": "stop what uses that port, or change the callback port",
    "resource_mismatch": "write the server's URL as its metadata has it",
    "client_rejected": "check client_id and client_secret",
    "expired": "run it again",
}


class StoredSignIn:
    """Processes share it. The SDK locks the store for a refresh, and ends one despite a cancel."""

    def __init__(self, sign_in: SignIn, fetch: Fetch) -> None:
        self._sign_in, self._fetch = sign_in, fetch
        self._url = sign_in.url.reveal()
        self._store = oauth.FileOAuthStore(sign_in.folder, encryption_key=None)
        self._auth = self._user_auth(self._store, oauth.OAuthSteps())
        #: By name, each secret that was read from the store. The server may echo any of them.
        self.secrets: set[tuple[str, str]] = set()

    async def token(self, refused: str | None = None) -> str:
        """An access token, other than one that the server has just refused. Raises LocalFault."""
        try:
            await self._note_secrets()
            token = await self._auth.get_access_token()
            if token == refused and (await self._auth.status()).failure:
                token = await self._auth.get_access_token(rejected_token=refused)
            elif token == refused:
                # The call above gives up on the fourth refusal in a minute, which is normal
                # for short tokens that come without `expires_in`.
                token = (await self._auth.refresh()).access_token
            await self._note_secrets()
        except oauth.OAuthError as error:
            raise self._fault(error) from None
        return token

    async def log_in(self, client: LoginClient, prompt: Prompt) -> bool:
        """Returns whether the sign-in can be refreshed. A failure leaves an earlier one as it is.

        Raises OperatorError.
        """
        with self._keeping():  # Before the user signs in for nothing.
            self._sign_in.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._sign_in.folder.parent).close()
        steps, memory = _LoginSteps(client), oauth.InMemoryOAuthStore()

        async def open_url(_: str) -> None:
            assert steps.pending is not None
            await prompt(steps.pending.url, steps.pending.redirect_uri)

        try:
            auth = self._user_auth(memory, steps, client)
            await oauth.authorize_in_browser(auth, open_url=open_url, timeout=_LOGIN_SECONDS)
        except oauth.PreRegistrationRequiredError as error:
            raise OperatorError(
                f"{error.issuer} does not let the monitor register itself; register a client there "
                "with the redirect URI http://localhost:PORT/callback, and set client_id and "
                "callback_port (in a client's file, clientId and callbackPort under oauth). "
                "If the server takes an API key and not OAuth, put that in its headers instead"
            ) from None
        except oauth.OAuthError as error:
            if isinstance(error.__cause__, OperatorError):
                raise error.__cause__ from None
            raise OperatorError(f"cannot sign in: {_explained(error)}") from None
        context = oauth.AuthContext(server_url=self._url, user_id=_USER)
        key = oauth.StoreKey(kind="tokens", context=context)
        await self._save(key, await memory.get(key))
        tokens = await auth.get_tokens()
        return bool(tokens and (tokens.refresh_token or tokens.expires_at is None))

    async def revoke(self) -> bool:
        """Delete the tokens. Returns whether their issuer has revoked them too."""
        try:
            return await self._auth.delete_tokens()
        except oauth.OAuthError:
            return False

    def _user_auth(
        self, store: oauth.OAuthStore, steps: oauth.OAuthSteps, client: LoginClient | None = None
    ) -> oauth.UserAuth:
        redirect_uri = client.redirect_uri if client else None
        settings = oauth.ServerSettings(
            scopes=(client and client.scopes) or None,
            redirect_uri=redirect_uri,
            allow_fixed_redirect_uri=bool(redirect_uri),
            token_timeout=_TOKEN_SECONDS,
        )
        app = oauth.OAuthApp(
            NAME,
            store=store,
            steps=steps,
            server_settings={self._url: settings},
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=_Transport(self._fetch), trust_env=False
            ),
        )
        return app.auth(self._url, user_id=_USER)

    async def _save(self, key: oauth.StoreKey, value: str | None) -> None:
        with self._keeping():
            try:
                await self._store.get(key)
            except sqlite3.DatabaseError:  # A damaged store holds nothing that is still needed.
                shutil.rmtree(self._sign_in.folder)
            while not await self._store.compare_and_set(
                key, await self._store.get(key), value, None
            ):
                pass

    @contextmanager
    def _keeping(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise OperatorError(
                f"the sign-in cannot be kept in {self._sign_in.folder.parent} ({error}); "
                "check its owner and permissions, or set STATE_DIRECTORY"
            ) from None

    async def _note_secrets(self) -> None:
        if tokens := await self._auth.get_tokens():
            found = {
                "access_token": tokens.access_token,
                "refresh_token": tokens.refresh_token,
                "id_token": tokens.extra.get("id_token"),
                "client_secret": tokens.client and tokens.client.client_secret,
            }
            self.secrets.update((n, value) for n, value in found.items() if isinstance(value, str))

    def _fault(self, error: oauth.OAuthError) -> LocalFault:
        login = f"run `{login_command(self._sign_in.site)}`"
        if error.reason == "store_failed":
            folder = self._sign_in.folder
            return LocalFault(
                f"the sign-in in {folder} cannot be read; check its owner, or {login}"
            )
        cause = Mask(value for _, value in self.secrets).text(_explained(error))
        if isinstance(error, oauth.OAuthUnavailableError):
            return LocalFault(f"the sign-in cannot be renewed for now: {cause}", None)
        return LocalFault(f"the sign-in is lost: {cause}; {login}", Obstacle.SIGN_IN)


class _LoginSteps(oauth.OAuthSteps):
    """A registered client is stored with its tokens and their issuer, so checks need no config."""

    def __init__(self, client: LoginClient) -> None:
        self._id = client.client_id.reveal() if client.client_id else None
        self._secret = client.client_secret.reveal() if client.client_secret else None
        self.pending: oauth.PendingAuthorization | None = None

    async def get_client(
        self, ctx: oauth.StepContext, discovery: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        if self._id is None:
            return await super().get_client(ctx, discovery, scopes)
        issuer = discovery.authorization_server.issuer
        return oauth.RegisteredClient(issuer=issuer, client_id=self._id, client_secret=self._secret)

    async def start_authorization(
        self,
        ctx: oauth.StepContext,
        discovery: oauth.Discovery,
        client: oauth.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> oauth.PendingAuthorization:
        self.pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        return self.pending


class _Transport(httpx2.AsyncBaseTransport):
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = {n: value for n, value in request.headers.items() if n not in _WRITTEN_BY_US}
        secret = (
            {"Authorization": headers.pop("authorization")} if "authorization" in headers else {}
        )
        try:
            answer = await self._fetch(
                str(request.url),
                method=request.method,
                headers=headers,
                secret_headers=secret,
                body=await request.aread() or None,
                timeout=_TOKEN_SECONDS,
                limit=_LIMIT,
            )
        except LocalFault as fault:
            raise oauth.OAuthUnavailableError(str(fault)) from None
        failure = answer.failure
        if failure and failure.fault is Fault.FORBIDDEN:
            raise oauth.OAuthError(f"{failure.detail}. {failure.fix}")
        # A body that was cut short is passed on: the SDK needs only the status of some answers.
        if failure and answer.status is None:
            raise oauth.OAuthUnavailableError(f"{request.url.host}: {failure.detail}")
        assert answer.status is not None
        fields = [
            (name.encode("latin-1"), value.encode("latin-1"))
            for name, value in answer.headers.items()
            if name != "content-encoding"
        ]
        return httpx2.Response(answer.status, headers=fields, content=answer.body)


def _explained(error: oauth.OAuthError) -> str:
    """Never with the server's `error_description`, which may echo a token."""
    sentences = (each for each in str(error).split(". ") if "ServerSettings" not in each)
    return "; ".join(filter(None, (". ".join(sentences).rstrip("."), _FIXES.get(error.reason))))
