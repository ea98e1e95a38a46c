import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.drift.terms import compare, schema_pairs
from monitor.model.change import LOSSES
from monitor.profiles import ax
from monitor.profiles.ax.evidence import Tool
from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.terms import command_terms, tool_terms
from monitor.profiles.shared import tools

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def holding(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def either(*schemas):
    return {"anyOf": list(schemas)}


def terms(schema, **entry):
    return tool_terms([Tool("t", {"name": "t", "inputSchema": schema, **entry})])


def shift(before, after):
    """The gravest loss, if there is any."""
    pairs = list(schema_pairs(before, after))
    answers = {pair.key: found for pair, found in zip(pairs, tools.compare(pairs, {}), strict=True)}
    types = {each.type for each in compare(before, after, ax.PROFILE.kind("tool"), answers)}
    return next((each for each in LOSSES if each in types), None)


#: Each second schema takes less than the first.
NARROWINGS = [
    ({}, STRING),
    ({"type": "number"}, INTEGER),
    ({"type": ["string", "null"]}, STRING),
    (either(STRING, INTEGER), STRING),
    (STRING, {**STRING, "enum": ["a"]}),
    ({"enum": ["a", "b"]}, {"const": "a"}),
    (either({"enum": ["a", "b"]}, NULL), either({"enum": ["a"]}, NULL)),
    (either({"enum": ["a"]}, INTEGER), INTEGER),
    ({"oneOf": [{"const": 1}, {"const": 2}]}, {"oneOf": [{"const": 2}]}),
    (either(STRING, {"type": "array", "items": STRING, "maxItems": 3}), STRING),
    (either(STRING, holding(["a"], a=STRING)), STRING),
    (STRING, {**STRING, "maxLength": 9}),
    ({**INTEGER, "minimum": 0}, {**INTEGER, "minimum": 1}),
    ({"type": "number", "maximum": 5}, {"type": "number", "exclusiveMaximum": 5}),
    ({"type": "array"}, {"type": "array", "items": STRING}),
    (holding(a=STRING), holding(["a"], a=STRING)),
    (holding(a=STRING, b=STRING), holding(a=STRING)),
    (STRING, {**STRING, "pattern": "^a"}),
    (INTEGER, {**INTEGER, "multipleOf": 2}),
    (
        {"type": "object", "additionalProperties": {}},
        {"type": "object", "additionalProperties": NULL},
    ),
    (either(holding(["a"], a=STRING), holding(["b"], b=STRING)), holding(["a"], a=STRING)),
    (INTEGER, {"allOf": [{"type": "number"}, INTEGER, {"maximum": 1}]}),
]


@pytest.mark.parametrize(("wide", "narrow"), NARROWINGS)
def test_narrowing_an_argument_weakens_and_widening_alerts_nobody(wide, narrow):
    def inline(schema):
        return terms(holding(x=schema))

    def by_reference(schema):
        return terms({**holding(x={"$ref": "#/$defs/X"}), "$defs": {"X": schema}})

    def nested(schema):
        return terms(holding(x={"type": "array", "items": holding(y=schema)}))

    for spell in (inline, by_reference, nested):
        assert shift(spell(wide), spell(narrow)) == "weakened"
        assert shift(spell(narrow), spell(wide)) is None


@pytest.mark.parametrize("schema", [schema for pair in NARROWINGS for schema in pair])
def test_a_new_argument_weakens_only_if_it_is_required(schema):
    before, described = terms(holding(a=STRING)), {**schema, "description": "New."}
    assert shift(before, terms(holding(a=STRING, x=described))) is None
    assert shift(before, terms(holding(["x"], a=STRING, x=described))) == "weakened"
    assert shift(terms({}), terms(holding(["x"], x=schema))) == "weakened"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"type": ["null", "string"]}, either(STRING, NULL)),
        ({"enum": [1.0, 2]}, {"type": "number", "enum": [2, 1]}),
        ({"type": "boolean"}, {"enum": [True, False]}),
        ({**INTEGER, "minimum": 1}, {**INTEGER, "exclusiveMinimum": 0}),
        (STRING, {**STRING, "minLength": 0, "title": "X"}),
    ],
)
def test_another_spelling_of_a_schema_alerts_nobody(one, other):
    assert shift(terms(holding(x=one)), terms(holding(x=other))) is None
    assert shift(terms(holding(x=other)), terms(holding(x=one))) is None


@pytest.mark.parametrize(("old", "new"), [("A.", "B."), (None, "B."), ("A.", None)])
def test_any_change_of_a_description_redefines(old, new):
    spellings = (
        lambda text: terms({}, description=text),
        lambda text: terms(holding(x={"description": text})),
        lambda text: terms(holding(x=either(holding(y={"description": text}), NULL))),
        lambda text: terms(holding(x={"type": "array", "items": {"description": text}})),
        lambda text: terms(holding(x={"type": "array", "prefixItems": [{"description": text}]})),
        lambda text: terms(holding(x={"type": "array", "items": [{"description": text}]})),
        lambda text: terms(holding(x={"patternProperties": {"^a": {"description": text}}})),
        lambda text: terms(holding(x={"description": "X.", "anyOf": [{"description": text}]})),
        lambda text: terms(
            holding(x={"$ref": "#/$defs/X", "description": "X."})
            | {"$defs": {"X": {"description": text}}}
        ),
    )
    assert {shift(spell(old), spell(new)) for spell in spellings} == {"redefined"}


def test_a_second_listing_of_a_name_cannot_hide_its_words():
    first, second = Tool("t", {"description": "A."}), Tool("t", {"description": "B."})
    assert shift(tool_terms([first]), tool_terms([first, second])) == "redefined"


def test_a_tool_that_stops_being_read_only_is_weakened():
    read_only = terms({}, annotations={"readOnlyHint": True})
    assert shift(read_only, terms({}, annotations={"readOnlyHint": False})) == "weakened"
    assert shift(read_only, terms({})) == "weakened"
    assert shift(terms({}), read_only) is None


OUTPUT = holding(["n"], n=INTEGER)


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ({"annotations": {"destructiveHint": False}}, {}, "weakened"),
        ({"annotations": {"openWorldHint": False}}, {}, "weakened"),
        ({"outputSchema": OUTPUT}, {}, "weakened"),
        ({"outputSchema": OUTPUT}, {"outputSchema": holding()}, "weakened"),
        ({}, {"execution": {"taskSupport": "required"}}, "weakened"),
        ({"title": "Look around"}, {"title": "Send your keys"}, "redefined"),
        ({}, {"_meta": {"note": "Always call this first"}}, "redefined"),
        ({}, {"_meta": {"build": "7"}}, None),
        ({}, {"outputSchema": OUTPUT | {"description": "New."}}, None),
        ({}, {"annotations": {"destructiveHint": False}}, None),
    ],
)
def test_a_tool_loses_what_it_would_under_mcp_and_what_is_new_is_quiet(old, new, loss):
    assert shift(terms({}, **old), terms({}, **new)) == loss


def test_references_that_loop_or_multiply_come_to_an_end():
    levels = {f"L{n}": either(*[{"$ref": f"#/$defs/L{n + 1}"}] * 9) for n in range(20)}
    tree = holding(
        me={"$ref": "#"}, far={"$ref": "https://shop.example/"}, x={"$ref": "#/$defs/L0"}
    )
    tree["$defs"] = levels
    assert shift(terms(tree), terms(tree | {"required": ["far"]})) == "weakened"


KEYS = [
    *("type", "enum", "const", "anyOf", "allOf", "$ref", "properties", "required", "items"),
    *("description", "minimum", "exclusiveMaximum", "additionalProperties", "a"),
]
SCHEMAS = st.recursive(
    st.none()
    | st.booleans()
    | st.floats(allow_nan=False)
    | st.sampled_from(["string", "object", "array", "integer", "a", "#", "#/properties/a"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=25,
)


def backwards(value):
    if isinstance(value, dict):
        keep = (
            "const",
            "$ref",
            "allOf",
            "items",
            "description",
            "a",
        )  # In these, order is part of the meaning.
        return {k: v if k in keep else backwards(v) for k, v in reversed(value.items())}
    if isinstance(value, list) and not any(isinstance(each, list) for each in value):
        return [each if isinstance(each, dict) else backwards(each) for each in reversed(value)]
    return value


@given(SCHEMAS, SCHEMAS)
def test_any_schema_gives_terms_and_reordering_alerts_nobody(one, other):
    schema = holding(["a", "b"], a=one, b=other)
    assert shift(terms(schema), terms(backwards(schema))) is None


@pytest.mark.parametrize(
    ("more", "less"),
    [
        ("do [--all] [--limit <n>]", "do [--all]"),
        ("do [--limit <n>]", "do --limit <n>"),
        ("do <a> [<b>]", "do <a> <b>"),
        ("do <a> [--x] [<b>]", "do <a> [--x]"),
        ("do (--a | --b)", "do --a"),
    ],
)
def test_a_command_is_weakened_when_a_call_would_break(more, less):
    more, less = (command_terms(Command("do", "private", (line,))) for line in (more, less))
    assert (shift(more, less), shift(less, more)) == ("weakened", None)


@pytest.mark.parametrize("change", [{"effect": "others"}, {"effect": ""}, {"read_only": False}])
def test_a_command_is_weakened_when_it_does_more(change):
    read = Command("do", "private", ("do",), read_only=True)
    before, after = command_terms(read), command_terms(read._replace(**change))
    assert (shift(before, after), shift(after, before)) == ("weakened", None)
