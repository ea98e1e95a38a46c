"""`Content-Signal` and `noindex`."""

import pytest

from monitor.profiles.content import signals
from monitor.profiles.content.pages import Page
from monitor.profiles.content.target import DEFAULT_AGENTS
from tests.content.kit import (
    CHALLENGE,
    MARKDOWN,
    home,
    robots,
    with_header,
)

NOINDEX = '<meta name="robots" content="noindex">'


def saying(text):
    return robots(text.replace("|", "\n"))


def tagged(value):
    return with_header(home(), "X-Robots-Tag", value)


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        (saying("User-agent: *|Content-Signal: search=yes, ai-input=no|Allow: /"), "ai-input"),
        (saying("content-signal:AI-Train = No # why"), "ai-train"),
        (saying("User-agent: GPTBot|Content-Signal: search=no"), "search"),
        (saying("User-agent: *|Content-Signal: / search=no|Content-Signal: search=yes"), "search"),
        (with_header(MARKDOWN, "Content-Signal", "ai-train=no, search=yes"), "ai-train"),
        (home(NOINDEX), "index"),
        (home("<![x]><META CONTENT='follow, NoIndex' NAME=Robots>"), "index"),
        (home("<meta name=gptbot content=none>"), "index"),
        (home(f"<style>{'a{}' * 50_000}</style>{NOINDEX}", pad_to=2**21), "index"),
        (home(text=NOINDEX.encode("utf-16").decode(errors="surrogateescape")), "index"),
        (tagged("noindex"), "index"),
        (tagged("max-snippet: 20, unavailable_after: 25 Jun 2030 15:00:00 PST, none"), "index"),
        (tagged("otherbot: nofollow, GPTBot: noindex"), "index"),
    ],
)
def test_a_new_no_is_withdrawn_and_the_reverse_expanded(site, answer, name):
    first = [answer] if "when" in answer else []
    site.serves(MARKDOWN, home()).serves(*first, MARKDOWN, answer, home())
    assert (site.told, site.incidents[0].severity) == (
        [f"drift signal:{name} withdrawn"],
        "critical",
    )
    assert len(site.incidents[0].changes[0].details) == 1
    site.accepts()
    assert site.serves(MARKDOWN, home()).told[1:] == [f"drift signal:{name} expanded"]


@pytest.mark.parametrize(
    "answer",
    [
        saying("User-agent: *|Content-Signal: search=yes, ai-train=yes, other=no"),
        saying("# Content-Signal: ai-train=no"),
        saying("User-agent: OtherBot|Content-Signal: ai-train=no|User-agent: *|Allow: /"),
        home(f"<!-- {NOINDEX} --><script>'{NOINDEX}'</script>"),
        home('<meta name="robots" content="index, max-image-preview:none">'),
        home('<meta name="description" content="noindex, explained">'),
        tagged("otherbot: noindex, nofollow"),
        with_header(MARKDOWN, "X-Robots-Tag", "noindex"),
    ],
)
def test_what_is_no_signal(site, answer):
    assert site.serves(home()).serves(answer, home()).told == []


def test_a_no_on_day_one_passes_and_hides_no_wider_one(site):
    site.serves(saying("User-agent: GPTBot|Content-Signal: ai-train=no"), home(NOINDEX))
    assert (site.told, site.state) == ([], "passing")
    site.serves(saying("User-agent: *|Content-Signal: ai-train=no"), home(NOINDEX))
    assert site.told == ["drift signal:ai-train withdrawn"]


def test_a_no_for_one_folder_is_a_warning(site):
    site.serves().serves(saying("User-agent: *|Content-Signal: /blog/ ai-input=no"))
    assert site.told == ["drift signal:ai-input weakened"]


@pytest.mark.parametrize("answer", [{"status": 503}, {"status": 403}, CHALLENGE])
def test_a_home_page_that_cannot_be_read_takes_back_no_no(site, answer):
    refusing = with_header(home(NOINDEX), "Content-Signal", "search=no")
    site.serves(robots(), refusing).serves(robots(), answer).serves(robots(), refusing)
    assert site.told == ["stale -> recovered"] * (answer == {"status": 403})


def test_noindex_for_googlebot_bars_the_agent_that_it_reads_for():
    page = b'<meta name="Googlebot" content="noindex">'
    assert signals.noindex_in_page(page, None, DEFAULT_AGENTS) == {"Google-Extended"}
    assert signals.noindex_in_header("googlebot: none", DEFAULT_AGENTS) == {"Google-Extended"}
    assert not signals.noindex_in_header("googlebot-news: noindex", DEFAULT_AGENTS)
    assert not signals.noindex_in_header("googlebot: noindex", ("*", "GPTBot"))


def test_noindex_is_told_after_a_time_with_no_home_page(site):
    site.serves(home()).serves().serves(home(NOINDEX))
    assert site.told == [
        "drift document:html withdrawn -> recovered",
        "drift signal:index withdrawn",
    ]


@pytest.mark.parametrize("piece", ["<a ", "<!--", "<![", "</", "<a b='", "<meta ", "&#1", "1", "<"])
def test_a_page_of_unfinished_markup(piece):
    page = Page(f"{NOINDEX}&#{piece * (2**18 // len(piece))};")
    assert page.metas[0] == ("robots", "noindex")
