"""`call`: which requests are sent, and what their answers show."""

import asyncio
import json

import pytest

from monitor.checking.recheck import recheck
from monitor.model.observation import Revised
from monitor.net import Network
from monitor.profiles.openapi import LIVE_ANSWER, bodies, parsing
from monitor.profiles.openapi.call import Body
from monitor.secrets.secret import Secret
from monitor.text.linked_files import Files
from tests.openapi.kit import PRODUCT, document, published, returns
from tests.support.sites import HTML, route, serve

URL = "https://shop.example/docs/openapi.json"
KEY = "operation:GET /a"
DOCUMENT = published({"/a": returns({"type": "array", "items": PRODUCT})})
GOOD = route("/a", json=[{"id": 1, "price": 2.5}])
RETYPED = route("/a", json=[{"id": 1, "price": 2.5}, {"id": 2, "price": "3.50"}])


def described(value, patterns=("*",)):
    files = Files(URL, {URL: json.dumps(value).encode()})
    while isinstance(found := parsing.parse(files, patterns), set):
        files.contents.update(dict.fromkeys(found, "it is on another origin"))
    return found


def takes(location, name="p", **keys):
    return returns(parameters=[{"in": location, "name": name, "required": True, **keys}])


@pytest.mark.parametrize(
    ("path", "operation", "target"),
    [
        ("/a/{p}", takes("path", example="x y/z?"), "/a/x%20y%2Fz%3F"),
        ("/a/{p}", takes("path", examples={"one": {"value": 0}}), "/a/0"),
        ("/a/{p}", takes("path", schema={"allOf": [{"examples": [7]}]}), "/a/7"),
        ("/a/{p}", takes("path", style="matrix", example=[1, 2]), "/a/;p=1,2"),
        ("/a", takes("query", schema={"default": False}), "/a?p=false"),
        ("/a", takes("query", schema={"enum": ["a&b"]}), "/a?p=a%26b"),
        ("/a", takes("query", example=[1, 2]), "/a?p=1&p=2"),
        ("/a", takes("query", schema={"type": "array", "items": {"enum": ["x"]}}), "/a?p=x"),
        ("/a", takes("query", example=[1, 2], explode=False), "/a?p=1,2"),
        ("/a", takes("query", example={"k": 1}, style="deepObject"), "/a?p%5Bk%5D=1"),
        ("/a", takes("query", content={"application/json": {"example": [1]}}), "/a?p=%5B1%5D"),
        ("/a", takes("query", example=1, required=False), "/a"),
    ],
)
def test_a_request_is_made_of_the_documents_examples(path, operation, target):
    [call] = described(document({path: operation})).calls
    assert (call.skipped, call.target) == ("", target)


@pytest.mark.parametrize(
    ("path", "operation", "reason"),
    [
        ("/a/{p}", returns(), "no example for its path parameter p"),
        ("/a", takes("query"), "no example for its query parameter p"),
        ("/a/{p}", takes("path", example=".."), "another path"),
        ("/a/{p}", takes("path", example="../admin"), "another path"),
        ("/a/{p}", takes("path", example=""), "another path"),
        ("/a/%2e%2e/admin", returns(), "another path"),
        ("/a?_method=DELETE", returns(), "no path may hold"),
        ("/a", takes("header", "X-HTTP-Method-Override", example="DELETE"), "another request"),
        ("/a", takes("query", example={"_method": "DELETE"}), "another request"),
        ("/a", takes("header", "Host", example="other.example"), "cannot be sent"),
        ("/a", takes("header", example="a\r\nb: c"), "cannot be sent"),
        ("/a", returns(servers=[{"url": "/admin/reset?x="}]), "usable URL"),
        ("/a", returns(servers=[{"url": "file:///etc"}]), "usable URL"),
        ("/a", returns(requestBody={"required": True, "content": {}}), "request body"),
    ],
)
def test_a_request_that_cannot_be_made_as_named_is_skipped(path, operation, reason):
    [call] = described(document({path: operation})).calls
    assert reason in call.skipped


@pytest.mark.parametrize(
    ("keys", "server"),
    [
        ({}, "https://shop.example"),
        ({"servers": [{"url": "v1/"}]}, "https://shop.example/docs/v1"),
        (
            {"servers": [{"url": "https://{r}.example", "variables": {"r": {"default": "eu"}}}]},
            "https://eu.example",
        ),
        ({"swagger": "2.0", "host": "api.example", "basePath": "/v2"}, "https://api.example/v2"),
        ({"swagger": "2.0", "basePath": "/v2"}, "https://shop.example/v2"),
    ],
)
def test_servers_are_read_as_each_version_writes_them(keys, server):
    assert described(document(["/a"], **keys)).calls[0].servers == (server,)


def misfits(schema, value):
    found = described(document({"/a": returns(schema)}))
    data = value if isinstance(value, bytes) else json.dumps(value).encode()
    body = Body(found.digest, "GET /a", "200", "application/json", data)
    [verdict] = bodies.judge([body], {found.digest: found.stored})
    return [f"{each.place} {each.found}" for each in verdict.misfits] or verdict.undecided


def tagged(tag, **properties):
    return {"type": "object", "properties": {"kind": {"const": tag}, **properties}}


@pytest.mark.parametrize(
    ("schema", "value", "found"),
    [
        (PRODUCT, {"id": 1, "price": 2, "more": 3}, ""),
        (PRODUCT, b'\xef\xbb\xbf{"id": 1.0, "price": 2}', ""),
        (PRODUCT, {"id": "1"}, ["id is a string", "price is missing"]),
        (PRODUCT, b'{"id": 1, "price": NaN}', ["body is not JSON"]),
        (PRODUCT, b"", ["body is empty"]),
        (PRODUCT, None, ["body is null"]),
        (PRODUCT | {"nullable": True}, None, ""),
        ({"anyOf": [PRODUCT, {"type": "null"}]}, {"id": 1}, ["price is missing"]),
        ({"anyOf": [PRODUCT, {"type": "null"}]}, 3, ["body is a number"]),
        (
            {"oneOf": [tagged("a"), tagged("b", n=PRODUCT)]},
            {"kind": "b", "n": 1},
            ["n is a number"],
        ),
        ({"additionalProperties": PRODUCT}, {"ann@example.com": {"id": 1}}, ["*.price is missing"]),
        ({"required": ["p"], "properties": {"p": {"writeOnly": True}}}, {}, ""),
        ({"items": {"maximum": 3}}, [4, 5], ["[] breaks maximum 3"]),
        (
            {"$ref": "https://other.example/p"},
            1,
            "its schema has a reference that cannot be followed",
        ),
        ({"pattern": "^(a|aa)+$"}, "a" * 80 + "!", "its schema has a pattern that takes too long"),
        ({}, b"[" * 100_000, "it is nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_is_held_to_its_schema(schema, value, found):
    assert misfits(schema, value) == found


def test_only_what_the_patterns_name_is_sent_and_skips_are_listed(api):
    value = document(["/a", "/a/{id}", "/b"])
    value["paths"]["/a"] |= {"post": returns(), "head": returns(), "delete": returns()}
    moved = {"path": "/a", "status": 302, "headers": [["Location", "/b"]]}
    api.asks(documents=["/openapi.json"], call=["* /a*", "GET /typo"])
    api.serves(route("/openapi.json", json=value), moved)
    assert api.requested == ["GET /openapi.json", "GET /a", "HEAD /a"]
    assert api.latest.not_tested[1:] == (
        "GET /a/{id}: not called, since the document has no example for its path parameter id",
        'call = "GET /typo", which names no GET or HEAD operation',
    )
    assert api.finding("operation:GET /a/{id}").ok


@pytest.mark.parametrize(
    ("answer", "after"),
    [
        (RETYPED, "status 200, but [].price is a string"),
        (route("/a", HTML, text="<p>"), "status 200, text/html, which the document does not list"),
        (route("/a", status=404), "status 404, which the document does not list"),
        (route("/a", status=401), "status 401"),
        (route("/a", status=503), "status 503"),
        (GOOD | {"fault": "truncate"}, "status 200, but no whole body"),
        (GOOD | {"fault": "hang-up"}, "no response"),
    ],
)
def test_an_answer_that_no_longer_fits_is_a_regression(api, answer, after):
    api.asks(call=["GET /a"]).serves(DOCUMENT, GOOD).serves(DOCUMENT, answer)
    [change] = api.incidents[0].changes
    assert change.after.startswith(after)
    assert change.reproduce == f"curl -i -H 'Accept: application/json' {api.server.origin}/a"
    assert api.serves(DOCUMENT, GOOD).told == [f"drift {KEY} regressed -> recovered"]


def test_a_rate_limit_is_unknown_and_ends_the_calls(api):
    both = published(["/a", "/b"])
    api.asks(call=["*"]).serves(both, route(None, json={"id": 1, "price": 1}))
    api.serves(both, {"path": "/a", "status": 429, "headers": [["Retry-After", "30"]]})
    assert (api.told, api.requested[-1], api.latest.retry_after) == ([], "GET /a", 30)
    assert not api.finding(KEY).known


@pytest.mark.parametrize("listed", ["404", "4XX", "default"])
def test_an_operation_that_needs_no_example_and_stops_succeeding_has_regressed(api, listed):
    listing = published({"/a": {"responses": {"200": {}, listed: {}}}})
    api.asks(call=["*"]).serves(listing, GOOD).serves(listing)
    assert api.told == [f"drift {KEY} regressed"]
    # The first revision let such an answer pass, so its baseline says nothing of it.
    assert Revised(2, KEY, LIVE_ANSWER) in api.latest.revised


def test_a_listed_error_fits_where_the_documents_example_may_name_nothing(api):
    example = {"name": "id", "in": "query", "required": True, "example": "1"}
    listing = published({"/a": {"parameters": [example], "responses": {"200": {}, "404": {}}}})
    api.asks(call=["*"]).serves(listing, GOOD).serves(listing)
    assert api.told == []
    assert api.latest.not_tested[1] == "GET /a: it answered 404, so no success was seen"


@pytest.mark.parametrize("answer", [GOOD, RETYPED, route("/a", status=500)])
def test_editing_call_alerts_nobody(api, answer):
    api.serves(DOCUMENT, answer).asks(call=["GET /a"]).serves(DOCUMENT, answer)
    assert api.state == ("passing" if answer is GOOD else "failing")
    assert api.asks().serves(DOCUMENT, answer).told == []


def test_an_operation_that_never_fitted_is_still_watched(api):
    api.asks(call=["GET /a"]).serves(DOCUMENT, route("/a", status=500)).serves(DOCUMENT, RETYPED)
    assert api.told == []
    api.serves(DOCUMENT, route("/a", json=[{"price": "1"}])).serves(published(["/a"]), RETYPED)
    assert api.told[0].startswith(f"drift {KEY} regressed")
    assert "weakened" in {each.type for each in api.incidents[-1].changes[0].details}


def test_an_example_that_goes_alerts_nobody(api):
    answer = route("/a/1", json={"id": 1, "price": 1})
    api.asks(call=["GET /a/{id}"]).serves(published({"/a/{p}": takes("path", example=1)}), answer)
    assert api.requested[-1] == "GET /a/1"
    assert api.serves(published({"/a/{p}": takes("path")})).told == []


def test_an_answer_that_repeats_is_validated_once(api, children):
    api.asks(call=["*"]).serves(DOCUMENT, route("/a", json=[{"id": 77, "price": 77}]))
    assert children == ["parse", "judge"]


def test_credentials_go_to_the_sites_origin_alone_and_are_never_shown(api):
    secret = "k3y-0123456789abcdef"
    api.configure(headers=(("X-Key", Secret("literal", secret)),))
    spec = published({"/a": returns(), "/b": takes("header", "x-key")})
    api.asks(call=["*"]).serves(spec, route("/b", f"text/{secret}"))
    assert api.server.requests[-1].headers["x-key"] == secret
    assert "-H 'X-Key: '\"${X_KEY_VALUE:?" in api.finding("operation:GET /b").reproduce
    assert secret not in repr(api.latest)
    with serve([GOOD]) as other:
        api.asks(call=["*"], server=other.origin).check()
        assert [(r.path, "x-key" in r.headers) for r in other.requests] == [("/a", False)]


def test_staging_is_called_though_its_document_names_production(api):
    good = route("/v1/a", json={"id": 1, "price": 2})
    with serve([good]) as production:
        spec = published(["/a"], servers=[{"url": f"{production.origin}/v1"}])
        assert api.asks(call=["*"]).serves(spec, good).state == "passing"
        assert Revised(2, "operation:GET /a", LIVE_ANSWER) in api.latest.revised
        api.serves(spec, route("/v1/a", status=500))
        assert (api.told, production.requests) == (["drift operation:GET /a regressed"], [])


def test_a_call_that_goes_where_it_always_did_is_not_revised(api):
    servers = [{"url": "https://production.example/v1"}, {"url": "/v2"}]
    api.asks(call=["*"]).serves(published(["/a"], servers=servers))
    assert api.requested[-1] == "GET /v2/a"
    assert LIVE_ANSWER not in {each.terms for each in api.latest.revised}


@pytest.mark.parametrize(("path", "called"), [("", "/v1/a"), ("/", "/a"), ("/v2/", "/v2/a")])
def test_a_named_server_keeps_the_base_path_unless_it_has_one(api, path, called):
    with serve([]) as other:
        api.server.routes = [published(["/a"], servers=[{"url": "/v1"}])]
        api.asks(call=["*"], server=other.origin + path).check()
        assert [each.path for each in other.requests] == [called]


def test_servers_and_catalog_entries_pass_the_address_guard(api):
    """Tested by `exclude`, so that a broken guard would reach only our own server."""
    with serve([published(["/b"], "/b.json"), GOOD]) as other:
        away = f"http://localhost:{other.port}"
        linkset = {"linkset": [{"service-desc": [{"href": f"{away}/b.json"}]}]}
        api.asks(call=["*"], server=away).server.routes = [
            route("/.well-known/api-catalog", json=linkset),
            published(["/a"], servers=[{"url": away}]),
        ]
        seen = asyncio.run(recheck(Network(exclude=["localhost"]), api.site, "openapi"))
        assert other.requests == []
    call = next(each for each in seen.findings if each.id == "GET /a")
    assert (call.outcome, call.observed[:10]) == ("unknown", "not called")
    assert [each.id for each in seen.findings if not each.ok] == [
        f"listed document {away}/b.json",
        "GET /a",
    ]
