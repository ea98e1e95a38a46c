"""Operations and webhooks from one check to the next, and across an upgrade of the monitor."""

import json
from pathlib import Path

import pytest

from monitor.model.change import ChangeType
from tests.openapi.kit import PRODUCT, document, published, returns
from tests.support.daemon import site_table
from tests.support.sites import route, serve

BROKEN = returns(PRODUCT | {"required": ["id"]})
RELEASED = Path(__file__).with_name("revision_1.lock")


def under(base, paths):
    return published(paths, servers=[{"url": base}])


def test_a_base_path_that_moves_is_told_once_and_recovers_in_another_spelling(api):
    api.serves(under("/v1", ["/a"])).serves(under("/v2", ["/a"]))
    assert api.told == ["drift operation:GET /a weakened"]
    api.serves(under("/", ["/v1/a", "/v2/a"]))
    assert api.told == ["drift operation:GET /a weakened -> recovered"]


def test_a_prefix_that_moves_leaves_an_open_incident_as_it_is(api):
    api.serves(under("/", ["/v1/a", "/v1/b"]))
    api.serves(under("/", {"/v1/a": BROKEN, "/v1/b": returns()}))
    api.serves(under("/v1", {"/a": BROKEN, "/b": returns()}))
    assert api.told == ["drift operation:GET /v1/a weakened"]
    assert "operation:GET /b" in api.standings


def test_only_still_names_an_operation_whose_prefix_has_moved(api):
    api.configure(only=("operation:GET /v1/a",))
    assert api.serves(under("/", ["/v1/a"])).serves(under("/v1", ["/a"])).told == []
    assert api.serves(under("/v1", {"/a": BROKEN})).told == ["drift operation:GET /v1/a weakened"]


def test_an_id_that_now_stands_for_another_url_hides_no_withdrawal(api):
    api.serves(under("/", ["/a", "/v1/a"])).serves(under("/v1", ["/a"]))
    assert api.told == ["drift operation:GET /a withdrawn"]


def test_webhooks_and_additional_operations_are_findings(api):
    offers = document([]) | {"openapi": "3.2.0", "webhooks": {"sold": {"post": {}}}}
    offers["paths"] = {"/a": {"additionalOperations": {"COPY": {}}}}
    api.serves(route("/openapi.json", json=offers)).serves(published(["/b"]))
    assert api.told == ["drift operation:COPY /a withdrawn webhook:sold withdrawn"]


@pytest.mark.parametrize(
    "date", [{"x-sunset": "2031-01-15"}, {"x-github": {"removalDate": "2031-01-15"}}]
)
def test_a_deprecation_gives_its_sunset(api, date):
    api.serves(published(["/a"])).serves(published({"/a": returns(deprecated=True) | date}))
    [change] = api.incidents[0].changes
    assert change.change is ChangeType.DEPRECATED
    assert "2031-01-15" in change.details[0].after


def shop(base="/v1", prefix="", required=("id",)):
    """With much that revision 1 did not store. `revision_1.lock` was written for it."""
    schema = {"type": "object", "required": list(required), "xml": {"name": "item"}}
    schema["properties"] = {"id": {"type": "integer"}}
    sent = {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}
    limit = {"in": "query", "name": "n", "schema": {"type": "integer", "default": 5}}
    operation = returns(schema, operationId="list", parameters=[limit])
    operation["responses"]["200"]["links"] = {"next": {"operationId": "list"}}
    operation["callbacks"] = {"done": {"{$request.query.url}": sent}}
    paths = {f"{prefix}/a": operation, f"{prefix}/v1/a": returns()}
    found = document(paths, servers=[{"url": f"https://shop.example{base}"}])
    found["paths"][f"{prefix}/a"]["additionalOperations"] = {"COPY": {}}
    return found | {"openapi": "3.2.0", "webhooks": {"sold": sent}}


def verified(monitor):
    done = monitor.run("verify", "--json")
    changes = json.loads(done.stdout)["changes"]
    return done.returncode, [f"{each['id']} {each['change']}" for each in changes]


def test_a_lock_file_of_revision_1_invents_no_change_and_hides_no_break(monitor):
    with serve([route("/openapi.json", json=shop())]) as site:
        monitor.configure(site_table(site.origin, profiles=["openapi"]))
        lock = RELEASED.read_text().replace("https://shop.example", site.origin)
        (monitor.folder / "xenia-monitor.lock").write_text(lock)
        assert verified(monitor) == (0, [])
        site.routes = [route("/openapi.json", json=shop(required=()))]
        assert verified(monitor) == (1, ["GET /a weakened"])


def test_a_prefix_may_move_under_a_lock_file(monitor):
    with serve([route("/openapi.json", json=shop())]) as site:
        monitor.configure(site_table(site.origin, profiles=["openapi"]))
        monitor.run("lock")
        site.routes = [route("/openapi.json", json=shop("", "/v1"))]
        assert verified(monitor) == (0, [])
