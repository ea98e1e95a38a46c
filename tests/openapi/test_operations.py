"""Reading OpenAPI documents, and what their operations lose."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.difference import Effect, Example
from monitor.profiles.openapi.compare import OperationComparer
from monitor.profiles.openapi.document import read_document
from monitor.schemas.load.reading import UnreadableError
from tests.schemas.kit import INTEGER, NULL, STRING, array, doubts, record, told

KEY = {"type": "apiKey", "in": "header", "name": "X-Key"}
OAUTH = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}}
SCHEMES = {
    "key": KEY,
    "same": KEY | {"name": "x-key"},
    "other": KEY | {"in": "query"},
    "oauth": OAUTH,
}


def api(operation, path="/items/{id}", version="3.0.3", **schemas):
    components = {"schemas": schemas, "securitySchemes": SCHEMES}
    return {"openapi": version, "paths": {path: {"post": operation}}, "components": components}


def component(name):
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema, media_type="application/json"):
    return {"content": {media_type: {"schema": schema}}}


def takes(schema, media_type="application/json", **more):
    return {"requestBody": content(schema, media_type) | more}


def gives(schema, status="200", media_type="application/json", **more):
    return {"responses": {status: content(schema, media_type) | more}}


def asks(schema, location="query", name="q", **more):
    return {"parameters": [{"in": location, "name": name, "schema": schema, **more}]}


def needs(*alternatives):
    return {"security": list(alternatives)}


def compare_documents(old, new):
    """By identity, for each operation that is in both and differs in more than its spelling."""
    comparer = OperationComparer()
    found = {
        identity: comparer.compare(operation, new.operations[identity])
        for identity, operation in old.operations.items()
        if identity in new.operations
    }
    return {identity: differences for identity, differences in found.items() if differences}


def compare(old, new):
    found = compare_documents(read_document(old), read_document(new))
    return [difference for differences in found.values() for difference in differences]


def with_header(**header):
    return gives(STRING, headers={"X-Left": {"schema": INTEGER} | header})


@pytest.mark.parametrize(
    ("old", "new", "where", "after"),
    [
        (asks(STRING), {}, "query parameter q", "removed"),
        ({}, asks(STRING, required=True), "query parameter q", "required"),
        (asks(STRING), asks(STRING, required=True), "query parameter q", "required"),
        (asks(STRING), asks(INTEGER), "query parameter q", "an integer"),
        (asks(STRING), asks(array(INTEGER)), "query parameter q", "an integer"),
        (asks(STRING), asks(array(STRING, minItems=2)), "query parameter q", "an array"),
        (asks(array(STRING)), asks(STRING), "query parameter q", "a string"),
        (asks(INTEGER), asks(STRING | {"format": "uuid"}), "query parameter q", "a string"),
        ({}, asks(INTEGER, "path", "id"), "path parameter id", "an integer"),
        (takes(STRING), {}, "request body", "removed"),
        (takes(STRING), takes(STRING, required=True), "request body", "required"),
        (takes(STRING), takes(STRING, "text/plain"), "request body as application/json", "removed"),
        (
            takes(record(a=STRING)),
            takes(record(a=STRING | {"readOnly": True})),
            "request body a",
            "removed",
        ),
        (gives(STRING), gives(STRING, "201"), "response 200", "removed"),
        (
            gives(STRING),
            gives(STRING, "200", "text/csv"),
            "response 200 as application/json",
            "removed",
        ),
        (
            gives(STRING),
            gives(STRING | {"nullable": True}, "2XX"),
            "response 200",
            "a string or null",
        ),
        (gives(STRING, "default"), gives(INTEGER, "default"), "response default", "an integer"),
        (gives(STRING, "302"), gives(STRING, "404"), "response 302", "removed"),
        (with_header(required=True), with_header(), "response 200 header X-Left", "optional"),
        (with_header(), with_header(schema=STRING), "response 200 header X-Left", "a string"),
        ({}, needs({"key": []}), "security", "an API key in header x-key"),
        (needs({"key": []}, {}), needs({"key": []}), "security", "an API key in header x-key"),
        (needs({"key": []}), needs({"other": []}), "security", "an API key in query X-Key"),
        (
            needs({"oauth": ["a"]}),
            needs({"oauth": ["a", "b"]}),
            "security",
            "an OAuth token with scopes a, b by clientCredentials (/token)",
        ),
    ],
)
def test_a_loss_is_told_once(old, new, where, after):
    [found] = doubts(compare(api(old), api(new)))
    assert (found.effect, found.where, found.after) == (Effect.BREAKING, where, after)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, asks(STRING)),
        (asks(STRING, required=True), asks(STRING)),
        (asks(STRING, "header", "X-Trace"), asks(STRING, "header", "x-trace")),
        (asks(STRING, "header", "Accept"), {}),
        (asks(STRING), asks(array(STRING))),
        (asks(array(STRING, maxItems=1)), asks(STRING)),
        (asks(INTEGER), asks(STRING)),
        (asks(array(INTEGER)), asks(array(STRING))),
        (asks({"type": ["string", "integer"]}), asks(array(STRING))),
        (asks({"enum": [1, 2]}), asks({"enum": ["1", "2"]})),
        (asks({"enum": ["true", "false"]}), asks({"type": "boolean"})),
        (asks({"anyOf": [INTEGER, NULL]}), asks(INTEGER)),
        (asks(INTEGER, nullable=True), asks(INTEGER)),
        ({}, takes(STRING)),
        (takes(STRING), takes(STRING, "Application/JSON; charset=utf-8")),
        (takes(STRING), takes(STRING, "*/*")),
        (takes(record()), takes(record("id", id=STRING | {"readOnly": True}))),
        (
            takes(record()),
            takes({"allOf": [record(id=STRING | {"readOnly": True}), {"required": ["id"]}]}),
        ),
        (
            gives(record(pin=STRING | {"writeOnly": True})),
            gives(record(pin=INTEGER | {"writeOnly": True})),
        ),
        (gives(STRING, "200", "*/*"), gives(STRING)),
        (gives(STRING, "2XX"), gives(STRING)),
        (needs({"key": []}), needs({"same": []})),
        (needs({"key": []}), needs({"oauth": []}, {"key": []})),
        (needs({"key": [], "oauth": ["a", "b"]}), needs({"oauth": ["a"]})),
        (needs({"key": []}), {}),
    ],
)
def test_what_breaks_no_caller_is_no_loss(old, new):
    assert doubts(compare(api(old), api(new))) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (asks(array(STRING)), asks(array(STRING), explode=False)),
        (asks(INTEGER), asks(STRING | {"pattern": r"^-?\d+$"})),
    ],
)
def test_a_change_in_how_a_parameter_is_written_is_unproved(old, new):
    assert [each.effect for each in doubts(compare(api(old), api(new)))] == [Effect.RISKY]


def test_a_list_that_became_one_value_is_shown_by_a_list_of_two():
    [found] = compare(api(asks(array(STRING))), api(asks(STRING)))
    assert found.example == Example("input", "query parameter q", ["a", "a"])


def test_an_operation_keeps_its_identity_when_a_path_parameter_is_renamed():
    old = read_document(api(asks(INTEGER, "path", "id")))
    new = read_document(
        api(asks(INTEGER, "path", "n") | {"deprecated": True, "summary": "s"}, "/items/{n}")
    )
    before, after = (each.operations["POST /items/{}"] for each in (old, new))
    assert (before.id, before.deprecation) == ("POST /items/{id}", "")
    assert (after.id, after.deprecation) == ("POST /items/{n}", "deprecated")
    assert before.fingerprint == after.fingerprint


def test_one_api_in_three_versions_has_one_fingerprint():
    price = {"type": "number", "minimum": 0, "exclusiveMinimum": True}
    in_2_0 = {
        "swagger": "2.0",
        "consumes": ["multipart/form-data"],
        "securityDefinitions": {
            "o": {"type": "oauth2", "flow": "application", "tokenUrl": "/token"}
        },
        "security": [{"o": ["read"]}],
        "definitions": {"Item": record("price", price=price | {"x-nullable": True})},
        "parameters": {
            "Tags": {"in": "query", "name": "q", "collectionFormat": "multi", **array(STRING)}
        },
        "paths": {
            "/items/{id}": {
                "parameters": [{"$ref": "#/parameters/Tags"}],
                "post": {
                    "parameters": [
                        {"in": "formData", "name": "f", "type": "file", "required": True}
                    ],
                    "responses": {"200": {"schema": {"$ref": "#/definitions/Item"}}},
                },
            }
        },
    }
    form = takes(record("f", f=STRING | {"format": "binary"}), "multipart/form-data", required=True)
    common = asks(array(STRING)) | form | needs({"oauth": ["read"]})
    in_3_0 = api(
        common | gives(component("A")), A=record("price", price=price | {"nullable": True})
    )
    price = {"type": ["null", "number"], "exclusiveMinimum": 0}
    in_3_1 = api(common | gives(record("price", price=price)), version="3.1.0")
    operations = [read_document(d).operations["POST /items/{}"] for d in (in_2_0, in_3_0, in_3_1)]
    assert len({each.fingerprint for each in operations}) == 1


def test_a_shared_component_is_the_cause_in_each_operation_that_it_touches():
    def shop(price):
        item = record("price", price=price, related=array(component("Item")))
        document = api(
            gives(component("Item")), Item=item, Page=record(items=array(component("Item")))
        )
        document["paths"] |= {
            "/items": {"get": gives(component("Page"))},
            "/": {"get": gives(STRING)},
        }
        return read_document(document)

    found = compare_documents(shop(INTEGER), shop(STRING))
    assert {key: [(d.where, d.cause, d.example.value) for d in found[key]] for key in found} == {
        "GET /items": [("response 200 items[].price", "Item", {"items": [{"price": "a"}]})],
        "POST /items/{}": [("response 200 price", "Item", {"price": "a"})],
    }


def test_a_new_variant_under_a_discriminator_is_no_loss():
    def pets(*names):
        union = {"oneOf": list(map(component, names)), "discriminator": {"propertyName": "kind"}}
        return api(gives(union), **{name: record("kind", name, kind=STRING) for name in names})

    assert doubts(compare(pets("Cat", "Dog"), pets("Cat", "Dog", "Fish"))) == []


@pytest.mark.parametrize("target", ["#/components/parameters/Gone", "https://example.com/p.json"])
def test_what_may_lie_behind_an_unresolved_reference_is_not_called_removed(target):
    new = api({"parameters": [{"$ref": target}]})
    assert {each.effect for each in compare(api(asks(STRING)), new)} == {Effect.RISKY}
    assert read_document(new).unresolved == (target,)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"tools": []}, "not an OpenAPI document"),
        ("text", "not an OpenAPI document"),
        ({"swagger": "1.2", "paths": {}}, "OpenAPI 1.2"),
        ({"openapi": "3.0.0", "info": {}}, "cut short"),
        ({"openapi": "3.0.0", "components": {}}, "cut short"),
        (
            {"openapi": "3.1.0", "paths": {"/a": {"get": takes({"$ref": "#/components/A"})}}},
            "lacks",
        ),
        ({"openapi": "3.0.0", "paths": []}, "not an object"),
        ({"openapi": "3.1.0", "paths": None}, "not an object"),
        ({"openapi": "3.0.0", "paths": {"/a": "x"}}, "/a, or a method of it, is not"),
        ({"openapi": "3.0.0", "paths": {"/a": {"get": []}}}, "/a, or a method of it, is not"),
        ({"openapi": "3.0.0", "paths": {"/a": {"$ref": "a.yaml"}}}, "/a has a .ref that cannot"),
        (
            {"openapi": "3.0.0", "paths": {"/a": {"$ref": "#/paths/~1a"}}},
            "/a has a .ref that cannot",
        ),
    ],
)
def test_a_document_that_cannot_be_used_gets_one_clear_error(document, words):
    with pytest.raises(UnreadableError, match=words):
        read_document(document)


def members(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from members(value[key])


@pytest.mark.parametrize("version", [{"openapi": "3.1.0"}, {"openapi": "2.0"}])
@given(data=st.data())
def test_any_member_may_be_of_the_wrong_type(version, data):
    whole = asks(array(STRING)) | takes(component("A")) | with_header() | needs({"oauth": ["a"]})
    old = api(whole, A=record("a", a=STRING)) | version
    new = copy.deepcopy(old)
    parent, key = data.draw(
        st.sampled_from(list(members(new["paths"]))[1:] + list(members(new["components"])))
    )
    parent[key] = data.draw(st.sampled_from([None, 1, "", [], [1], {}, {"": 1}, {"$ref": "#"}]))
    if key == "post" and not isinstance(parent[key], dict | None):
        with pytest.raises(UnreadableError, match="not an object"):
            read_document(new)
        return
    for pair in ((old, new), (new, old)):
        assert all(each.where and each.after for each in compare(*pair))


def between(old, new):
    return compare(api(old), api(new))


def queries(style="form", **schemas):
    listed = [{"in": "query", "name": n, "schema": s, "style": style} for n, s in schemas.items()]
    return {"parameters": listed}


def test_an_exploded_object_is_its_properties():
    apart, paging = queries(page=INTEGER, size=INTEGER), record(page=INTEGER, size=INTEGER)
    assert not between(apart, queries(paging=paging))
    assert not between(queries(paging=paging), apart)
    assert not between(queries(paging=paging), queries(renamed=paging))
    assert told(between(apart, queries(paging=record(page=INTEGER | {"minimum": 1})))) == [
        ("query parameter page", "at least 1"),
        ("query parameter size", "removed"),
    ]
    deep = [queries("deepObject", **{name: paging}) for name in ("paging", "renamed")]
    assert told(between(*deep)) == [("query parameter paging", "removed")]


@pytest.mark.parametrize("side", [takes, gives])
def test_a_file_needs_no_schema(side):
    old, new = (side(each, media_type="image/png") for each in (STRING | {"format": "binary"}, {}))
    assert not between(old, new)
    assert not between(new, old)
