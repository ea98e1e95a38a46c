"""`formats/N.lock` was written by the release that introduced format N. Never edit one."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from monitor.gate import lock_file
from tests.ax.sample.tools import SEND
from tests.ax.sample.world import World
from tests.gate.test_any_domain import API, CARD, ROBOTS, offers
from tests.gate.test_lock import verify
from tests.support.daemon import site_table, table
from tests.support.sites import claim, probe_routes, route, serve, surface_routes

FORMATS = Path(__file__).with_name("formats")
VERSIONS = range(1, lock_file.FORMAT + 1)
#: Stands in the samples for the origin of the site that was locked.
ORIGIN = "http://127.0.0.1:8000"


def api(**room):
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}
    schema = {"type": "object", "properties": room, "required": list(room)}
    paths = {"/rooms": {"get": {"responses": {"200": {"content": content}}}}}
    return API | {"paths": paths, "components": {"schemas": {"Room": schema}}}


def hotel(claims, card, document):
    llms = route("/llms.txt", "text/plain", text="# Hotel\n[Cart](/cart)")
    return [*offers(card, document), ROBOTS, llms, *surface_routes(claims), *probe_routes()]


LOCKED = hotel([claim("a")], CARD, api(beds={"type": "integer"}))


def configure(monitor, origin):
    world = World(monitor.folder, SimpleNamespace(answer=None))
    monitor.configure(
        site_table(origin, profiles=["all"], content={"agents": ["GPTBot"]}),
        table("[[site]]", name="tools") + table("[site.mcp]", command=world.mcp()["mcp"]),
    )
    return world


@pytest.mark.parametrize("version", VERSIONS)
def test_a_file_of_every_format_opens_whole(version):
    data = (FORMATS / f"{version}.lock").read_bytes()
    assert json.loads(lock_file.write(lock_file.read(data)))["sites"] == json.loads(data)["sites"]


@pytest.mark.parametrize("version", VERSIONS)
def test_it_passes_unchanged_sites_and_fails_on_their_next_loss(monitor, version):
    with serve(LOCKED) as site:
        world = configure(monitor, site.origin)
        sample = (FORMATS / f"{version}.lock").read_text(encoding="utf-8")
        (monitor.folder / "xenia-monitor.lock").write_text(sample.replace(ORIGIN, site.origin))
        assert verify(monitor) == (0, [])
        site.routes = hotel([], CARD | {"skills": []}, api(beds={"type": "string"}))
        world.mcp(tools=[SEND])
        code, changes = verify(monitor)
    assert code == 1
    assert set(changes) >= {
        "claim:a withdrawn",
        "skill:book withdrawn",
        "operation:GET /rooms weakened",
        "tool:look withdrawn",
    }
