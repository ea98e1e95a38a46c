"""A scripted API on loopback, checked by the real profile and recorded in the real ledger."""

import asyncio

from monitor.checking.recheck import recheck
from monitor.net import Network
from monitor.profiles.openapi.target import OpenApiTarget
from tests.support.sites import route
from tests.support.story import Story

PRODUCT = {
    "type": "object",
    "required": ["id", "price"],
    "properties": {"id": {"type": "integer"}, "price": {"type": "number"}},
}


def returns(schema=PRODUCT, **more):
    return {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}} | more


def document(paths, **more):
    """`paths` has the GET operation of each path, or is a list of paths that return a product."""
    operations = paths if isinstance(paths, dict) else dict.fromkeys(paths, returns())
    info = {"title": "Shop", "version": "1"}
    items = {path: {"get": operation} for path, operation in operations.items()}
    return {"openapi": "3.0.3", "info": info, "paths": items} | more


def published(paths, at="/openapi.json", **more):
    return route(at, json=document(paths, **more))


class Watched(Story):
    def __init__(self, server):
        super().__init__()
        self.server = server
        self.configure(url=server.origin, profiles=("openapi",))

    def asks(self, server="", **keys):
        """As `[site.openapi]`. With no keys, the table is removed."""
        target = OpenApiTarget(server=server, **{key: tuple(value) for key, value in keys.items()})
        self.configure(targets={"openapi": target} if keys else {})
        return self

    def check(self):
        self.server.requests.clear()
        self.latest = asyncio.run(recheck(Network(), self.site, "openapi"))
        return self.latest

    def serves(self, *routes):
        """Answer like this for as many checks as confirm a change."""
        self.server.routes = list(routes)
        for _ in range(self.site.confirm):
            self.sees(self.check())
        return self

    @property
    def requested(self):
        return [f"{each.method} {each.path}" for each in self.server.requests]

    def finding(self, key):
        return next(each for each in self.latest.findings if each.key == key)
