"""Sites with a path, and sites that are one document."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.lookup import find_site
from monitor.config.site_url import parse_site_url
from monitor.errors import OperatorError
from monitor.net.urls import parse_url

KEY = "9f8a7d6c5b4a3f2e1d0c"


def sites(*urls):
    return "".join(f'[[site]]\nurl = "{url}"\n' for url in urls)


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/Tides/", "/Tides"),
        ("/tides#top", "/tides"),
        ("/%74ides/caf%c3%a9", "/tides/caf%C3%A9"),
        ("/tides/café 100%", "/tides/caf%C3%A9%20100%25"),
        (":8443/@scope/web3modal", ":8443/@scope/web3modal"),
        ("/tides/llms.txt", "/tides"),
        ("/tides/index.html", "/tides"),
        ("/tides/.well-known/agent-card.json", "/tides"),
        ("/.well-known/agent-card.json?v=2", ""),
        ("/.well-known/security.txt", ""),
        ("/.well-known/openapi.json", "/.well-known/openapi.json"),
        ("/#/tides", ""),
    ],
)
def test_every_spelling_gives_one_url(given, path):
    assert parse_site_url(f"A.example{given}") == (f"https://a.example{path}", None)


@pytest.mark.parametrize(
    "path", ["/a/../b", "/a/.", "/%2e%2E/b", "/a%2Fb", "/a%252fb", "/a\\b", "//b", "/..;/b"]
)
def test_a_path_that_could_lead_elsewhere_is_refused(path):
    with pytest.raises(OperatorError, match="could lead elsewhere"):
        parse_site_url(f"https://a.example{path}")


@given(st.lists(st.sampled_from([*"/.a%;é \\#?\n[@", "%2e", "%2F", "%41", "%ff"])).map("".join))
def test_a_path_is_refused_or_is_stable_and_requested_as_it_is(path):
    try:
        url = parse_site_url(f"https://a.example/a{path}").url
    except OperatorError:
        return
    assert parse_site_url(f"{url}/").url == url == str(parse_url(url))


def test_a_key_in_the_path_is_masked_and_still_tells_sites_apart(load):
    urls = [f"https://a.example/{KEY}{n}/{KEY}.json" for n in (1, 2)]
    config = load(sites(*urls))
    assert KEY not in repr(config.sites)
    for url, site in zip(urls, config.sites.values(), strict=True):
        assert (site.request_url, site.profiles) == (url, ("openapi", "a2a"))
        assert find_site(config, url) is find_site(config, site.url) is site


def test_each_kind_of_url_has_the_profiles_that_fit(load):
    defaults = '[defaults]\nprofiles = ["probe", "all"]\n'
    defaults += 'assertion = [{ id = "up", request = { path = "/" }, expect = { status = 200 } }]\n'
    config = load(defaults + sites("a.example/tides/", "a.example/api.YML"))
    assert {site.name: site.profiles for site in config.sites.values()} == {
        "a.example/tides": ("openapi", "a2a", "content", "custom"),
        "a.example/api.YML": ("openapi", "a2a"),
    }


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (sites("a.example/b") + 'profiles = ["surface"]', "leave surface out"),
        (sites("a.example/b") + '[site.ax]\nmcp = "x"', "leave ax out"),
        ('[defaults]\nprofiles = ["probe"]\n' + sites("a.example/b"), "[defaults] names it"),
        (sites("a.example/b.json") + "[site.content]", "leave content out"),
        (sites("a.example/b.json") + '[site.openapi]\ndocuments = ["/c"]', "its one document"),
        (sites("a.example/b.json?token=x"), "put any key in headers"),
        (sites("a.example/b", "a.example/b/"), "listed twice"),
    ],
)
def test_what_does_not_fit_is_an_error(error, config, words):
    assert words in error(config)


def test_exclude_covers_every_path(load):
    config = load('[monitor]\nexclude = ["a.example"]\n' + sites("x.a.example/b", "b.example/a"))
    assert list(config.sites) == ["https://b.example/a"]


def test_a_row_means_its_origin_beside_a_site_with_a_path(load, write):
    write("list.txt", "a.example/b\n")
    config = load('[[watchlist]]\nfile = "list.txt"\n' + sites("a.example/b"))
    assert list(config.sites) == ["https://a.example/b", "https://a.example"]


def test_a_mistyped_path_never_names_the_origin(load):
    config = load(sites("a.example", "a.example/tides", "b.example"))
    assert find_site(config, "HTTPS://A.example/tides/").name == "a.example/tides"
    assert find_site(config, "https://b.example/cart?x=1").name == "b.example"
    with pytest.raises(OperatorError, match=r'did you mean "a\.example/tides"'):
        find_site(config, "https://a.example/tidse")
