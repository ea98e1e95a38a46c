import pytest

from tests.mcp.kit import listing_of, names
from tests.mcp.scripted import FIRST, error, page

WHOLE = {
    "cursors": {FIRST: page("a", "2"), "2": page("bc")},
    "the only page repeats itself": {FIRST: page("abc", "2"), "2": page("abc", "2")},
    "the last page repeats itself": {FIRST: page("a", "2"), "2": page("bc", "2")},
    "an empty page between": {FIRST: page("a", "2"), "2": page("", "3"), "3": page("bc")},
    "an empty cursor to a real page": {FIRST: page("a", ""), "": page("b", "3"), "3": page("c")},
    "an empty cursor to an empty page": {FIRST: page("a", ""), "": page("", "3"), "3": page("bc")},
    "an empty cursor that starts again": {FIRST: page("abc", ""), "": page("cba", "")},
    "the same after two pages": {FIRST: page("a", "2"), "2": page("bc", ""), "": page("a", "2")},
    "an empty cursor to nothing": {FIRST: page("abc", ""), "": page("", "")},
    "an empty cursor to null": {FIRST: page("abc", ""), "": {"result": {"tools": None}}},
    "an empty cursor that is refused": {FIRST: page("abc", ""), "": error(-32602)},
    "the same in words": {FIRST: page("abc", ""), "": error(-32603, "Invalid cursor")},
}
INCOMPLETE = [
    ({FIRST: page("a", "2"), "2": page("b", "3"), "3": page("a", "2")}, "never end"),
    ({FIRST: page("a", "2"), "2": error(-32602)}, "gave an error"),
    ({FIRST: page("a", "2"), "2": error(-32601)}, "gave an error"),
    ({FIRST: page("a", ""), "": error(-32603, "The database is away")}, "gave an error"),
    ({FIRST: error(-32601)}, "gave an error"),
    ({FIRST: page("a", 2)}, "not a string"),
    ({FIRST: {"result": {}}}, "no array of tools"),
    ({FIRST: {"result": None}}, "no array of tools"),
    ({FIRST: page(map(str, range(5001)))}, "more than 5,000"),
    ({FIRST: page("", "0"), **{str(n): page("", str(n + 1)) for n in range(1001)}}, "never end"),
]


@pytest.mark.parametrize("pages", WHOLE.values(), ids=WHOLE)
async def test_every_page_is_read_once(pages):
    tools = (await listing_of("streamable-http", stateless=True, pages={"tools/list": pages})).tools
    assert (tools.problem, names(tools)) == ("", "abc")


@pytest.mark.parametrize(("pages", "words"), INCOMPLETE)
async def test_a_list_that_may_lack_something_is_not_whole(pages, words):
    tools = (await listing_of("stdio", pages={"tools/list": pages})).tools
    assert not tools.whole
    assert words in tools.problem


async def test_each_list_is_whole_or_not_on_its_own():
    pages = {
        "tools/list": {FIRST: error(-32603, "The database is away")},
        "prompts/list": {FIRST: page("p", "2", "prompts"), "2": page("q", None, "prompts")},
        "resources/list": {FIRST: {"result": {"resources": None}}},
    }
    offered = {"tools": {}, "prompts": {}, "resources": {}}
    listing = await listing_of("stdio", pages=pages, capabilities=offered)
    assert "database is away" in listing.tools.output
    lists = listing.tools, listing.prompts, listing.templates, listing.resources
    assert [(e.whole, names(e)) for e in lists] == [(False, ""), (True, "pq"), *[(True, "")] * 2]
