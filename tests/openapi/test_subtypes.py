"""Schemas that extend a base with a discriminator, and that nothing else refers to."""

import json

import pytest

from tests.gate.test_compare import changes, compare  # noqa: F401
from tests.openapi.kit import document, returns
from tests.openapi.test_exchanges import BREAKING, RISKY, alerts
from tests.schemas.kit import INTEGER, STRING, array, record

NAMED = record("name", name=STRING)


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def pets(used="Pet", is_input=False, mapping=None, kind=STRING, **subtypes):
    schema = record(pets=array(ref(used)))
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    discriminator = {"propertyName": "kind", "mapping": mapping or {}}
    schemas = {name: {"allOf": [ref("Pet"), own]} for name, own in subtypes.items()}
    schemas["Pet"] = record("kind", kind=kind) | {"discriminator": discriminator}
    return document(
        {"/pets": body if is_input else returns(schema)}, components={"schemas": schemas}
    )


@pytest.mark.parametrize(
    ("mapping", "tag"), [(None, "Cat"), ({"cat": "Cat"}, "cat"), ({"c": ref("Cat")["$ref"]}, "c")]
)
def test_a_break_in_a_subtype_is_told_where_its_base_is_used(mapping, tag):
    old, new = (
        pets(mapping=mapping, Cat=record(name=each, friend=ref("Pet")))
        for each in (STRING, INTEGER)
    )
    assert alerts(old, new) == [(BREAKING, f"response 200 pets[]<{tag}> name")]


def test_a_subtype_that_goes_is_told():
    assert alerts(pets(Cat=NAMED), pets()) == [(RISKY, "response 200 pets[]<Cat>")]
    assert alerts(pets(is_input=True, Cat=NAMED), pets(is_input=True)) == [
        (BREAKING, "request body pets[]<Cat>")
    ]


def test_a_break_in_the_base_is_told_once():
    old, new = (pets(kind=each, Cat=NAMED, Dog=NAMED) for each in (STRING, INTEGER))
    assert alerts(old, new) == [(BREAKING, "response 200 pets[].kind")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (pets(is_input=True), pets(is_input=True, Cat=NAMED)),
        (pets(Cat=NAMED), pets(Cat=record("name", name=STRING, age=INTEGER))),
        (pets(mapping={"cat": "Cat"}, Cat=NAMED), pets(mapping={"cat": "Kit"}, Kit=NAMED)),
        (pets("Cat", Cat=NAMED, Dog=NAMED), pets("Cat", Cat=NAMED, Dog=record())),
    ],
    ids=["new", "wider", "renamed", "a sibling"],
)
def test_what_no_caller_loses_is_not_told(old, new):
    assert alerts(old, new) == []


def test_a_mapping_that_names_a_file_is_followed_or_unread(compare, tmp_path):  # noqa: F811
    for name, schema in (("a.json", NAMED), ("b.json", record(name=INTEGER))):
        (tmp_path / name).write_text(json.dumps(schema))
    old, new, missing = (pets(mapping={"cat": f"./{name}.json"}) for name in "abc")
    done = compare(old, new, "--json", "--github")
    assert (changes(done), "::error file=" in done.stderr) == ([("GET /pets", "weakened")], True)
    done = compare(old, missing)
    assert (done.returncode, "Not read: $ref c.json" in done.stdout) == (3, True)


def test_a_subtype_whose_file_is_missing_is_unread_and_not_gone(compare):  # noqa: F811
    new = pets()
    new["components"]["schemas"]["Cat"] = {"$ref": "cat.json"}
    done = compare(pets(Cat=NAMED), new)
    assert (done.returncode, "Not read: $ref cat.json" in done.stdout) == (3, True)
