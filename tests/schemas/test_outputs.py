"""What readers lose when the schema of an output changes."""

import pytest
from jsonschema import Draft202012Validator

from monitor.model.difference import Effect
from monitor.schemas import compare_output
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
    told,
    variant,
)

CARD, CASH = variant("card", "number", number=STRING), variant("cash", "change", change=INTEGER)


@pytest.mark.parametrize(
    ("old", "new", "path", "after"),
    [
        (STRING, {"anyOf": [STRING, NULL]}, "", "a string or null"),
        (INTEGER, NUMBER, "", "a number"),
        (STRING, {}, "", "any value"),
        (STRING | {"maxLength": 5}, STRING, "", "no maximum length"),
        (NUMBER | {"minimum": 0}, NUMBER | {"minimum": -1}, "", "at least -1"),
        ({"enum": ["a", "b"]}, {"enum": ["a", "b", None]}, "", "a string or null"),
        ({"const": "a"}, {"const": "b"}, "", 'may be "b"'),
        ({"const": "a"}, STRING, "", "a string"),
        (record("a", a=STRING), record(a=STRING), ".a", "optional"),
        (record("a", a=STRING), record(), ".a", "removed"),
        (array(record(price=INTEGER)), array(record(price=STRING)), "[].price", "a string"),
        (mapping(INTEGER), mapping(STRING), ".*", "a string"),
        (variant("a"), variant("b"), ".kind", 'may be "b"'),
        (
            {"oneOf": [CARD, CASH]},
            {"oneOf": [CARD, variant("cash", change=INTEGER)]},
            ".change",
            "optional",
        ),
        (
            {"anyOf": [closed(record(a=STRING)), closed(record(b=STRING))]},
            {"anyOf": [closed(record(a=INTEGER)), closed(record(b=STRING))]},
            ".a",
            "an integer",
        ),
        (
            record("a", a=STRING),
            {"anyOf": [record("a", a=STRING), record("b", b=STRING)]},
            ".a",
            "removed",
        ),
    ],
)
def test_a_wider_output_is_proved(old, new, path, after):
    old, new = record("x", x=old), record("x", x=new)
    [found] = doubts(compare_output(old, new))
    assert (found.effect, found.where, found.after) == (Effect.BREAKING, f"output x{path}", after)
    assert Draft202012Validator(new).is_valid(found.example.value)
    assert not Draft202012Validator(old).is_valid(found.example.value)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (NUMBER, INTEGER),
        ({"anyOf": [STRING, NULL]}, STRING),
        ({"enum": ["a", "b"]}, {"enum": ["a", "c", "d"]}),
        ({"enum": ["a", "b"]}, STRING),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}),
        ({"oneOf": [{"const": 1}, {"const": 2}]}, {"oneOf": [{"const": n} for n in (1, 2, 3)]}),
        (closed(record(a=STRING)), closed(record("b", a=STRING, b=STRING))),
        (record(a=STRING), record("a", a=STRING)),
        (CARD, {"oneOf": [CARD, CASH]}),
        ({"oneOf": [CARD, CASH]}, {"oneOf": [CARD, CASH, variant("gift")]}),
        ({"oneOf": [CARD, CASH]}, CARD),
        (
            {"oneOf": [CARD, CASH]},
            {
                "oneOf": [
                    CASH,
                    record("kind", "number", kind={"enum": ["card", "debit"]}, number=STRING),
                ]
            },
        ),
    ],
)
def test_an_output_may_grow_in_the_ways_that_readers_expect(old, new):
    assert doubts(compare_output(record(x=old), record(x=new))) == []


def test_a_new_enum_value_does_not_hide_a_loss_beside_it():
    old = record("state", "n", state={"enum": ["b", "c"]}, n=INTEGER)
    new = record("state", "n", state={"enum": ["a", "b", "c"]}, n=STRING)
    found = compare_output(old, new)
    assert told(found) == [("output n", "a string")]
    assert told(found, Effect.SAFE) == [("output state", 'one of "a", "b", "c"')]


@pytest.mark.parametrize(
    ("old", "new", "where", "after"),
    [
        (record(a=STRING, b=STRING), record(a=STRING), "output b", "removed"),
        (record(a=STRING), record(a=False), "output a", "no value"),
        (record(a={"anyOf": [STRING, NULL]}), record(a=NULL), "output a", "null"),
        (STRING, {"type": "money"}, "output", 'the unknown type "money"'),
        (mapping(record(a=STRING)), mapping(record()), "output *.a", "removed"),
        (STRING | {"format": "date"}, STRING, "output", "no format"),
        (INTEGER | {"format": "int32"}, INTEGER | {"format": "int64"}, "output", "format int64"),
    ],
)
def test_what_readers_may_rely_on_is_risky_to_change(old, new, where, after):
    [found] = doubts(compare_output(old, new))
    assert (found.effect, found.where, found.after) == (Effect.RISKY, where, after)
