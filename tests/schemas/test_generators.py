"""What generators write, by public reports: read as it is meant, and with no change hidden."""

import pytest

from tests.schemas.kit import INTEGER, NULL, NUMBER, STRING, array, record
from tests.schemas.test_annotations import compare

USER = record("name", name=STRING)
UNTYPED = {"properties": {"name": STRING}, "required": ["name"]}
NULLABLE = {"nullable": True}
INT32 = {"format": "int32"}
QUOTED = {"type": ["integer", "string"], "pattern": r"^-?(?:0|[1-9]\d*)$"}
TSOA = {"type": "object", "properties": {}}


def effects(old, new, direction):
    return {each[0] for each in compare(record(x=old), record(x=new), direction)}


@pytest.mark.parametrize("direction", ["input", "output"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (USER, UNTYPED),
        (USER | NULLABLE, UNTYPED | NULLABLE),
        (array(STRING), {"items": STRING}),
        (INTEGER | INT32, NUMBER | INT32),
        (INTEGER | {"format": "uint16"}, INTEGER | INT32 | {"minimum": 0, "maximum": 65535}),
        (INTEGER | {"format": "uint"}, INTEGER | {"minimum": 0}),
        (STRING, STRING | {"default": "##default"}),
        (INTEGER, INTEGER | {"default": ""}),
        (STRING, STRING | {"allowEmptyValue": False}),
        (USER | NULLABLE, {"allOf": [USER, NULLABLE | {"description": "The owner."}]}),
        ({}, {"allOf": [NULLABLE]}),
        (STRING, {"allOf": [STRING, TSOA]}),
        (NULLABLE, {"oneOf": [{}, NULL]}),
    ],
)
def test_a_respelling_is_not_told(old, new, direction):
    assert effects(old, new, direction) == effects(new, old, direction) == set()


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        (UNTYPED | NULLABLE, USER, "breaking"),
        (UNTYPED, STRING, "breaking"),
        ({}, USER, "breaking"),
        (NUMBER, INTEGER, "breaking"),
        (INTEGER | {"format": "uint8"}, INTEGER | {"maximum": 254}, "breaking"),
        (INTEGER | INT32, INTEGER | {"format": "uint32"}, "risky"),
        (INTEGER | {"format": "int64"}, INTEGER | INT32, "risky"),
        (QUOTED, INTEGER, "breaking"),
        (STRING, STRING | {"default": ""}, "risky"),
        ({"allOf": [STRING, TSOA]}, {"allOf": [INTEGER, TSOA]}, "breaking"),
        (INTEGER | {"enum": ["a", "b"]}, INTEGER | {"enum": ["a"]}, "breaking"),
        (array(STRING, enum=["a", "b"]), array(STRING, enum=["a"]), "breaking"),
        (INTEGER | {"enum": ["0", "1"]}, INTEGER | {"enum": [0, 1]}, "risky"),
        (STRING | {"enum": ["a"]}, INTEGER | {"enum": ["a"]}, "risky"),
    ],
)
def test_a_change_of_such_an_input_is_told(old, new, effect):
    assert effects(old, new, "input") == {effect}


def test_an_output_may_allow_quoted_numbers_but_not_turn_into_them():
    assert effects(INTEGER, QUOTED, "output") == set()
    assert effects(INTEGER, QUOTED | STRING, "output") == {"breaking"}
