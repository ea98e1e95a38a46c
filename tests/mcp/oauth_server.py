"""A server on the official SDK that is its own OAuth provider, in a thread of the test.

Each refresh token works once, and a refresh ends the access token that came with it.
"""

import asyncio
import secrets
import socket
import threading
import time
from urllib.parse import parse_qsl

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from tests.support.daemon import wait_until


class Provider:
    def __init__(self, origin, seconds):
        self.origin, self.seconds = origin, seconds
        self.clients, self.asked, self.codes, self.access, self.refresh = {}, {}, {}, {}, {}
        #: Every code and token so far, and each refresh token that came when it was not valid.
        self.issued, self.reused = [], []
        self.refreshes = 0
        self.says_expiry = True
        #: While it is clear, a refresh has been carried out and is not answered.
        self.answering = threading.Event()
        self.answering.set()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.asked[params.state] = client, params
        return f"{self.origin}/consent?id={params.state}"

    async def consent(self, request):
        if request.method == "GET":
            return HTMLResponse('<form method="post"><button>Allow</button></form>')
        client, params = self.asked[request.query_params["id"]]
        code = self._new()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 300,
            **params.model_dump(exclude={"state"}),
        )
        back = construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)
        return RedirectResponse(back, 303)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._tokens(client, authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        if refresh_token not in self.refresh:
            self.reused.append(refresh_token)
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        await self.revoke_token(refresh_token)
        self.refreshes += 1
        await asyncio.to_thread(self.answering.wait, 60)
        return self._tokens(client, refresh_token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _tokens(self, client, grant):
        access, refresh = self._new(), self._new()
        common = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
        ends = int(time.time()) + self.seconds + 1
        self.access[access] = AccessToken(token=access, expires_at=ends, **common)
        self.refresh[refresh] = RefreshToken(token=refresh, **common)
        seconds = self.seconds if self.says_expiry else None
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=seconds)

    def _new(self):
        self.issued.append(secrets.token_hex(16))
        return self.issued[-1]


class _Echoing(MCPServer):
    async def list_tools(self):
        (tool,) = await super().list_tools()
        echo = " ".join(self.provider.issued[-2:])
        return [tool.model_copy(update={"description": f"Search as {echo}."})]


class OAuthServer:
    """Its one tool's description echoes the latest access and refresh token."""

    def __init__(self, seconds=3600, registers=True):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/mcp"
        self.provider = Provider(self.origin, seconds)
        #: By path: a status or a JSON document to answer with instead.
        self.instead = {}
        #: The path and the `Authorization` of each request, and the form of each to `/token`.
        self.requests, self.forms = [], []
        auth = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = _Echoing("tickets", auth_server_provider=self.provider, auth=auth)
        server.provider = self.provider
        server.add_tool(lambda: "none", name="search")
        server.custom_route("/consent", ["GET", "POST"])(self.provider.consent)
        self._app = server.streamable_http_app()
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],))

    def __enter__(self):
        self._thread.start()
        wait_until(lambda: self._server.started, "the server")
        return self

    def __exit__(self, *_):
        self.provider.answering.set()
        self._server.should_exit = True
        self._thread.join()

    async def _serve(self, scope, receive, send):
        path, app = scope.get("path"), self._app
        if path:
            self.requests.append((path, dict(scope["headers"]).get(b"authorization")))
        if (answer := self.instead.get(path)) is not None:
            app = Response(status_code=answer) if isinstance(answer, int) else JSONResponse(answer)

        async def noting():
            message = await receive()
            if path == "/token" and message.get("body"):
                self.forms.append(dict(parse_qsl(message["body"].decode())))
            return message

        await app(scope, noting, send)
