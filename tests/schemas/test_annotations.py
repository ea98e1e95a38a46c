"""Differences that no value can show: defaults, deprecation and discriminators."""

import pytest

from monitor.schemas import Budget
from monitor.schemas.compare.comparison import Comparison, Subject
from monitor.schemas.compare.gaps import Context
from monitor.schemas.load.graph import Graph
from tests.schemas.kit import INTEGER, NULL, STRING, array, doubts, record, ref, variant

OLD = {"deprecated": True}


def compare(old, new, direction="input"):
    nodes = (Graph(each).node(each) for each in (old, new))
    found = Comparison(Context(Budget()), direction).compare(*nodes, Subject("body", "body"))
    return [(str(each.effect), each.where, each.before, each.after) for each in doubts(found)]


def default(value, schema=INTEGER):
    return schema | {"default": value}


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (default(100), default(10), "default 100", "default 10"),
        (default(0), INTEGER, "default 0", "no default"),
        ({}, default(False, {}), "no default", "default false"),
        (default(1, ref("N")), default(2, ref("N")), "default 1", "default 2"),
    ],
)
def test_the_default_of_an_optional_input_is_risky_to_change(old, new, before, after):
    def pair(*required):
        return (record(*required, n=each) | {"$defs": {"N": INTEGER}} for each in (old, new))

    assert compare(*pair()) == [("risky", "body n", before, after)]
    assert compare(*pair("n")) == compare(*pair(), "output") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (default(1), default(1.0)),
        (default("1"), default(1)),
        (INTEGER, default(None, {"anyOf": [INTEGER, NULL]})),
        ({"anyOf": [default(1), NULL]}, default(1, INTEGER | {"nullable": True})),
        (record(), record(more=default(1) | OLD | {"unit": "kg"})),
        (STRING | OLD, STRING),
        (STRING, STRING | {"deprecated": False}),
        ({"anyOf": [STRING | OLD, NULL]}, {"anyOf": [STRING, NULL]} | OLD),
    ],
)
def test_what_only_moves_or_is_new_is_not_told(old, new):
    assert compare(record(x=old), record(x=new)) == []


def test_a_default_that_changes_in_overlapping_branches_is_told_once():
    def union(size):
        return {"oneOf": [record(n=default(size), a=STRING), record(n=default(5), b=STRING)]}

    assert compare(union(1), union(5)) == [("risky", "body n", "default 1", "default 5")]


@pytest.mark.parametrize("direction", ["input", "output"])
@pytest.mark.parametrize(
    ("old", "new", "after"),
    [
        (STRING, STRING | OLD, "deprecated"),
        (ref("N"), ref("N") | OLD, "deprecated"),
        (STRING, STRING | OLD | {"x-sunset": "2031-01"}, "deprecated, with its sunset on 2031-01"),
        (
            {"oneOf": [{"const": "a"}, {"const": "b"}]},
            {"oneOf": [{"const": "a"} | OLD, {"const": "b"}]},
            'deprecated as only "a"',
        ),
    ],
)
def test_a_property_that_is_newly_deprecated_is_told(old, new, after, direction):
    old, new = (array(record(x=each)) | {"$defs": {"N": INTEGER}} for each in (old, new))
    assert compare(old, new, direction) == [("deprecated", "body [].x", "supported", after)]


def test_a_discriminator_may_come_or_follow_a_renaming_but_not_lead_elsewhere():
    def pets(cat="Cat", **named):
        variants = {cat: variant("cat"), "Dog": variant("dog")}
        return {"oneOf": list(map(ref, variants)), "$defs": variants} | named

    def by(name="kind", **mapping):
        return {"propertyName": name, "mapping": mapping}

    old = pets(discriminator=by(cat="Cat", dog="Dog"))
    assert compare(pets(), old) == []
    assert compare(old, pets("Feline", discriminator=by(cat="Feline", dog="Dog"))) == []
    for other in (by(cat="Dog", dog="Dog"), by(dog="Dog"), by("type", cat="Cat", dog="Dog")):
        assert [each[0] for each in compare(old, pets(discriminator=other))] == ["risky"]


def test_the_anchors_that_fastapi_added_to_its_grant_type_are_no_loss():
    def anchoring(word):
        return compare(*(STRING | {"pattern": each} for each in (word, f"^{word}$")))

    assert (anchoring("password"), len(anchoring("other"))) == ([], 1)


def test_what_a_string_encodes_is_compared_as_a_schema():
    def event(content):
        data = STRING | {"contentMediaType": "application/json", "contentSchema": ref("Data")}
        return record(data=data) | {"$defs": {"Data": content}}

    old = event(record(a=STRING))
    assert compare(old, event(record(a=STRING, b=STRING)), "output") == []
    assert compare(old, event(record(a=INTEGER)), "output") == [
        ("risky", "body data<content> a", "a string", "an integer")
    ]


@pytest.mark.parametrize(("kind", "told"), [(STRING, 1), ({"const": "cat"}, 0)])
def test_a_variant_cannot_be_renamed_where_its_name_is_its_tag(kind, told):
    def union(name):
        variants = {name: record("kind", "a", kind=kind, a=STRING), "Dog": variant("Dog")}
        tagged = {"oneOf": list(map(ref, variants)), "discriminator": {"propertyName": "kind"}}
        return tagged | {"$defs": variants}

    assert len(compare(union("Cat"), union("Kitten"))) == told
