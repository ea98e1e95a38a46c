import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.net import Exchange
from monitor.net.urls import parse_url
from monitor.profiles.probe.checks import MalformedError, check_problem, read_check
from monitor.profiles.probe.plan import read_assertion
from monitor.profiles.probe.result import result_of
from tests.support.sites import assertion

DOCUMENT = {
    "name": "Harbour",
    "wave": "🌊",
    "one": 1,
    "nothing": None,
    "grid": [[1, 2], [True]],
    "map": {"0": "zero", "a b": {}},
    "long": list(range(50)),
    "at": "built 2026-12-25T09:30:00.123Z",
}
HEADERS = {"x-tag": "Alpha", "x-empty": ""}


def judged(*checks, body=None, status=200):
    read = read_assertion(assertion("doc", expect=list(checks)), parse_url("https://shop.example"))
    body = json.dumps(DOCUMENT).encode() if body is None else body
    return result_of(read, Exchange(read.url, status, HEADERS, body), lambda _: False, 0)


@pytest.mark.parametrize(
    "check",
    [
        {"status": 200.0},
        {"header": "X-Empty", "present": True, "equals": ""},
        {"header": "x-tag", "contains": "ALP"},
        {"json": "$.grid[0][1]", "equals": 2.0},
        {"json": "$.map.a b", "type": "object", "nonEmpty": False},
        {"json": "$.map.0", "equals": "zero"},
        {"json": "$.map", "minLength": 2},
        {"json": "$.nothing", "present": True, "equals": None},
        {"json": "$.nothing.deeper", "present": False},
        {"body": "contains", "value": "Harbour"},
    ],
)
def test_a_true_check_passes_and_quotes_nothing(check):
    result = judged(check)
    assert (result.word, result.observed, check_problem(check)) == ("pass", "status 200", None)


@pytest.mark.parametrize(
    ("check", "expected", "observed"),
    [
        ({"status": [204, 201]}, "status 201 or 204", "status 200"),
        ({"header": "X-Tag", "equals": "a"}, 'header x-tag equals "a"', 'header x-tag is "Alpha"'),
        (
            {"header": "x-tag", "present": False},
            "header x-tag is absent",
            "header x-tag is present",
        ),
        ({"json": "$.grid[1]", "equals": [1]}, "$.grid[1] equals [1]", "$.grid[1] is [true]"),
        (
            {"json": "$.long", "equals": []},
            "$.long equals []",
            "$.long is another array, of 50 items",
        ),
        ({"json": "$.name[0]", "present": True}, "$.name[0] is present", "$.name[0] is absent"),
        (
            {"json": "$.wave", "minLength": 2},
            "$.wave has a length of at least 2",
            "$.wave has a length of 1",
        ),
        ({"json": "$.one", "nonEmpty": False}, "$.one is empty", '$.one is of type "number"'),
        ({"json": "$.at", "equals": "ok"}, '$.at equals "ok"', '$.at is "built …"'),
        ({"body": "contains", "value": "\x1b"}, 'body contains "\\u001b"', 'body lacks "\\u001b"'),
    ],
)
def test_a_false_check_says_what_was_expected_and_what_came(check, expected, observed):
    result = judged(check)
    assert (result.word, result.expected, result.observed) == ("fail", expected, observed)


def test_a_wrong_status_is_told_without_its_consequences():
    result = judged({"status": 200}, {"json": "$.a", "present": True}, body=b"<html>", status=404)
    assert (result.word, result.expected, result.observed) == ("error", "status 200", "status 404")


def test_a_page_in_place_of_json_names_the_usual_cause():
    result = judged({"json": "$.a", "present": False}, body=b"<!doctype html>")
    assert (result.word, result.verdict) == ("error", "fail")
    assert "single-page app" in result.fix


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("status", "must be an object"),
        ({}, "empty check"),
        ({"latency": 5}, 'unknown check "latency"'),
        ({"status": 200, "header": "a"}, "status and header"),
        ({"json": "$.a", "contains": "x"}, 'unknown key "contains"'),
        ({"json": "$.a"}, "needs equals, minLength"),
        ({"header": "a b", "present": True}, "header's name"),
        ({"header": "a", "present": 1}, "true or false"),
        ({"json": "$", "minLength": True}, "a number"),
        ({"body": "matches", "value": "x"}, 'must be "contains"'),
        *(
            ({"json": path, "present": False}, "must be a path")
            for path in ("a", "$..a", "$.a[*]", "$.a[-1]", "$['a']", "$.a.", "$[\u0661]", "$\n", 1)
        ),
    ],
)
def test_a_malformed_check_is_explained(check, words):
    assert words in check_problem(check)
    with pytest.raises(MalformedError):
        read_check(check)


@pytest.mark.parametrize(
    "check",
    [
        {"status": "200"},
        {"status": []},
        {"status": True},
        {"json": "$.one", "type": "integer"},
        {"header": "x-tag", "equals": 1},
    ],
)
def test_a_check_that_cannot_hold_fails_in_a_manifest_and_is_refused_in_a_config(check):
    assert judged(check).word == "fail"
    assert check_problem(check)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 999)
    | st.floats(allow_nan=False)
    | st.text("$.[]0a\udc80\n", max_size=6)
    | st.sampled_from(["contains", "x-tag", "$.grid[0]", "$.name", "string"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=3,
)
TESTS = ["equals", "type", "present", "nonEmpty", "minLength", "contains", "value"]


@given(
    st.sampled_from([{"json": "$.name"}, {"header": "x-tag"}, {"body": "contains"}, {}]),
    st.dictionaries(st.sampled_from([*TESTS, "status", "json"]), VALUES, max_size=2),
)
def test_any_check_is_judged_or_explained(start, rest):
    check = start | rest
    with contextlib.suppress(MalformedError):
        read_check(check)
        result = judged(check)
        assert result.word in ("pass", "fail")
        assert (result.observed + result.expected).isprintable()
        return
    assert check_problem(check).isprintable()
