"""Finding, fetching and watching a site's documents."""

import json
import zlib

import pytest
import yaml

from monitor.model.observation import ManifestStatus
from monitor.process import offload
from monitor.profiles.openapi.catalog import read_catalog
from monitor.profiles.openapi.document import read_document
from monitor.profiles.openapi.prose import without_prose
from monitor.secrets.addresses import without_signature
from tests.openapi.kit import PRODUCT, document, published, returns
from tests.support.sites import HTML, route, serve

CATALOG = "/.well-known/api-catalog"
RETYPED = returns(PRODUCT | {"properties": {"price": {"type": "string"}}})
APP = route(None, HTML, text="<!doctype html><div id=app>openapi: 3</div>")
FAULTS = {
    "cut short": {"text": json.dumps(document(["/a"]))[:-20]},
    "gone": {"status": 404},
    "failing": {"status": 500},
    "locked": {"status": 401},
    "a page": {"text": "<html></html>"},
    "empty": {"text": ""},
    "silent": {"fault": "hang-up"},
}


def catalog(*links, **relations):
    described = [link if isinstance(link, dict) else {"href": link} for link in links]
    linkset = [{"anchor": "{origin}/", "service-desc": described, **relations}]
    return route(CATALOG, "application/linkset+json", json={"linkset": linkset})


def operations(api):
    return [each.id for each in api.latest.findings if each.kind == "operation"]


@pytest.mark.parametrize(
    "path", ["/openapi.json", "/openapi.yaml", "/swagger.json", "/v3/api-docs"]
)
@pytest.mark.parametrize("elsewhere", [APP, route(None, status=500)], ids=["app", "500"])
def test_a_document_is_found_at_each_usual_path(api, path, elsewhere):
    api.serves(route(path, HTML, text=yaml.dump(document(["/a"]))), elsewhere)
    assert (operations(api), api.state) == (["GET /a"], "passing")


@pytest.mark.parametrize(
    "answer",
    [
        APP,
        APP | {"pad_to": 1_500_000},
        route(None, json={"error": "no route {path}", "openapi": "/openapi.json"}),
        route(None, "text/plain", text="ok"),
        route(None, status=403),
        route(None, status=404),
    ],
)
def test_a_site_with_no_document_costs_five_requests_and_no_process(api, children, answer):
    api.serves(answer)
    assert (api.state, api.told, len(api.requested), children) == ("absent", [], 5, [])


def test_looking_stops_at_a_rate_limit(api):
    api.serves(published(["/a"]))
    api.serves({"status": 429, "headers": [["Retry-After", "90"]]})
    assert (api.latest.reading, api.latest.retry_after) == (ManifestStatus.UNJUDGED, 90)
    assert (api.told, len(api.requested)) == ([], 1)


def test_a_catalog_leads_to_documents_and_other_kinds_are_left_alone(api):
    api.serves(
        catalog(
            "../a.json",
            "/a.yaml",
            "/events.json",
            "mailto:api@shop.example",
            {"href": "/ui", "type": "text/html"},
            item=[{"href": "/api/orders"}],
            **{"api-catalog": "/more"},
        ),
        route("/more", json={"linkset": [{"service-desc": [{"href": "/b.json"}]}]}),
        published(["/a"], "/a.json"),
        route("/a.yaml", text=yaml.dump(document(["/a"]))),
        route("/events.json", json={"asyncapi": "3.0.0"}),
        published(["/b"], "/b.json"),
        published(["/c"]),
    )
    assert (operations(api), api.state) == (["GET /a", "GET /b", "GET /c"], "passing")
    assert not {"GET /ui", "GET /api/orders"} & set(api.requested)


def test_a_catalog_that_breaks_withdraws_nothing_and_the_result_goes_stale(api):
    rest = published(["/a"], "/a.json"), published(["/c"])
    api.serves(catalog("/a.json"), *rest).serves(route(CATALOG, text='{"linkset": ['), *rest)
    assert api.told == []
    assert api.waits(api.site.expires_after).told == ["stale"]


def test_what_a_catalog_stops_listing_is_withdrawn(api):
    rest = published(["/a"], "/a.json"), published(["/c"])
    api.serves(catalog("/a.json"), *rest).serves(catalog(), *rest)
    assert api.told == ["drift operation:GET /a withdrawn"]


def test_a_document_that_moves_to_another_usual_path_loses_nothing(api):
    api.serves(published(["/a", "/b"], "/swagger.json")).serves(published(["/a", "/b"]))
    assert api.told == []
    assert api.serves(published(["/a"])).told == ["drift operation:GET /b withdrawn"]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("cut short", "drift check:document /openapi.json regressed"),
        ("gone", "drift check:discovery regressed"),
        ("locked", "drift check:discovery regressed"),
        ("a page", "drift check:discovery regressed"),
        ("failing", "unavailable"),
        ("silent", "unavailable"),
    ],
)
def test_the_only_document_fails_without_withdrawing_anything(api, fault, told):
    api.serves(published(["/a"])).serves(route("/openapi.json", **FAULTS[fault]))
    assert api.told == [told]
    assert api.serves(published(["/a"])).told == [f"{told} -> recovered"]


def test_operations_are_lost_by_meaning(api):
    old = {"/a/{id}": returns(), "/b": returns(), "/c": returns(deprecated=True)}
    api.serves(published(old))
    reworded = old | {"/a/{key}": returns(description="New."), "/d": returns()}
    del reworded["/a/{id}"]
    assert api.serves(published(reworded)).told == []
    del reworded["/c"]
    api.serves(published(reworded)).serves(published(reworded | {"/b": RETYPED}))
    assert api.told == ["drift operation:GET /c withdrawn", "drift operation:GET /b weakened"]
    assert [each.severity for each in api.incidents] == ["warning", "critical"]


class TestSeveralDocuments:
    V1, V2 = published(["/a", "/same"], "/v1.json"), published(["/b", "/same"], "/v2.json")

    @pytest.fixture(autouse=True)
    def both(self, api):
        api.asks(documents=["/v1.json", "/v2.json"]).serves(self.V1, self.V2)

    def test_only_those_are_fetched_and_a_shared_id_names_the_later_one(self, api):
        assert api.requested == ["GET /v1.json", "GET /v2.json"]
        assert operations(api) == ["GET /a", "GET /same", "GET /b", "GET /same (document /v2.json)"]

    @pytest.mark.parametrize("fault", FAULTS)
    def test_one_that_fails_is_the_regression_and_the_other_is_still_watched(self, api, fault):
        failing = route("/v1.json", **FAULTS[fault])
        assert api.serves(failing, self.V2).told == ["drift check:document /v1.json regressed"]
        api.serves(failing, published(["/b"], "/v2.json")).serves(self.V1, self.V2)
        assert api.told == [
            "drift check:document /v1.json regressed -> recovered",
            "drift operation:GET /same (document /v2.json) withdrawn -> recovered",
        ]

    def test_only_does_not_hide_a_broken_document(self, api):
        api.configure(only=("operation:GET /a",))
        assert api.serves(self.V2).told == ["drift check:document /v1.json regressed"]

    def test_a_shared_operation_is_lost_in_each_document_apart(self, api):
        api.serves(published(["/a"], "/v1.json"), self.V2)
        api.serves(self.V1, published({"/b": returns(), "/same": RETYPED}, "/v2.json"))
        assert api.told == [
            "drift operation:GET /same withdrawn -> recovered",
            "drift operation:GET /same (document /v2.json) weakened",
        ]

    def test_an_operation_may_move_between_them(self, api):
        moved = published(["/same"], "/v1.json"), published(["/a", "/b", "/same"], "/v2.json")
        assert api.serves(*moved).asks(documents=["/v2.json"]).serves(*moved).told == []

    @pytest.mark.parametrize("documents", [["/v1.json"], ["/v2.json"], ["/v2.json", "/v1.json"]])
    def test_editing_the_list_alerts_nobody(self, api, documents):
        api.asks(documents=documents).serves(self.V1, self.V2)
        api.asks(documents=["/v1.json", "/v2.json"]).serves(self.V1, self.V2)
        assert (api.told, api.state) == ([], "passing")

    def test_removing_the_table_alerts_nobody(self, api):
        assert api.asks().serves(published(["/c"])).told == []

    def test_removing_a_broken_one_ends_its_incident(self, api):
        api.serves(self.V2).asks(documents=["/v2.json"]).serves(self.V2)
        assert api.told == ["drift check:document /v1.json regressed -> removed"]


class TestLinkedFiles:
    ROOT = published({"/a": returns({"$ref": "parts/a.yaml#/Product"})})
    MIDDLE = route("/parts/a.yaml", text="Product: {$ref: 'b.json'}")
    LEAF = route("/parts/b.json", json=PRODUCT)

    def test_a_change_in_a_linked_file_alone_is_seen(self, api):
        api.serves(self.ROOT, self.MIDDLE, self.LEAF)
        api.serves(self.ROOT, self.MIDDLE, self.LEAF | {"json": PRODUCT | {"required": []}})
        assert api.told == ["drift operation:GET /a weakened"]

    def test_one_that_goes_is_told_and_hides_no_break_when_it_comes_back(self, api):
        api.serves(self.ROOT, self.MIDDLE, self.LEAF).serves(self.ROOT, self.MIDDLE)
        assert api.told == ["drift check:linked files weakened"]
        assert "parts/b.json: it gave status 404" in api.latest.findings[-2].observed
        api.serves(self.ROOT, self.MIDDLE, self.LEAF | {"json": PRODUCT | {"required": []}})
        assert "drift operation:GET /a weakened" in api.told[1:]

    def test_another_origin_is_never_asked(self, api):
        with serve([route(None, json=PRODUCT)]) as other:
            api.serves(published({"/a": returns({"$ref": f"{other.origin}/p.json"})}))
            assert api.latest.findings[-1].key == f"unread:$ref {other.origin}/p.json"
            assert api.told == []
            moved = {
                "path": "/parts/a.yaml",
                "status": 302,
                "headers": [["Location", other.origin]],
            }
            api.serves(self.ROOT, moved)
            assert other.requests == []


def test_unchanged_bytes_are_parsed_once_even_if_broken(api, children):
    api.serves(published(["/a"])).serves(route("/openapi.json", **FAULTS["cut short"]))
    assert children == ["parse", "parse"]


def test_an_unchanged_etag_spares_the_download(api, children):
    whole = published(["/a"]) | {"headers": [["ETag", '"1"']]}
    same = {"path": "/openapi.json", "when": {"if-none-match": '"1"'}, "status": 304}
    api.serves(same, whole)
    assert api.server.requests[-1].headers["if-none-match"] == '"1"'
    assert (operations(api), children) == (["GET /a"], ["parse"])
    assert api.serves(published(["/b"])).told == ["drift operation:GET /a withdrawn"]


def test_a_document_of_several_megabytes_is_read_whole(api):
    assert api.serves(published(["/a"]) | {"pad_to": 3_000_000}).state == "passing"


def test_a_key_in_a_documents_url_is_not_shown(api):
    api.asks(documents=["/spec?key=0123456789abcdef"]).serves()
    assert "0123456789abcdef" not in repr(api.latest)


def test_editing_prose_stores_no_new_document(api):
    first = api.serves(published({"/a": returns(summary="Old")})).latest.documents
    second = api.serves(published({"/a": returns(summary="New", tags=["x"])})).latest.documents
    assert first == second
    assert b"Old" not in zlib.decompress(*first.values())


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": dict.fromkeys(["description", "example", "default", "x-id"], PRODUCT)},
        {"enum": [{"title": "a", "example": 1}]},
        {"type": "string", "x-nullable": True},
        {"$ref": "#/x-shared/example"},
        {"$ref": "#product"},
    ],
)
def test_what_only_looks_like_prose_is_kept(schema):
    shared = {"x-shared": {"example": PRODUCT, "b": PRODUCT | {"$anchor": "product"}}}
    whole = document({"/a": returns(schema)}, **shared)
    before, after = (read_document(each).operations for each in (whole, without_prose(whole)))
    assert before["GET /a"].fingerprint == after["GET /a"].fingerprint


LONG_QUERY = "&".join(f"k={n:012}:,ab~cd" for n in range(600))


@pytest.mark.parametrize(
    "links",
    [[f"a {n}" for n in range(80_000)], [f"/{n}?n={n:012}&{LONG_QUERY}" for n in range(20)]],
    ids=["many links", "long queries"],
)
def test_a_costly_catalog_is_read_in_a_child_process(api, links, monkeypatch):
    api.server.routes = [route(CATALOG, json={"linkset": [{"service-desc": links}]})]
    sent, run = [], offload.run

    async def noting(work, *arguments, **options):
        sent.append(work.func)
        return await run(work, *arguments, **options)

    monkeypatch.setattr(offload, "run", noting)
    assert api.check().reading is ManifestStatus.ABSENT
    assert read_catalog in sent


@pytest.mark.parametrize("length", [12, 2000])
def test_a_signature_of_any_length_is_not_shown(length):
    url = f"https://shop.example/a.json?v=2&raw&sig={'s' * length}"
    assert without_signature(url) == "https://shop.example/a.json?v=2&raw&sig=[secret]"


def test_documents_are_not_read_on_once_their_operations_are_over_budget(api):
    paths = [f"/{n}.json" for n in range(12)]
    bare = {"responses": {}}
    documents = (published({f"{at}/{n}": bare for n in range(6000)}, at) for at in paths)
    api.server.routes = [catalog(*paths), *documents]
    assert "over 10,000 findings" in api.check().note
    assert f"GET {paths[-1]}" not in api.requested
