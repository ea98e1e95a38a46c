import contextlib
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.text.jsontext import NotJsonError, brief, canonical, equal, parse, text_of

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, 1.5]) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        (b'{"a": 1, "a": 2}', {"a": 2}),
        (b'"\\ud800"', "\ud800"),
        (b"9007199254740993", 9007199254740992),
        pytest.param(b"9" * 1_000_000, math.inf, id="a million digits"),
    ],
)
def test_json_is_read_as_javascript_reads_it(source, value):
    assert parse(source) == value


@pytest.mark.parametrize(
    "source",
    [
        b"",
        b"NaN",
        b"[-Infinity]",
        b'"\xff"',
        "{}".encode("utf-16"),
        b"\xef\xbb\xbf" * 2 + b"{}",
        "\u0661",
    ],
)
def test_what_only_python_would_take_is_refused(source):
    with pytest.raises(NotJsonError):
        parse(source)


def test_a_body_is_text_whatever_its_bytes():
    assert text_of(b"\xef\xbb\xbfa\xff") == "a\ufffd"


@pytest.mark.parametrize("depth", [200, 900, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"]":', "}")])
def test_any_nesting_can_be_compared_printed_and_stored(depth, opening, closing):
    one, same, other = (
        parse(opening * depth + core + closing * depth) for core in ("1", "1.0", "2")
    )
    assert equal(one, same)
    assert not equal(one, other)
    assert json.loads(json.dumps(one, indent=1)) == one
    assert brief(one).startswith(opening)


@pytest.mark.parametrize("core", ["1,", "NaN", '"', "[", "]", "{]", "[}"])
def test_a_mistake_deep_down_is_still_found(core):
    with pytest.raises(NotJsonError):
        parse("[" * 5_000 + core + "]" * 5_000)


@given(VALUES, VALUES)
def test_canonical_text_is_the_same_exactly_for_equal_values(left, right):
    assert equal(left, parse(json.dumps(left)))
    assert (canonical(left) == canonical(right)) == equal(left, right)


@pytest.mark.parametrize(("left", "right"), [([1], [True]), ({"a": 0}, {"a": False}), ([], {})])
def test_types_that_python_confuses_differ(left, right):
    assert not equal(left, right)


@given(st.binary() | st.text('[]{}",:\\1e-u \ud800'))
def test_any_input_is_a_printable_value_or_a_clear_error(source):
    with contextlib.suppress(NotJsonError):
        assert brief(parse(source)).isprintable()
