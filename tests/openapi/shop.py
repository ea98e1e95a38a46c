"""A FastAPI application that can be redeployed on one port, with OAuth tokens if it is asked."""

import secrets
import socket
import threading
import time
from contextlib import contextmanager
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Path, Query, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from pydantic import create_model

CLIENT_SECRET = "s3cret-of-the-monitor"


def release(*changes):
    """The API, with the named changes."""
    app = FastAPI(title="Shop")
    price = str if "retyped" in changes else float
    product = create_model("Product", id=(int, ...), price=(price, ...))
    is_required = "required" in changes

    @app.get("/products")
    def products() -> list[product]:
        if "lying" in changes:
            # A response of its own passes by the model's validation.
            return JSONResponse([{"id": 1, "price": None}])
        return [product(id=1, price=price(2))]

    @app.get("/products/{id}")
    def one(id: Annotated[int, Path(examples=[1])]) -> product:  # noqa: A002
        return product(id=id, price=price(2))

    @app.get("/search")
    def search(q: str = Query() if is_required else Query("")) -> list[int]:
        return []

    if "removed" not in changes:
        app.delete("/cart")(lambda: None)
    if "added" in changes:
        app.get("/offers")(list)
    return app


class Shop:
    def __init__(self, origin, token_seconds):
        self.origin = origin
        self.app = self._serving = release()
        #: When each token ends.
        self.tokens = {}
        self._token_seconds = token_seconds
        self._issuer = FastAPI()
        self._issuer.post("/token")(self._issue)

    def _issue(self, client: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]):
        if client.password != CLIENT_SECRET:
            return JSONResponse({"error": "invalid_client"}, 401)
        token = secrets.token_hex(16)
        self.tokens[token] = time.monotonic() + self._token_seconds
        return {"access_token": token, "token_type": "Bearer", "expires_in": self._token_seconds}

    async def __call__(self, scope, receive, send):
        # A release begins with a check. One in mid-check may be confirmed in two incidents.
        if scope["path"] == "/openapi.json":
            self._serving = self.app
        app = self._serving
        token = Request(scope).headers.get("authorization", "").removeprefix("Bearer ")
        if scope["path"] == "/token":
            app = self._issuer
        elif self._token_seconds and self.tokens.get(token, 0) < time.monotonic():
            app = JSONResponse({"detail": f"{token} is not valid"}, 401)
        await app(scope, receive, send)


@contextmanager
def running(token_seconds=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        shop = Shop(f"http://127.0.0.1:{listener.getsockname()[1]}", token_seconds)
        server = uvicorn.Server(uvicorn.Config(shop, lifespan="off", log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield shop
        finally:
            server.should_exit = True
            thread.join()
