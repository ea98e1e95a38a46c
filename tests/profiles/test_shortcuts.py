"""The cheap ways give the same answers as the dear ones."""

import json

import pytest

from monitor.checking.recheck import recheck
from monitor.model.report import Report, Varying
from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.shared.cache import Cache
from monitor.text.jsontext import parse
from tests.support import sites


@pytest.mark.parametrize("depth", [127, 128, 3_071, 3_072, 3_073])
def test_top_level_keeps_the_members_beside_a_deep_one(depth):
    deep = '{"a": ' * depth + '"[{"' + "}" * depth
    document = parse(f'{{"before": "[", "deep": {deep}, "after": "x"}}', top_level=True)
    assert (document["before"], document["after"]) == ("[", "x")
    assert isinstance(document["deep"], dict)


def test_only_an_input_without_faults_is_remembered():
    accepted = Cache(megabytes=1)
    assert accepted.faults(lambda: ["first"], "a", b"1") == ["first"]
    assert accepted.faults(list, "a", b"1") == []
    assert accepted.faults(lambda: ["not asked"], "a", b"1") == []
    assert accepted.faults(lambda: ["other facts"], "b", b"1") == ["other facts"]
    assert accepted.faults(lambda: ["other body"], "a", b"2") == ["other body"]


def test_a_cache_keeps_to_its_size():
    cache = Cache(megabytes=1, size_of=lambda size: size)
    for key in range(10):
        cache.put(key, 300_000)
    cache.put("too large", 2**21)
    assert (cache.get(9), cache.get("too large")) == (300_000, None)
    assert sum(cache.get(key) is not None for key in range(10)) == 3


@pytest.mark.parametrize("status", [200, 404, 406])
async def test_a_body_that_is_valid_at_one_origin_is_judged_again_at_another(status):
    routes = sites.surface_routes()
    original = next(each for each in routes if each.get("status", 200) == status)
    async with sites.Site(routes) as first, sites.Site(routes) as second:
        copied = json.loads(json.dumps(original).replace("{origin}", first.origin))
        second.routes = [copied if each is original else each for each in routes]
        seen = [
            await recheck(Network(), Site("shop", each.origin), "surface")
            for each in (first, second)
        ]
    assert [each.verdict for each in seen] == ["pass", "fail"]


@pytest.mark.parametrize("text", ["NaN", "caf\xe9\n\u2028", "\ud800"])
def test_a_report_reads_back_whatever_text_it_holds(text):
    shared = Varying(7)
    report = Report.of({"a": shared, "b": text, "c": [Varying(text), shared, 10**20, 1e999]})
    assert report.document() == {"a": 7, "b": text, "c": [text, 7, 10**20, None]}
    assert report.values == (7, text)
