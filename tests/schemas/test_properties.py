"""The comparison against `jsonschema`, on generated schemas."""

from hypothesis import HealthCheck, given, settings
from jsonschema import Draft202012Validator

from monitor.schemas import compare_input, compare_output, fingerprint
from tests.schemas.generated import edited, is_declared, respelt, values_near
from tests.schemas.kit import doubts

quick = settings(max_examples=60, suppress_health_check=list(HealthCheck))


def fits(schema, value):
    return Draft202012Validator(schema).is_valid(value)


def refused(source, target):
    taken, wanted = Draft202012Validator(source), Draft202012Validator(target)
    return [
        value
        for value in values_near(source, target)
        if taken.is_valid(value) and not wanted.is_valid(value) and is_declared(source, value)
    ]


@quick
@given(edited())
def test_every_example_is_true(pair):
    old, new = pair
    for compare, source, target in ((compare_input, old, new), (compare_output, new, old)):
        for example in filter(None, (each.example for each in compare(old, new))):
            assert fits(source, example.value)
            assert not fits(target, example.value)


@quick
@given(respelt())
def test_a_schema_never_differs_from_a_respelling_of_itself(pair):
    for old, new in (pair, pair[::-1]):
        assert doubts(compare_input(old, new) + compare_output(old, new)) == []


@quick
@given(edited())
def test_an_input_that_is_called_safe_refuses_no_old_value(pair):
    old, new = pair
    assert doubts(compare_input(old, new)) or refused(old, new) == []


@quick
@given(edited(enums=False, closed=False))
def test_an_output_that_is_called_safe_allows_no_new_value(pair):
    """Without enums and closed objects, for which outputs have allowances."""
    old, new = pair
    assert doubts(compare_output(old, new)) or refused(new, old) == []


@quick
@given(edited())
def test_schemas_with_one_fingerprint_take_the_same_values(pair):
    old, new = pair
    if fingerprint(old) == fingerprint(new):
        assert [each for each in values_near(old) if fits(old, each) != fits(new, each)] == []
