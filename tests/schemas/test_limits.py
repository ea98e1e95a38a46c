"""Any schema gets a verdict, within the budget."""

import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.difference import Effect
from monitor.schemas import Budget, compare_input, compare_output, fingerprint
from monitor.schemas.compare.comparison import MAX_DIFFERENCES, TOO_COMPLEX
from monitor.schemas.load.drafts import MEANINGFUL
from tests.schemas.kit import INTEGER, STRING, array, doubts, record, ref, texts, told, variant


def tangle(leaf, required=False):
    """Seven definitions that each refer to all seven."""
    links = {f"to{n}": ref(f"D{n}") for n in range(7)}
    names = list(links) if required else []
    definitions = {f"D{n}": record(*names, **links, **{f"own{n}": STRING}) for n in range(7)}
    definitions["D6"]["properties"]["own6"] = leaf
    return record(start=ref("D0")) | {"$defs": definitions}


def test_definitions_that_all_refer_to_each_other_take_little_work():
    budget = Budget()
    found = compare_input(tangle(STRING), tangle(INTEGER), budget)
    assert told(found) == [("argument start.to6.own6", "an integer")]
    assert budget.spent < 2_000


def test_a_schema_that_no_finite_value_fits_proves_nothing():
    found = compare_input(tangle(STRING, required=True), tangle(INTEGER, required=True))
    assert {each.effect for each in found} == {Effect.RISKY}


def test_an_example_that_would_double_at_each_level_is_not_built():
    def doubling(leaf):
        levels = {
            f"L{n}": record("a", "b", a=ref(f"L{n + 1}"), b=ref(f"L{n + 1}")) for n in range(20)
        }
        return record("big", big=ref("L0"), x=leaf) | {"$defs": levels | {"L20": STRING}}

    assert told(compare_input(doubling(STRING), doubling(INTEGER)), Effect.RISKY) != []


def test_a_spent_budget_leaves_the_rest_risky_and_nothing_safe():
    old = record(**{f"p{n}": STRING for n in range(50)})
    new = record(extra=STRING, **{f"p{n}": INTEGER for n in range(50)})
    found = compare_input(old, new, Budget(steps=400))
    [(where, after)] = told(found, Effect.RISKY)
    assert (where, TOO_COMPLEX in after) == ("arguments", True)
    assert 0 < len(told(found)) < 50
    assert told(found, Effect.SAFE) == []


def test_the_differences_of_one_schema_are_bounded():
    old = record(**{f"p{n}": STRING for n in range(1_000)})
    assert len(told(compare_input(old, record()))) == MAX_DIFFERENCES


def test_many_independent_choices_do_not_hide_a_plain_break():
    choices = [{"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(30)]
    old, new = (record(x=each) | {"allOf": choices} for each in (STRING, INTEGER))
    assert told(compare_input(old, new)) == [("argument x", "an integer")]


def test_many_conditions_do_not_hide_a_plain_break():
    rules = [{"if": record(f"a{n}"), "then": {"required": [f"b{n}"]}} for n in range(30)]
    old, new = (record(x=each) | {"allOf": rules} for each in (STRING, INTEGER))
    assert told(compare_input(old, new)) == [("argument x", "an integer")]


def test_a_large_tagged_union_is_compared_in_full():
    def union(last):
        return {
            "oneOf": [variant(f"v{n}", x=STRING if n < 149 else last, y=last) for n in range(150)]
        }

    found = doubts(compare_input(union(STRING), union(INTEGER)))
    assert [(each.where, each.effect) for each in found] == [
        ("argument x", Effect.BREAKING),
        ("argument y", Effect.BREAKING),
    ]


@pytest.mark.parametrize(
    "pattern", ["^(a|aa)+(b|a{2,})*c$", "((a{999}){999}){999}", "(", "\\p{Nope}"]
)
def test_a_pattern_that_never_ends_or_cannot_be_read_proves_nothing(pattern):
    old = record(x={"const": "a" * 200})
    [found] = doubts(compare_input(old, record(x={"pattern": pattern})))
    assert found.effect is Effect.RISKY


@pytest.mark.parametrize("target", ["http://127.0.0.1:9/x.json", "other.json#/A", "#/$defs/Gone"])
def test_a_reference_that_cannot_be_followed_is_never_fetched(target, monkeypatch):
    dialled = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: dialled.append(address))
    unknown = {"$ref": target}
    for old, new in ((record(a=STRING), unknown), (unknown, record(a=STRING))):
        for compare in (compare_input, compare_output):
            assert compare(record(x=old), record(x=new)) == []
    beside = compare_input(record(x=unknown, y=STRING), record(x=unknown, y=INTEGER))
    assert told(beside) == [("argument y", "an integer")]
    extended = ({"allOf": [unknown, each]} for each in (record(y=STRING), record()))
    assert told(compare_input(*extended)) == [("argument y", "removed")]
    assert dialled == []


@pytest.mark.parametrize("unknown", [{"$ref": "other.json"}, STRING | {"minLength": 10**6}])
def test_a_new_demand_is_a_loss_even_where_no_example_can_be_built(unknown):
    found = compare_input(record("x", x=unknown), record("x", "y", x=unknown, y=STRING))
    assert told(found) == [("argument y", "required")]


def test_variants_may_include_the_schema_that_lists_them():
    def pets(lives):
        cat = {"allOf": [ref("Pet"), variant("cat", lives=lives)]}
        dog = {"allOf": [ref("Pet"), variant("dog")]}
        pet = record("kind", kind=STRING) | {"oneOf": [ref("Cat"), ref("Dog")]}
        return record(pet=ref("Pet")) | {"$defs": {"Pet": pet, "Cat": cat, "Dog": dog}}

    assert told(compare_input(pets(STRING), pets(INTEGER))) == [
        ("argument pet.lives", "an integer")
    ]


def test_a_very_long_chain_of_references_needs_no_recursion():
    def chain(leaf):
        links = {f"D{n}": array(ref(f"D{n + 1}")) for n in range(3_000)}
        return record(x=ref("D0")) | {"$defs": links | {"D3000": leaf}}

    assert fingerprint(chain(STRING)) != fingerprint(chain(INTEGER))
    assert list(texts(chain({"description": "deep"})).values()) == ["deep"]
    assert doubts(compare_input(chain(STRING), chain(INTEGER))) != []


KEYS = st.sampled_from([*sorted(MEANINGFUL), "a", "$defs", "title", "default", "$schema"])
WORDS = st.sampled_from(["#", "#/properties/a", "#/$defs/a", "a", "object", "array", "string", "["])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from([0.5, 1e308, 10**400]) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=15,
)


@given(st.dictionaries(KEYS, JUNK, max_size=5), st.dictionaries(KEYS, JUNK, max_size=2))
def test_a_malformed_schema_gets_a_verdict(old, edit):
    new = old | edit
    found = compare_input(old, new) + compare_output(old, new)
    assert not found or fingerprint(old) != fingerprint(new)
    assert all(isinstance(text, str) for text in texts(new).values())


def test_a_difference_that_is_left_out_still_changes_what_is_told():
    """Or to accept all that is told would accept any further break."""

    def names(count):
        return record(**{f"p{n:03}": {"type": "string"} for n in range(count, 200)})

    assert told(compare_input(names(0), names(150))) != told(compare_input(names(0), names(151)))
