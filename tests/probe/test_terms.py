from itertools import combinations

import pytest

from monitor.drift.terms import compare, differences, substance
from monitor.model.change import ChangeType
from monitor.net.urls import parse_url
from monitor.profiles import PROFILES
from monitor.profiles.probe.plan import read_affordance, read_assertion
from tests.support.sites import affordance, assertion

SHOP = parse_url("https://shop.example")
OK = {"status": 200}


def terms(*checks, path="/cart", **request):
    read = read_assertion(assertion("cart", path, list(checks), **request), SHOP)
    assert not read.problem
    return read.terms


def weakened(before, after):
    found = compare(before, after, PROFILES["probe"].kind("assertion"), {})
    return [each.subject for each in found if each.type is ChangeType.WEAKENED]


def at(path, **tests):
    return {"json": path, **tests}


def header(**tests):
    return {"header": "content-type", **tests}


def body(text):
    return {"body": "contains", "value": text}


# In each ladder, every step promises more than those before it.
LADDERS = [
    [[{"status": [200, 201, 204]}], [{"status": [200, 204]}], [OK]],
    [[header(present=True)], [header(contains="json")], [header(equals="application/json")]],
    [[OK], [OK, body("a")], [OK, body("a"), body("b")]],
    [[header(contains="a")], [header(contains="a"), header(contains="b")]],
    [
        [at("$.a", present=True)],
        [at("$.a", type="string")],
        [at("$.a", type="string", nonEmpty=True)],
        [at("$.a", type="string", minLength=3)],
        [at("$.a", equals="abc")],
    ],
    [[at("$.a", present=True)], [at("$.a", nonEmpty=False)], [at("$.a", equals=[])]],
    [
        [at("$", type="object")],
        [at("$.a", type="array")],
        [at("$.a", type="array", nonEmpty=True)],
        [at("$.a[0].id", present=True)],
    ],
    [[OK], [OK, at("$.debug", present=False)]],
]


@pytest.mark.parametrize(
    ("weak", "strong"), [p for steps in LADDERS for p in combinations(steps, 2)]
)
def test_only_the_way_down_is_weakening(weak, strong):
    assert not weakened(terms(*weak), terms(*strong))
    assert weakened(terms(*strong), terms(*weak))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (terms(OK), terms({"status": 204})),
        (terms(OK), terms(OK, path="/basket")),
        (terms(OK), terms(OK, method="HEAD")),
        (terms(OK, headers={"A": "1"}), terms(OK)),
        (terms(OK, method="PUT", body="x" * 900), terms(OK, method="PUT", body="x" * 900 + "y")),
        (terms(at("$.a", equals="long")), terms(at("$.a", equals=0))),
        (terms(at("$.a", equals=1)), terms(at("$.a", equals=True))),
        (terms(at("$.a", type="string")), terms(at("$.a", type="null"))),
        (terms(body("a")), terms(body("A"))),
    ],
)
def test_a_replaced_value_is_an_edit(before, after):
    assert substance(before, after)
    assert not weakened(before, after)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (terms(OK, body("a"), body("b")), terms(body("b"), body("a"), OK, OK)),
        (terms({"status": [200, 204]}, {"status": [200, 201]}), terms({"status": [200.0]})),
        (
            terms(at("$.a", type="array", minLength=2), at("$.b", equals={"x": 1, "y": 2})),
            terms(
                at("$.b", equals={"y": 2.0, "x": 1}),
                at("$.a", minLength=2.0),
                at("$.a", type="array"),
            ),
        ),
        (terms(header(contains="JSON")), terms({"header": "Content-Type", "contains": "json"})),
        (
            terms(OK, headers={"A": "1", "b": "2"}),
            terms(
                OK,
                path="https://SHOP.example:443/cart#x",
                method="get",
                headers={"B": 2, "a": " 1"},
            ),
        ),
    ],
)
def test_respelling_changes_no_term(one, other):
    assert one == other


def test_a_dropped_check_is_told_once_and_not_by_what_it_implied():
    lost = weakened(terms(OK, at("$.a.b", equals="x")), terms(OK))
    assert lost == ["$.a.b equals"]


def offer(*requires, **more):
    return read_affordance(affordance("checkout", *requires) | more).terms


def test_an_affordance_is_weakened_by_dropping_a_requirement_or_its_via():
    via = {"method": "GET", "path": "/cart"}
    whole = offer("a", "b", via=via)
    assert whole == offer("b", "a", "a", via={"path": "/cart", "method": "get"})
    assert weakened(whole, offer("a", via=via))
    assert weakened(whole, offer("a", "c", via=via))
    assert weakened(whole, offer("a", "b"))
    moved = offer("a", "b", "c", via={"path": "/basket"})
    assert substance(whole, moved)
    assert not weakened(whole, moved)


def test_a_description_is_only_a_note():
    before, after = offer("a"), offer("a", describe=None)
    assert differences(before, after)
    assert not substance(before, after)
