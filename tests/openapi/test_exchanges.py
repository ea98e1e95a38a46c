"""All of an OpenAPI document above its schemas: what is told, and what is harmless."""

import copy

import pytest

from monitor.model.difference import Effect
from monitor.profiles.openapi.compare import OperationComparer
from monitor.profiles.openapi.document import read_document
from monitor.profiles.openapi.prose import is_prose, without_prose
from tests.openapi.test_operations import (
    OAUTH,
    api,
    asks,
    content,
    gives,
    members,
    needs,
    takes,
    with_header,
)
from tests.schemas.kit import INTEGER, NULL, STRING, array, record

BREAKING, RISKY, DEPRECATED = Effect.BREAKING, Effect.RISKY, Effect.DEPRECATED
FORM = "application/x-www-form-urlencoded"
FILE = STRING | {"format": "binary"}
ITEM = record("id", id=INTEGER)


def alerts(old, new):
    """Of the only operation or webhook, as read from the stored copies."""
    before, after = (
        [*found.webhooks.values(), *found.operations.values()][0]
        for found in (read_document(without_prose(each)) for each in (old, new))
    )
    found = OperationComparer().compare(before, after)
    return [(each.effect, each.where) for each in found if each.effect is not Effect.SAFE]


def served(*urls, **variables):
    return {"servers": [{"url": url, "variables": variables} for url in urls]}


def answers(**by_status):
    return {"responses": {status.lstrip("_"): each for status, each in by_status.items()}}


def form(media_type=FORM, schema=None, **encoding):
    schema = schema or record(tags=array(STRING), file=FILE, name=STRING)
    return {"requestBody": {"content": {media_type: {"schema": schema, "encoding": encoding}}}}


def streams(**media):
    return answers(_200={"content": {"application/jsonl": media}})


def linked(**link):
    return gives(STRING, links={"next": link})


def query_string(schema, name="all"):
    return {"parameters": [{"in": "querystring", "name": name} | content(schema, FORM)]}


def calls_back(operation, name="done", url="{$request.body#/url}"):
    return {"callbacks": {name: {url: {"post": operation}}}}


def regions(*values):
    return served("https://{r}.a.example", r={"default": values[0], "enum": list(values)})


Q = "query parameter q"
TOLD = [
    (served("https://a.example/v1"), served("https://a.example/v2"), BREAKING, "base path"),
    ({}, served("/v1"), BREAKING, "base path"),
    (served("/v1", "/v2"), served("/v2"), BREAKING, "base path"),
    (*(served("/{v}", v={"default": each}) for each in "12"), BREAKING, "base path"),
    (served("https://a.example"), served("https://b.example"), RISKY, "server https://a.example"),
    (served("http://a.example"), served("https://a.example"), RISKY, "server http://a.example"),
    (
        served("//a.example/v1", "//b.example/x"),
        served("//a.example/v1"),
        RISKY,
        "server b.example",
    ),
    (served("a.example/v1"), served("b.example/v1"), RISKY, "server a.example"),
    (regions("us", "eu"), regions("us"), RISKY, "server https://eu.a.example"),
    ({"operationId": "a"}, {"operationId": "b"}, RISKY, "operationId"),
    ({"operationId": "a"}, {}, RISKY, "operationId"),
    ({}, {"idempotent": True}, RISKY, "idempotent"),
    (asks(STRING, trim=1), asks(STRING, trim=2), RISKY, f"{Q} trim"),
    (asks(STRING, allowEmptyValue=True), asks(STRING), RISKY, f"{Q} allowEmptyValue"),
    (asks(STRING, allowReserved=True), asks(STRING), RISKY, Q),
    (asks(ITEM), asks(ITEM, style="deepObject"), RISKY, Q),
    (
        asks(STRING, "path", "id"),
        asks(STRING, "path", "id", style="matrix"),
        RISKY,
        "path parameter id",
    ),
    (*(asks(INTEGER | {"default": each}) for each in (1, 2)), RISKY, Q),
    (asks(STRING | {"default": "a"}), asks(array(STRING) | {"default": ["b"]}), RISKY, Q),
    (asks(STRING), asks(STRING, deprecated=True), DEPRECATED, Q),
    (
        query_string(ITEM),
        query_string(record("id", id=NULL)),
        BREAKING,
        "querystring parameter all id",
    ),
    (form(), form(tags={"explode": False}), RISKY, "request body tags"),
    (
        form("multipart/form-data", file={"contentType": "image/*"}),
        form("multipart/form-data", file={"contentType": "image/png"}),
        RISKY,
        "request body file",
    ),
    (with_header(), gives(STRING), RISKY, "response 200 header X-Left"),
    (with_header(), with_header(deprecated=True), DEPRECATED, "response 200 header X-Left"),
    (linked(operationId="a"), linked(operationId="b"), RISKY, "response 200 link next"),
    (linked(operationId="a"), gives(STRING), RISKY, "response 200 link next"),
    (gives(STRING, "404"), gives(INTEGER, "404"), RISKY, "response 404"),
    (gives(STRING, "404"), gives(INTEGER, "4XX"), RISKY, "response 404"),
    (gives(STRING, "404"), gives(STRING, "409"), RISKY, "response 404"),
    (
        answers(_200={}, default=content(STRING)),
        answers(_200={}, default=content(INTEGER)),
        RISKY,
        "response default",
    ),
    (gives(STRING), answers(_200=content(STRING), _204={}), RISKY, "response 204"),
    (answers(_200=content(STRING), _204={}), answers(_204={}), BREAKING, "response 200"),
    (answers(_204={}), gives(STRING), BREAKING, "response 204"),
    (streams(itemSchema=STRING), streams(itemSchema=INTEGER), BREAKING, "response 200 item"),
    (calls_back({}), {}, BREAKING, "callback done POST"),
    (calls_back({}), calls_back({}, url="{$url}"), RISKY, "callback done POST URL"),
    (
        calls_back(takes(ITEM)),
        calls_back(takes(record(id=INTEGER))),
        BREAKING,
        "callback done POST request body id",
    ),
]


@pytest.mark.parametrize(("old", "new", "effect", "where"), TOLD)
def test_a_difference_is_told_once(old, new, effect, where):
    assert alerts(api(old), api(new)) == [(effect, where)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, served("https://a.example/")),
        (served("/v1"), served("https://a.example/v1", "https://b.example/beta")),
        (served("https://A.example:443/v1/"), served("https://a.example/v1")),
        (served("https://a.example/v1"), served("https://a.example/{v}", v={"default": "v1"})),
        (regions("us", "eu"), regions("eu", "us", "ap")),
        ({}, {"operationId": "a", "tags": ["b"], "x-a": 1, "deprecated": False, "servers": None}),
        (asks(STRING), asks(STRING, explode=False, allowEmptyValue=True, example="a")),
        (asks({"anyOf": [INTEGER, NULL]}), asks(INTEGER, explode=False, allowReserved=True)),
        (asks(array(STRING)), asks(array(STRING), style="pipeDelimited", explode=True)),
        (asks(array(STRING), "header"), asks(array(STRING), "header", explode=True)),
        (asks(STRING, deprecated=True), asks(STRING)),
        (asks(INTEGER | {"default": 1}), asks(STRING | {"default": "1"})),
        (asks(STRING | {"default": "a"}), asks(array(STRING) | {"default": ["a"]})),
        (asks(INTEGER, required=True), asks(INTEGER | {"default": 1})),
        (query_string(ITEM), query_string(ITEM, "renamed")),
        (asks(STRING), query_string(record(q=STRING))),
        (
            form(),
            form(tags={"style": "form"}, name={"explode": False, "contentType": "text/plain"}),
        ),
        (form(schema=record()), form(tags={"style": "deepObject"})),
        (form(file={"contentType": "image/png"}), form(file={"contentType": "image/png, a/b"})),
        (gives(STRING), with_header()),
        (gives(STRING), linked(operationId="a")),
        (linked(operationId="a"), linked(operationId="a", description="Next")),
        (answers(_200=content(STRING), _204={}), gives(STRING)),
        (answers(_200={}), answers(_200={}, _204={}, _404=content(STRING))),
        (answers(_200={}, _404=content(STRING), default={}), answers(_200={}, default={})),
        (gives(STRING, "404"), gives(STRING, "4XX")),
        (streams(schema=array(ITEM)), streams(itemSchema=ITEM)),
        (streams(schema=ITEM), streams(itemSchema=ITEM)),
        ({}, calls_back({})),
        (calls_back(takes(ITEM)), calls_back(takes(ITEM), name="renamed")),
        (calls_back(takes(record(id=INTEGER))), calls_back(takes(ITEM, required=True))),
    ],
)
def test_a_harmless_difference_is_not_told(old, new):
    assert alerts(api(old), api(new)) == []


def webhook(operation):
    return api({}, version="3.1.0") | {"webhooks": {"sold": {"post": operation}}}


@pytest.mark.parametrize(
    ("safer", "other", "where"),
    [
        (takes(ITEM), takes(record(id=INTEGER)), "request body id"),
        (asks(STRING, "header", "Sig", required=True), {}, "header parameter Sig"),
        (gives(record(id=INTEGER)), gives(ITEM), "response 200 id"),
        (answers(_200={}, _204={}), answers(_200={}), "response 204"),
        (needs({"key": []}), {}, "security"),
    ],
)
def test_a_webhooks_directions_are_reversed(safer, other, where):
    assert alerts(webhook(safer), webhook(other)) == [(BREAKING, where)]
    assert alerts(webhook(other), webhook(safer)) == []


@pytest.mark.parametrize(
    ("more", "effect"),
    [
        ({"deprecated": True}, DEPRECATED),
        ({"audience": "a"}, RISKY),
        ({"flows": {"clientCredentials": {"tokenUrl": "/token", "refreshUrl": "/b"}}}, RISKY),
    ],
)
def test_all_of_a_security_scheme_is_compared(more, effect):
    old = copy.deepcopy(api(needs({"oauth": []})))
    old["components"]["securitySchemes"]["oauth"]["flows"]["clientCredentials"]["refreshUrl"] = "/a"
    new = copy.deepcopy(old)
    new["components"]["securitySchemes"]["oauth"] |= more
    assert [each for each, _ in alerts(old, new)] == [effect]


def test_a_scheme_may_be_named_by_a_reference():
    named = needs({"#/components/securitySchemes/oauth": ["a"]})
    assert alerts(api(needs({"oauth": ["a"]})), api(named, version="3.2.0")) == []


def test_swagger_and_openapi_name_one_server_and_one_form_alike():
    field = {"in": "formData", "name": "tags", "collectionFormat": "pipes", **array(STRING)}
    old = {"swagger": "2.0", "host": "a.example", "basePath": "/v1"}
    old["paths"] = {"/items/{id}": {"post": {"parameters": [field]}}}
    body = form(schema=record(tags=array(STRING)), tags={"style": "pipeDelimited"})
    assert alerts(old, api(body) | served("https://a.example/v1")) == []
    assert alerts(old, old | {"basePath": "/v2"}) == [(BREAKING, "base path")]


@pytest.mark.parametrize(
    ("document", "part"),
    [
        (api({}, version="3.9.0"), "OpenAPI 3.9.0"),
        (api({"parameters": {"q": STRING}}), "`parameters` of POST /items/{id}"),
        (api({"responses": {"200": "Fine"}}), "`responses` of POST /items/{id}"),
        (api(takes("Item")), "`schema` of POST /items/{id}"),
        (api({}) | {"servers": "https://a.example"}, "`servers` of the document"),
        (webhook("sold"), "`post` of webhook sold"),
    ],
)
def test_a_part_that_cannot_be_read_is_named(document, part):
    assert list(read_document(document).unread) == [part]


def test_callbacks_that_lead_back_to_themselves_are_read_to_an_end():
    again = {"callbacks": {"again": {"$ref": "#/components/callbacks/Again"}}}
    document = api(again)
    document["components"]["callbacks"] = {"Again": {"{$url}": {"post": again}}}
    assert list(read_document(document).unread) == ["`callbacks` of POST /items/{id}"]


def test_no_value_above_the_schemas_can_change_unseen():
    """Each edit changes the fingerprint, in the document as it is served and as it is stored."""
    operation = asks(array(STRING), style="form", explode=True, required=False, allowReserved=False)
    operation |= form(tags={"style": "form", "contentType": "text/plain"}) | regions("us", "eu")
    operation |= linked(operationId="a", parameters={"title": "$response.body#/id"})
    operation |= calls_back(with_header(required=True)) | needs({"oauth": ["a"]})
    old = copy.deepcopy(api(operation | {"operationId": "a", "unknown": {"b": 1}}))
    old["components"]["securitySchemes"] = {"oauth": copy.deepcopy(OAUTH)}

    def fingerprints(document):
        read = map(read_document, (document, without_prose(document)))
        return {each.operations["POST /items/{}"].fingerprint for each in read}

    [before] = fingerprints(old)
    edited = []
    for parent, key in list(members([old["paths"], old["components"]])):
        value = parent[key]
        if isinstance(value, str | int) and not (is_prose(str(key)) and key != "title"):
            parent[key] = not value if isinstance(value, bool) else f"{value}-edited"
            [after] = fingerprints(old)
            edited.append((key, after != before))
            parent[key] = value
    assert len(edited) > 25
    assert [key for key, is_seen in edited if not is_seen] == []


PART = {"headers": {"X-Part": {"$ref": "#/components/headers/Part"}}}


@pytest.mark.parametrize(
    "media",
    [
        {"itemEncoding": PART},
        {"prefixEncoding": [PART]},
        {"schema": record(a=STRING), "encoding": {"a": {"itemEncoding": PART}}},
        {"schema": record() | {"propertyDependencies": {"a": {"$ref": "#/components/schemas/A"}}}},
    ],
)
def test_a_change_behind_a_reference_in_what_has_no_rule_is_risky(media):
    def document(id_, other=STRING):
        found = api({"requestBody": {"content": {"multipart/form-data": media}}})
        a, b = ({"$ref": f"#/components/schemas/{name}"} for name in "AB")
        schemas = {"A": record(b=b), "B": record(a=a, id=id_), "Other": other}
        return found | {"components": {"schemas": schemas, "headers": {"Part": {"schema": a}}}}

    assert [effect for effect, _ in alerts(document(STRING), document(INTEGER))] == [RISKY]
    assert alerts(document(STRING), document(STRING | {"description": "New."}, INTEGER)) == []


def test_a_receiver_that_must_now_answer_with_a_body_is_told():
    def hook(response):
        return {"openapi": "3.1.0", "webhooks": {"fired": {"post": answers(_200=response)}}}

    with_body = {"content": {"application/json": {"schema": ITEM}}}
    assert alerts(hook({}), hook(with_body)) == [(RISKY, "response 200")]


@pytest.mark.parametrize("address", ["openapi.json", "/api/openapi.json"])
def test_a_reference_is_relative_to_the_address_that_the_document_gives_itself(address):
    def own(schema):
        body = {"content": {"text/plain": {"schema": {"$ref": f"{address}#/components/schemas/A"}}}}
        return {
            "openapi": "3.2.0",
            "$self": "https://shop.example/api/openapi.json",
            "paths": {"/a": {"get": answers(_200=body)}},
            "components": {"schemas": {"A": schema}},
        }

    assert alerts(own(STRING), own(INTEGER)) == [(BREAKING, "response 200")]
