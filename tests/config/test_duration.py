import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.duration import parse_duration
from monitor.errors import OperatorError


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (90, 90),
        (0.5, 0.5),
        ("90", 90),
        ("90s", 90),
        ("500ms", 0.5),
        ("1h30m", 5400),
        ("1H30M", 5400),
        ("1.5h", 5400),
        (" 1 hour and 30\u00a0minutes ", 5400),
        ("2 Days", 172_800),
        ("1w", 604_800),
    ],
)
def test_durations_read_as_people_write_them(value, seconds):
    assert parse_duration(value) == seconds


@pytest.mark.parametrize(
    "value",
    [
        *("", "h", "1x", "1h30", "1,5h", "1:30", "-5s", "1e3", "\u0663s", "9" * 5000),
        *(0, "0s", -1, True, math.nan, math.inf, 10**400, [1], None),
    ],
    ids=lambda value: repr(value)[:12],
)
def test_anything_else_is_refused(value):
    with pytest.raises(OperatorError, match="duration"):
        parse_duration(value)


@pytest.mark.parametrize("value", ["6M", "6 months", "1mo"])
def test_months_are_never_taken_for_minutes(value):
    with pytest.raises(OperatorError, match="months in days"):
        parse_duration(value)


@given(st.integers(0, 999), st.integers(0, 99), st.integers(1, 99), st.sampled_from(["", " "]))
def test_parts_add_up(days, hours, seconds, gap):
    text = gap.join([f"{days}{gap}d", f"{hours}{gap}h", f"{seconds}{gap}s"])
    assert parse_duration(text) == days * 86_400 + hours * 3600 + seconds


@given(st.text() | st.text("0123456789. smhdw,") | st.floats() | st.integers())
def test_any_value_is_a_usable_duration_or_an_operator_error(value):
    try:
        seconds = parse_duration(value)
    except OperatorError:
        return
    assert 0 < seconds < 2**32
