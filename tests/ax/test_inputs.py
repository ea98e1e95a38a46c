import pytest

from monitor.errors import OperatorError
from monitor.profiles.ax.inputs import read_inventory, read_routes
from tests.ax.sample import api
from tests.ax.sample.world import claims_with, report_of


async def test_a_state_route_with_no_method_is_a_get(world):
    paths = [route.removeprefix("GET ") for route in api.MANIFEST["state"]]
    document = await report_of(world.http(state=paths))
    assert "http.reads-stay-reads" in claims_with(document, "pass")


def test_routes_are_read_as_people_type_them(world):
    typed = ["GET /a", " get  /b ", "post /c"]
    routes = read_routes(world.file("routes.json", {"routes": typed}))
    inventory = read_inventory(world.file("inventory.json", {"http": typed}))
    assert routes.routes == inventory.http == ("GET /a", "GET /b", "POST /c")


async def test_a_skipped_path_is_not_requested_with_any_method(world):
    path = api.MANIFEST["others"][0]["route"].split()[1]
    await report_of(world.http(skip=[path]) | world.proof())
    requested = {request.path for request in world.server.requests}
    assert requested
    assert path not in requested


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("read", [read_routes, read_inventory])
@pytest.mark.parametrize(
    "text",
    ['{"openapi": "3.1.0", "paths": {}}', '{"swagger": "2.0"}', "openapi: 3.0.3\npaths: {}\n"],
)
def test_an_openapi_document_is_sent_to_its_own_profile(tmp_path, text, read, encoding):
    (tmp_path / "api").write_text(text, encoding=encoding)
    with pytest.raises(OperatorError, match="the openapi profile"):
        read(str(tmp_path / "api"))


def test_a_manifest_may_mention_an_openapi_document(world):
    path = world.file("routes.json", {"openapi": "/openapi.json", "routes": ["GET /a"]})
    assert read_routes(path).routes == ("GET /a",)
