"""What is told of the links of `llms.txt`."""

import pytest

from tests.content.kit import APP, PAGE, file, home, llms
from tests.support.sites import HTML, serve


def regressed(site, *paths):
    return ["drift " + " ".join(f"link:{site.served.origin}{path} regressed" for path in paths)]


def moved(path, to):
    return {"path": path, "status": 301, "headers": [["Location", to]]}


def test_new_links_that_are_dead_are_told_until_they_are_accepted(site):
    site.serves(llms("/a", "/old"), file("/a")).serves(llms("/old", "/x/a", "/x/b"))
    assert (site.told, site.incidents[0].severity) == (regressed(site, "/x/a", "/x/b"), "warning")
    site.accepts()
    assert len(site.serves(llms("/old", "/x/a", "/x/b")).told) == 1


def test_a_link_that_was_dead_on_day_one_is_watched_once_it_works(site):
    assert (site.serves(llms("/a")).state, site.told) == ("failing", [])
    assert site.serves(llms("/a"), file("/a")).serves(llms("/a")).told == regressed(site, "/a")


def test_a_new_link_that_is_mended_has_recovered(site):
    site.serves(llms()).serves(llms("/a")).serves(llms("/a"), file("/a"))
    assert site.told == [f"{regressed(site, '/a')[0]} -> recovered"]


def test_a_link_is_swapped_for_one_that_works(site):
    assert site.serves(llms("/a"), file("/a")).serves(llms("/b"), file("/b")).told == []


def test_every_link_is_tried_with_one_request(site):
    paths = [f"/{number}.md" for number in range(40)]
    pages = [file(path, pad_to=100) for path in paths]
    site.serves(llms(*paths), *pages)
    assert len(site.served.requests) == 4 + 40
    assert site.serves(llms(*paths), *pages[:-1]).told == regressed(site, "/39.md")


@pytest.mark.parametrize(
    ("now", "is_lost"),
    [
        (file("/a", ""), True),
        (file("/a", "\ufeff\r\n", "text/markdown", framing="chunked"), True),
        (file("/a", "", encoding="gzip"), True),
        (file("/a", "A"), False),
    ],
)
def test_a_text_that_turns_empty(site, now, is_lost):
    site.serves(llms("/a"), file("/a")).serves(llms("/a"), now)
    assert site.told == regressed(site, "/a") * is_lost


def test_all_links_leave_the_site_and_no_request_does(site):
    with serve([]) as other:
        site.serves(llms("/a"), moved("/a", f"{other.origin}/a"))
        assert site.state == "passing"
        site.serves(llms(f"{other.origin}/a"))
    assert (site.told, other.requests) == (["drift document:/llms.txt weakened"], [])


def test_a_redirect_on_the_origin_is_followed(site):
    site.serves(llms("/a"), moved("/a", "b"), file("/b")).serves(llms("/a"), moved("/a", "/a"))
    assert site.told == []
    assert site.serves(llms("/a"), moved("/a", "b")).told == regressed(site, "/a")


OWN = "<!doctype html><title>Prices</title>"


@pytest.mark.parametrize(
    ("path", "before", "now", "change"),
    [
        ("/a.md", file("/a.md"), APP, "regressed"),
        ("/a.md", file("/a.md"), moved("/a.md", "/"), "regressed"),
        ("/a.md", file("/a.md"), file("/a.md", "<h1>Not found</h1>", HTML), "weakened"),
        ("/a", file("/a", "{}", "application/json"), file("/a", OWN, HTML), "weakened"),
        ("/a", file("/a", OWN, HTML), APP, "weakened"),
        ("/a", file("/a", OWN, HTML), moved("/a", "/"), "weakened"),
        ("/a", APP, APP, ""),
        ("/a", APP, file("/a", OWN, HTML), ""),
        ("/a", file("/a", OWN, HTML), file("/a", OWN.ljust(len(PAGE)), HTML), ""),
        ("/a", file("/a", OWN, HTML), moved("/a", "https://docs.example/a"), ""),
        ("/a.md", file("/a.md"), file("/a.md", "# Markdown under another type", HTML), ""),
        ("/a.md", file("/a.md", OWN, HTML), file("/a.md", OWN, HTML), ""),
    ],
)
def test_a_link_that_turns_into_a_fallback_page(site, path, before, now, change):
    start = llms(path), file("/", PAGE, HTML)
    assert site.serves(*start, before).state == "passing"
    told = [f"drift link:{site.served.origin}{path} {change}"] * bool(change)
    assert site.serves(*start, now).told == told
    if change:
        assert site.serves(*start, before).told == [f"{told[0]} -> recovered"]


def test_a_new_link_to_markdown_that_gets_the_home_page_is_dead(site):
    assert site.serves(llms(), APP).serves(llms("/a.md"), APP).told == regressed(site, "/a.md")


def test_an_apps_pages_lose_nothing_when_its_home_page_is_back(site):
    down = file("/", status=503)
    assert site.serves(llms("/a"), APP).serves(llms("/a"), down, APP).told == []
    assert site.serves(llms("/a"), APP).told == []


def test_a_dead_link_is_mended_by_a_redirect_off_the_site(site):
    site.serves(llms("/a"), file("/a")).serves(llms("/a"))
    site.serves(llms("/a"), moved("/a", "https://docs.example/a"))
    assert site.told == [f"{regressed(site, '/a')[0]} -> recovered"]


def test_a_page_of_its_own_costs_one_request(site):
    site.serves(llms("/a"), home(), file("/a", OWN, HTML))
    assert len(site.served.requests) == 4 + 1
