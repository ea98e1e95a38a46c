"""What callers lose when the schema of an input changes."""

import pytest
import regex
from jsonschema import Draft202012Validator

from monitor.model.difference import Difference, Effect, Example
from monitor.schemas import compare_input
from tests.schemas.kit import (
    INTEGER,
    NULL,
    NUMBER,
    STRING,
    array,
    closed,
    doubts,
    mapping,
    record,
    ref,
    told,
    variant,
)

CARD, CASH = variant("card", "number", number=STRING), variant("cash", change=NUMBER)
UUID = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
BANK = record(kind={"const": "bank"}, holder=STRING)
ZOD_EMAIL = (
    r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]"
    r"@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$"
)
WHEN_CARD = {"if": {"properties": {"kind": {"const": "card"}}, "required": ["kind"]}}


def compare(old, new):
    old, new = (record("id", id=STRING | {"pattern": UUID}, x=each) for each in (old, new))
    found = compare_input(old, new)
    for example in filter(None, (each.example for each in found)):
        assert Draft202012Validator(old).is_valid(example.value)
        assert not Draft202012Validator(new).is_valid(example.value)
    return found


@pytest.mark.parametrize(
    ("old", "new", "path", "after"),
    [
        (STRING, INTEGER, "", "an integer"),
        (NUMBER, INTEGER, "", "an integer"),
        ({"anyOf": [STRING, NULL]}, STRING, "", "a string"),
        (STRING, STRING | {"maxLength": 65_535}, "", "at most 65,535 characters"),
        (STRING, STRING | {"pattern": "^[a-z]*$"}, "", "matching ^[a-z]*$"),
        ({"pattern": "^(a|b|c)-\\d+$"}, {"pattern": "^(a|b)-\\d+$"}, "", "matching ^(a|b)-\\d+$"),
        ({"pattern": "^\\w{2,64}$"}, {"pattern": "^\\w{2,32}$"}, "", "matching ^\\w{2,32}$"),
        ({"pattern": "^[a-z_]+$"}, {"pattern": "^[a-z]+$"}, "", "matching ^[a-z]+$"),
        (
            {"pattern": "^x\\d+$"},
            {"pattern": "^x\\d+$", "maxLength": 90},
            "",
            "at most 90 characters",
        ),
        (STRING, {"enum": ["a", "b"]}, "", 'one of "a", "b"'),
        ({"enum": ["a", "b"]}, {"enum": ["a", "c"]}, "", 'may not be "b"'),
        ({"enum": [1, True]}, {"enum": [1]}, "", "a number"),
        ({"type": "boolean"}, {"const": True}, "", "only true"),
        ({"minimum": 0}, {"exclusiveMinimum": 0}, "", "more than 0"),
        ({"minimum": 0.1, "maximum": 0.2}, {"maximum": 0.19}, "", "at most 0.19"),
        (
            STRING | {"format": "email"},
            STRING | {"format": "email", "pattern": "@kiln$"},
            "",
            "matching @kiln$",
        ),
        (INTEGER, INTEGER | {"multipleOf": 5}, "", "a multiple of 5"),
        ({"multipleOf": 0.01}, {"multipleOf": 0.1}, "", "a multiple of 0.1"),
        (array(STRING), array(STRING, minItems=1), "", "at least 1 item"),
        (array(STRING), array(STRING, uniqueItems=True), "", "unique items"),
        (array(STRING, uniqueItems=True), array(STRING, maxItems=100), "", "at most 100 items"),
        (
            array(record("n", n=INTEGER), uniqueItems=True),
            array(record(n={}), maxItems=30),
            "",
            "at most 30 items",
        ),
        (array(NUMBER), array(INTEGER), "[]", "an integer"),
        (
            array(STRING),
            array(STRING, contains={"const": "x"}),
            "",
            'at least 1 item matching: only "x"',
        ),
        (record(a=STRING), record("a", a=STRING), ".a", "required"),
        (record(a=STRING), closed(record()), ".a", "removed"),
        (
            record(a=STRING, b=STRING),
            record(a={}, b={}) | {"maxProperties": 1},
            "",
            "at most 1 property",
        ),
        (
            record(a=STRING, b=STRING),
            record(a={}, b={}) | {"dependentRequired": {"a": ["b"]}},
            ".b",
            "required with a",
        ),
        (
            record(a=STRING, b=STRING),
            record(a={}, b={}) | {"dependentSchemas": {"a": {"required": ["b"]}}},
            ".b",
            "required",
        ),
        (
            record(a=STRING, b=STRING),
            record(a={}, b={}) | {"not": {"required": ["a", "b"]}},
            "",
            "may not be an object with a, b",
        ),
        (
            record(A=STRING),
            record(A=STRING) | {"propertyNames": {"pattern": "^[a-z]"}},
            ".A",
            "removed",
        ),
        (
            record(kind=STRING, n=STRING),
            record(kind={}, n={}) | WHEN_CARD | {"then": {"required": ["n"]}},
            ".n",
            "required",
        ),
        (mapping(NUMBER), mapping(INTEGER), ".*", "an integer"),
        (mapping(True), mapping(STRING), ".*", "a string"),
        (mapping(STRING), mapping(STRING, maxProperties=16), "", "at most 16 properties"),
        (
            mapping(STRING),
            mapping(STRING, propertyNames={"maxLength": 3}),
            ".(key)",
            "at most 3 characters",
        ),
        (
            {"patternProperties": {"^x-": NUMBER}},
            {"patternProperties": {"^x-": INTEGER}},
            "./^x-/",
            "an integer",
        ),
        ({"oneOf": [CARD, CASH]}, {"oneOf": [CARD]}, "", 'may not have kind "cash"'),
        (
            {"oneOf": [CARD, CASH]},
            {"oneOf": [variant("cash", change=INTEGER), CARD]},
            ".change",
            "an integer",
        ),
        (
            {"oneOf": [STRING, INTEGER]},
            {"oneOf": [STRING, INTEGER, NUMBER]},
            "",
            "refused if it also fits another alternative: a number",
        ),
    ],
)
def test_a_narrower_input_is_proved(old, new, path, after):
    [found] = doubts(compare(old, new))
    assert (found.effect, found.where, found.after) == (Effect.BREAKING, f"argument x{path}", after)
    assert found.example is not None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (INTEGER, NUMBER),
        (STRING, {"anyOf": [STRING, NULL]}),
        ({"type": ["string", "null"]}, STRING | {"nullable": True}),
        ({"type": "int"}, INTEGER),
        (STRING, STRING | {"oneOf": [], "required": False}),
        (STRING, STRING | {"pattern": ".*"}),
        ({"enum": ["ab", "cd"]}, STRING | {"pattern": "^[a-d]+$", "maxLength": 2}),
        ({"enum": [1.0, 2]}, INTEGER | {"maximum": 2}),
        (INTEGER | {"minimum": 1, "maximum": 3}, {"enum": [1, 2, 3]}),
        (INTEGER | {"exclusiveMinimum": 0}, INTEGER | {"minimum": 1}),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"multipleOf": 0.3}, {"multipleOf": 0.1}),
        (INTEGER | {"format": "int32"}, INTEGER | {"format": "int64"}),
        (array(STRING), array(STRING, maximum=3)),
        (INTEGER, INTEGER | {"minimum": 1 - 2**53, "maximum": 2**53 - 1}),
        (INTEGER | {"maximum": "50"}, INTEGER | {"maximum": 50}),
        (STRING | {"pattern": "^\\d{4}$"}, STRING | {"pattern": "^\\d{4}$", "maxLength": 9}),
        ({"pattern": "^[A-Z]+-\\d+$"}, {"pattern": "^[A-Z_]+-\\d+(?:-\\d+)*$"}),
        ({"pattern": "^a\\-b"}, {"pattern": "^a-b.*", "format": "starts_with"}),
        (STRING | {"format": "email"}, STRING | {"format": "email", "pattern": ZOD_EMAIL}),
        (STRING | {"format": "byte"}, STRING | {"contentEncoding": "base64"}),
        (STRING | {"default": "a"}, STRING | {"default": "b", "x-order": 1}),
        ({"oneOf": [BANK]}, {"oneOf": [BANK, record(kind={"const": "card"})]}),
        ({"items": [STRING], "additionalItems": False}, {"prefixItems": [STRING], "maxItems": 1}),
        (record(a=STRING), record(a=STRING, b=INTEGER)),
        (record(a=STRING), closed(record(a=STRING))),
        (record(a=STRING), {"allOf": [record(a=STRING), record()], "unevaluatedProperties": False}),
        (
            record(a=STRING),
            record(a=STRING, kind=STRING) | WHEN_CARD | {"then": {"required": ["a"]}},
        ),
        (record(a=STRING), record() | WHEN_CARD | {"else": record(a=STRING)}),
        ({"oneOf": [CARD]}, {"oneOf": [CASH, CARD]}),
        (record("kind", kind={"enum": ["a", "b"]}), {"oneOf": [variant("a"), variant("b")]}),
        ({"oneOf": [variant("a"), variant("b")]}, record("kind", kind={"enum": ["a", "b"]})),
        (
            {"oneOf": [record("a", a=STRING), record("b", b=STRING)]},
            {"oneOf": [record("a", a=STRING, c=STRING), record("b", b=STRING)]},
        ),
    ],
)
def test_an_input_that_takes_all_it_took_is_safe(old, new):
    assert doubts(compare(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STRING, STRING | {"format": "uuid"}),
        ({"pattern": "^[ab]+$"}, {"pattern": "^(a|b)+$"}),
        (STRING, STRING | {"required": True}),
        (STRING, STRING | {"maxLength": "ten"}),
        (STRING, STRING | {"maxWords": 3}),
        (STRING | {"xml": {"name": "a"}}, STRING | {"xml": {"name": "b"}}),
        (INTEGER | {"format": "unix-time"}, INTEGER | {"format": "unix-millis"}),
        (STRING | {"format": "int64"}, STRING | {"format": "int32"}),
        (array(STRING, contains={"unit": "kg"}), array(STRING, contains={"unit": "g"})),
        (STRING, {"type": "money"}),
        ({"type": "object"}, mapping(STRING)),
    ],
)
def test_what_no_value_shows_is_risky(old, new):
    assert [each.effect for each in doubts(compare(old, new))] == [Effect.RISKY]


def test_a_difference_says_what_broke_where_and_with_which_call():
    old = record("path", path=STRING, mode=STRING)
    new = record("path", path=STRING | {"maxLength": 3}, mode=STRING)
    example = Example("input", "arguments", {"path": "aaaa"})
    assert compare_input(old, new) == [
        Difference(
            Effect.BREAKING,
            "argument path",
            "no maximum length",
            "at most 3 characters",
            "",
            example,
        )
    ]


def test_an_input_that_is_now_ignored_is_lost_though_no_value_is_refused():
    old = {"oneOf": [variant("a", note=STRING), variant("b", note=STRING)]}
    new = {"oneOf": [variant("a", note=STRING), variant("b")]}
    [found] = doubts(compare(array(old), array(new)))
    assert found == Difference(Effect.BREAKING, "argument x[].note", "optional", "removed")


def test_a_further_loss_leaves_the_earlier_ones_as_they_were():
    old = record(a={"enum": ["x", "y", "z"]}, b=STRING)
    first = told(compare_input(old, record(a={"enum": ["x", "y"]}, b=STRING)))
    second = told(compare_input(old, record("b", a={"enum": ["x"]}, b=STRING)))
    assert first == [("argument a", 'may not be "z"')]
    assert set(second) == {*first, ("argument a", 'may not be "y"'), ("argument b", "required")}


def test_a_shared_definition_is_named_as_the_cause_wherever_it_is_used():
    def order(code):
        return record(bill=ref("Address"), ship=ref("Address")) | {
            "$defs": {"Address": record(zip=code)}
        }

    found = doubts(compare_input(order(STRING), order(INTEGER)))
    assert [(each.where, each.cause) for each in found] == [
        ("argument bill.zip", "Address"),
        ("argument ship.zip", "Address"),
    ]


def test_a_break_in_a_recursive_schema_is_told_once():
    def tree(name, label):
        node = record("label", label=label, children=array(ref(name)))
        return record(root=ref(name)) | {"$defs": {name: node}}

    assert compare_input(tree("Node", STRING), tree("Renamed", STRING)) == []
    found = compare_input(tree("Node", STRING), tree("Renamed", INTEGER))
    assert told(found) == [("argument root.label", "an integer")]


def test_a_branch_that_another_one_covers_is_no_loss():
    old = {"anyOf": [STRING | {"maxLength": 5}, STRING]}
    assert doubts(compare(old, {"anyOf": [STRING | {"maxLength": 2}, STRING]})) == []


def test_an_example_must_also_hold_for_the_schema_as_written():
    """Plain JSON Schema has no `nullable`, so null never was a valid call."""
    [found] = compare(STRING | {"nullable": True}, STRING)
    assert (found.effect, found.example) == (Effect.RISKY, None)


def test_a_change_is_reported_for_every_argument_that_has_it():
    names = [f"p{n}" for n in range(10)]
    old, new = (record(**dict.fromkeys(names, each)) for each in (STRING, INTEGER))
    assert told(compare_input(old, new)) == [(f"argument {name}", "an integer") for name in names]


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(?=.*[A-Z])(?=.*\d)(?=.*[#$]).{8,}$",
        r"^(?<year>\d{4})-(0[1-9]|1[0-2])$",
        r"^\p{Lu}\p{L}+$",
        r"^(?!-)[a-z-]{3,}(\.[^.\s]+)+$",
        r"^(['x])\w+\1$",
    ],
)
def test_an_example_is_built_around_a_required_pattern(pattern):
    code = STRING | {"pattern": pattern}
    old, new = (record("code", code=code, x=each) for each in (STRING, INTEGER))
    [found] = compare_input(old, new)
    assert regex.search(pattern, found.example.value["code"])


def test_an_example_is_found_where_the_smallest_value_fits_another_branch():
    def nested(*required):
        union = {
            "anyOf": [record(kind={"const": "a"}), record(*required, kind={"const": "b"}, n=STRING)]
        }
        return record(a={}, b=record(c={}, d=union))

    [found] = compare(nested(), nested("n"))
    assert found.example.value["x"] == {"b": {"d": {"kind": "b"}}}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "^[^<>]*$"),
        ("", "^[^/]*$"),
        ("", "^(?!root).*$"),
        ("", "^.{0,400}$"),
        (r"^v\d+(\.\d+)?(-rc)?$", r"^v\d+(\.\d+)?$"),
        ("^(get|put)_(one|all)$", "^(get_one|get_all|put_all)$"),
        (r"^[a-z]+\.[a-z]{2,}$", r"^[a-z]+\.[a-z]{2,4}$"),
    ],
)
def test_a_pattern_that_refuses_few_strings_is_proved(old, new):
    found = compare(STRING | {"pattern": old}, STRING | {"pattern": new})
    assert told(found) == [("argument x", f"matching {new}")]
    assert found[0].example


@pytest.mark.parametrize("pattern", [r"^[\w-.]+$", r"\A[a-z]+\z"])
def test_a_pattern_of_another_dialect_is_read(pattern):
    (found,) = compare_input(record(x=STRING), record(x=STRING | {"pattern": pattern}))
    assert not regex.search(pattern, found.example.value["x"])


def test_a_word_character_is_ascii_as_in_json_schema():
    assert not told(
        compare(STRING | {"pattern": r"^\w+$"}, STRING | {"pattern": "^[A-Za-z0-9_]+$"})
    )


def test_an_object_that_demands_undeclared_properties_hides_no_loss_beside_it():
    labels = {"type": "object", "minProperties": 1}
    old, new = (record("labels", labels=labels, n=each) for each in (NUMBER, INTEGER))
    assert told(compare(old, new)) == [("argument x.n", "an integer")]


def pets(keyword, age, dog, **more):
    return {keyword: [record("kind", kind=STRING, age=age), dog], **more}


def test_a_branch_that_takes_less_does_not_hide_behind_an_unrelated_one():
    dog, ages = record("kind", kind=STRING, breed=STRING), (NUMBER, INTEGER)
    found = compare(*(pets("oneOf", age, dog) for age in ages))
    assert told(found) == [("argument x.age", "an integer")]
    found = compare(*(pets("anyOf", age, dog) for age in ages))
    assert [each.where for each in doubts(found)] == ["argument x.age"]


def test_a_branch_within_another_has_values_only_under_a_discriminator():
    dog, ages = record("kind", kind=STRING), (NUMBER, INTEGER)
    assert not doubts(compare(*(pets("oneOf", age, dog) for age in ages)))
    named = {"discriminator": {"propertyName": "kind"}}
    found = compare(*(pets("oneOf", age, dog, **named) for age in ages))
    assert told(found, Effect.RISKY) == [("argument x.age", "an integer")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STRING | {"maxLength": 20_000_000}, STRING | {"maxLength": 10_000_000}),
        (array(STRING, maxItems=10_000), array(STRING, maxItems=5_000)),
        (array(STRING), array(STRING, maxItems="5000")),
        (mapping(STRING), mapping(STRING, maxProperties=9_000)),
        (INTEGER | {"maximum": "50"}, INTEGER | {"maximum": "5"}),
    ],
)
def test_a_tighter_bound_breaks_however_large_an_example_would_be(old, new):
    old, new = ({"oneOf": [CASH, variant("card", n=each)]} for each in (old, new))
    assert [each.effect for each in doubts(compare_input(old, new))] == [Effect.BREAKING]


def test_a_bound_that_no_value_could_reach_is_no_break():
    few = array({"enum": ["a", "b"]}, uniqueItems=True)
    assert not told(compare(few | {"maxItems": 9_000}, few | {"maxItems": 5_000}))


def test_the_example_of_a_variant_carries_its_optional_tag():
    old, new = (
        {"oneOf": [closed(BANK), closed(record(kind={"const": "card"}, n=each))]}
        for each in (STRING, INTEGER)
    )
    [found] = compare(old, new)
    assert found.example.value["x"] == {"kind": "card", "n": "a"}


def test_a_choice_of_arguments_that_comes_gives_one_line_for_each():
    choice = {"anyOf": [{"required": ["id"]}, {"required": ["url"]}]}
    new = record(id=STRING, url=STRING) | choice
    assert [(e.where, e.after) for e in compare_input(record("id", id=STRING), new)] == [
        ("argument id", "optional"),
        ("argument url", "optional"),
    ]
    [found] = compare_input(record(id=STRING, url=STRING), new)
    assert (found.where, found.after) in (
        ("argument id", "required, unless url is given"),
        ("argument url", "required, unless id is given"),
    )


def test_of_two_long_lists_the_values_that_came_are_named():
    glazes = [f"glaze_{n:02}" for n in range(30)]
    [found] = compare({"enum": glazes}, {"enum": [*glazes, "zinc"]})
    assert (found.before, found.after) == ("30 values", '31 values, including "zinc"')


def test_two_long_patterns_are_shown_where_they_differ():
    [found] = compare(*(STRING | {"pattern": f"^{'ab' * 60}{end}$"} for end in "xy"))
    assert (found.before[-3:], found.after[-3:]) == ("bx$", "by$")
