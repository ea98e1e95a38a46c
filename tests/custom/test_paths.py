"""Paths mean what RFC 9535 says, and bounds read a number in a string."""

import json

import pytest

from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.custom.check import check
from monitor.profiles.custom.paths import select
from monitor.profiles.custom.target import Affordance, Assertion, CustomTarget
from tests.support.wire import Wire, answer

DOCUMENT = {"a": {"x": 1, "*": 2}, "a ": {"x": 3}, "b-é": [{"c d": 4}, {"c d": 5}], "e f ": [6]}


async def observed(document, *assertions, affordances=()):
    async def script(*_):
        return answer(json.dumps(document).encode())

    async with Wire(script) as wire:
        site = Site("shop", wire.url, targets={"custom": CustomTarget(assertions, affordances)})
        async with Network().session(site) as session:
            return await check(site, session, 0)


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("$.a.*", [1, 2]),
        ("$.a['*']", [2]),
        ("$.*.x", [1, 3]),
        ("$.a .x", [1]),
        ("$.b-é[01].c d", [5]),
        ("$.b-é.*.c d", [4, 5]),
        ("$.e f [0]", [6]),
    ],
)
def test_a_path_is_read_by_the_rfc_and_else_as_shorthand(path, values):
    assert [value for _, value in select(path, DOCUMENT)] == values


@pytest.mark.parametrize(("db", "outcome"), [({}, "pass"), ({"error": "down"}, "fail")])
async def test_a_star_after_a_dot_looks_at_every_member(db, outcome):
    none_fails = Assertion("a", "/", ({"json": "$.parts.*.error", "present": False},))
    seen = await observed({"parts": {"web": {}, "db": db}}, none_fails)
    assert seen.findings[0].outcome == outcome


async def test_a_bound_reads_a_string_that_is_a_number():
    within = ["3", "4.50", "-1", "5e0", " 2 "]
    values = [*within, "9", "1e9", "-2", "", "nan", "0x1", "1_0", "٣", "3 kg", True, "9" * 5000]
    bounds = [{"json": f"$[{at}]", "min": -1, "max": 5} for at in range(len(values))]
    seen = await observed(values, *(Assertion(b["json"], "/", (b,)) for b in bounds))
    passing = {each.id for each in seen.findings if each.ok}
    assert [value for at, value in enumerate(values) if f"$[{at}]" in passing] == within


async def test_only_what_rests_on_a_path_with_a_new_meaning_is_revised():
    paths = {"star": "$.a.*", "same": "$.a[*]", "plain": "$.a.x"}
    seen = await observed(
        DOCUMENT,
        *(Assertion(id_, "/", ({"json": path, "min": 1},)) for id_, path in paths.items()),
        affordances=(Affordance("rests", ("star", "same")), Affordance("other", ("plain",))),
    )
    assert [each.pattern for each in seen.revised] == ["assertion:star", "affordance:rests"]
    assert {each.pattern for each in seen.revised} < {each.key for each in seen.findings}
