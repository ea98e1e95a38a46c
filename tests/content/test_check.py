"""What is told, and what is not, as a site's documents change."""

import pytest

from monitor.net import Exchange
from monitor.profiles.content import documents
from monitor.render.report import Part, report
from monitor.render.summary import title
from tests.content.kit import (
    APP,
    BARS_GPTBOT,
    CHALLENGE,
    MARKDOWN,
    PAGE,
    asking,
    file,
    home,
    llms,
    robots,
)
from tests.support.sites import HTML, route


@pytest.mark.parametrize(
    "routes",
    [
        [],
        [APP],
        [{"status": 410}],
        [route(None, json={"a": 1})],
        [file(None, "OK")],
        [file("/llms.txt", '{"error": "no such page"}')],
    ],
)
def test_a_site_with_none_of_it_allows_all_in_four_requests(site, routes):
    site.serves(*routes)
    assert not {"document:/llms.txt", "document:markdown"} & site.findings.keys()
    assert site.findings["access:GPTBot"].observed.startswith("allowed on /")
    assert (site.state, len(site.served.requests)) == ("passing", 4)


def test_an_agent_that_is_barred_on_day_one_passes_and_letting_it_in_is_a_warning(site):
    assert (site.serves(robots(BARS_GPTBOT)).state, site.told) == ("passing", [])
    assert site.serves().told == ["drift access:GPTBot expanded"]
    assert site.incidents[0].severity == "warning"


def test_one_rule_that_bars_many_agents_is_shown_once(site):
    site.configure(**asking(agents=("A", "B", "C", "D")))
    site.serves(llms("/a"), file("/a")).serves(robots("User-agent: *\nDisallow: /"))
    [incident] = site.incidents
    agents, document = report([Part("content", incident.changes)], None).blocks
    assert (agents.title, document.title) == ("4 accesses", "document /llms.txt")
    assert [fact.text for fact in agents.facts] == [
        "A, B, C, D",
        "/ in robots.txt: was allowed, now barred",
        "other pages in robots.txt: was allowed, now barred",
    ]


def test_barring_an_agent_from_one_path(site):
    site.configure(**asking(agents=("GPTBot", "ClaudeBot"), paths=("/", "/docs/")))
    site.serves().serves(robots("User-agent: GPTBot\nDisallow: /docs"))
    [incident] = site.incidents
    assert title(incident) == (
        "shop: access GPTBot withdrawn (/docs/ in robots.txt: was allowed, now barred)"
    )
    assert incident.changes[0].reproduce == f"curl -i {site.served.origin}/robots.txt"
    assert site.serves().told == ["drift access:GPTBot withdrawn -> recovered"]


@pytest.mark.parametrize(
    "routes",
    [
        [robots("\ufeff" + BARS_GPTBOT.replace("\n", "\r\n"))],
        [robots(BARS_GPTBOT.encode("utf-16").decode("utf-8", "surrogateescape"))],
        [robots("# caf\udce9\n" + BARS_GPTBOT, encoding="gzip")],
        [robots("<!-- cached -->\n" + BARS_GPTBOT, media_type=HTML)],
        [robots(f"<html><body><pre>{BARS_GPTBOT}</pre>", media_type=HTML)],
        [robots("<!DOCTYPE html><p><b>User-agent:</b> *<br>Disallow: /", media_type=HTML)],
        [robots("#" * 499 * 1024 + "\n" + BARS_GPTBOT, pad_to=2**20)],
        [
            *(
                {"path": path, "status": 301, "headers": [["Location", f"/{number}"]]}
                for number, path in enumerate(["/robots.txt", "/0", "/1", "/2", "/3"])
            ),
            file("/4", BARS_GPTBOT),
        ],
    ],
    ids=["bom", "utf-16", "latin-1", "called html", "in pre", "with br", "large", "five redirects"],
)
def test_a_file_as_servers_send_it(site, routes):
    assert site.serves(*routes).findings["access:GPTBot"].observed == "barred from /, other pages"


def test_a_rule_that_the_limit_cuts_in_two_is_not_read(site):
    start = "\nUser-agent: *\nDisallow: /"
    site.serves(robots("#" * (500 * 1024 - len(start)) + start + "private\n"))
    assert site.findings["access:GPTBot"].observed == "allowed on /, other pages"


@pytest.mark.parametrize(
    ("answer", "reading"),
    [
        *(({"status": status}, "unjudged") for status in (400, 401, 403, 429, 451)),
        ({"status": 403, "text": PAGE}, "unjudged"),
        ({"status": 302, "headers": [["Location", "/robots.txt"]]}, "unjudged"),
        ({"text": "# " * 50, "fault": "truncate"}, "unjudged"),
        ({"status": 503, "text": PAGE}, "down"),
        (CHALLENGE, "down"),
        ({"text": "<html><title>Just a moment...</title>"}, "down"),
    ],
)
def test_a_firewall_does_not_read_as_all_allowed(site, answer, reading):
    site.serves(robots(BARS_GPTBOT), llms()).serves(answer)
    assert site.latest.reading == reading
    is_refused = answer.get("status") in (401, 403)
    assert site.told == (["unavailable"] if reading == "down" else ["stale"] * is_refused)


def test_a_file_that_is_built_to_be_costly_is_unknown(site):
    agents = [f"bot{number}" for number in range(30)]
    own = "".join(f"User-agent: {agent}\nAllow: /{agent}\n" for agent in agents)
    shared = "".join(f"User-agent: {agent}\n" for agent in agents) + "Disallow: /\n" * 3000
    site.configure(**asking(agents=tuple(agents)))
    assert site.serves().serves(robots(own + shared)).told == []
    assert "too many rules" in site.watch.note


def test_documents_are_watched_where_only_robots_txt_is_refused(site):
    refusal = {"status": 403}
    site.serves(llms(), MARKDOWN, refusal).serves(llms(), file("/", PAGE, HTML), refusal)
    assert site.findings["access:GPTBot"].outcome == "unknown"
    assert site.told == ["drift document:markdown withdrawn"]


@pytest.mark.parametrize(
    ("routes", "came"),
    [
        ([], "404"),
        ([APP], "an HTML page"),
        ([file("/llms.txt", PAGE)], "an HTML page"),
        ([file("/llms.txt", "\n")], "an empty file"),
    ],
)
def test_llms_txt_goes_and_its_links_are_not_told(site, routes, came):
    site.serves(llms("/a"), file("/a")).serves(*routes)
    assert site.told == ["drift document:/llms.txt withdrawn"]
    [change] = site.incidents[0].changes
    assert change.after == f"GET /llms.txt answered {came}"
    assert change.reproduce == f"curl -i {site.served.origin}/llms.txt"


@pytest.mark.parametrize(
    "changed",
    [
        file("/llms.txt", "<!-- generated -->\n# Another shop"),
        file("/llms.txt", "# Shop", HTML),
        file("/llms.txt", "# Shop", pad_to=2**21),
    ],
)
def test_the_text_of_llms_txt_may_change(site, changed):
    assert site.serves(llms()).serves(changed).told == []
    assert "document:/llms.txt" in site.findings


def test_markdown_goes(site):
    site.serves(MARKDOWN, APP).serves(APP)
    assert site.told == ["drift document:markdown withdrawn"]
    line = f"curl -i -H 'Accept: text/markdown' -H 'Cache-Control: no-store' {site.served.origin}/"
    assert site.incidents[0].changes[0].reproduce == line


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 403},
        {"status": 429},
        {"status": 503, "text": PAGE},
        CHALLENGE,
        {"fault": "hang-up"},
    ],
)
def test_side_documents_that_cannot_be_read_withdraw_nothing(site, answer):
    site.configure(**asking(pin=("/AGENTS.md",)))
    assert site.serves(robots(), answer).state == "passing"
    site.serves(robots(), llms("/a"), file("/a"), MARKDOWN, file("/AGENTS.md", "Be kind."))
    stale = ["stale"] * (answer == {"status": 403})
    assert site.serves(robots(), answer).told == stale
    assert "GET /llms.txt" in site.watch.note
    # The link kept its baseline meanwhile.
    site.serves(robots(), llms("/a"), MARKDOWN, file("/AGENTS.md", "Be kind."))
    assert site.told[len(stale) :] == [f"drift link:{site.served.origin}/a regressed"]


@pytest.mark.parametrize("status", [404, 410, 500])
def test_a_broken_link_is_a_warning_that_ends_when_it_is_taken_out(site, status):
    site.serves(llms("/a"), file("/a")).serves(llms("/a"), file("/a", status=status))
    assert site.incidents[0].severity == "warning"
    assert title(site.incidents[0]).endswith(f"/a regressed (GET /a answered {status})")
    site.serves(llms("/b"), file("/b"))
    assert site.told == [f"drift link:{site.served.origin}/a regressed -> removed"]


def test_a_link_that_is_pushed_past_the_twentieth_of_a_watchlists_row_is_no_loss(site):
    site.configure(from_watchlist=True)
    others = [f"/{number}" for number in range(20)]
    site.serves(llms("/a"), file("/a")).serves(llms(*others, "/a"), *map(file, others))
    assert (site.told, site.state) == ([], "passing")
    assert "/a" not in [request.path for request in site.served.requests]
    assert site.latest.not_tested[-1].startswith("1 link of llms.txt past the limit")


def test_a_server_that_refuses_head_has_no_broken_links(site):
    site.serves(llms("/a"), {"method": "HEAD", "status": 501}, file("/a", pad_to=100_000))
    assert site.findings[f"link:{site.served.origin}/a"].ok


def test_a_rate_limit_ends_the_requests_and_no_incident(site):
    both = llms("/a", "/b")
    site.serves(both, file("/a"), file("/b")).serves(both, file("/a"))
    site.serves(both, {"path": "/a", "status": 429, "headers": [["Retry-After", "60"]]})
    assert "/b" not in [request.path for request in site.served.requests]
    assert (site.latest.retry_after, "Lower `links`" in site.watch.note) == (60, True)
    assert site.told == [f"drift link:{site.served.origin}/b regressed"]


def test_a_pin(site):
    site.configure(**asking(pin=("/AGENTS.md",)))
    site.serves(file("/AGENTS.md", "Ask first.\nBe kind."))
    assert site.serves(file("/AGENTS.md", "\ufeffAsk  first.\r\nBe kind.\r\n")).told == []
    site.serves(file("/AGENTS.md", "Pay first.\nBe kind."))
    assert site.told == ["drift document:/AGENTS.md redefined"]
    assert site.serves(APP).told[-1] == "drift document:/AGENTS.md withdrawn"


@pytest.mark.parametrize(("encoding", "revised"), [("utf-8-sig", 0), ("cp1252", 1)])
def test_only_a_pin_that_is_not_utf8_may_have_been_read_otherwise(encoding, revised):
    page = Exchange("https://shop.example/a.md", 200, body="Größe\r\nzählt\n".encode(encoding))
    assert len(documents.revised("/a.md", page)) == revised


def test_no_edit_of_the_table_alerts(site):
    routes = robots("User-agent: *\nDisallow: /docs"), llms(), file("/AGENTS.md", "Be kind.")
    wide = asking(
        agents=("GPTBot", "OtherBot"), paths=("/", "/docs/"), pin=("/AGENTS.md", "/llms.txt")
    )
    site.serves(*routes)
    for keys in (wide, asking(paths=("/docs/",)), wide, {"targets": {}}, asking(pin=("/none",))):
        site.configure(**keys)
        assert (site.serves(*routes).told, site.state) == ([], "passing")


def test_a_required_document_that_was_never_offered(site):
    site.configure(require=("document:/llms.txt",))
    assert site.serves().incidents[0].changes[0].after == "GET /llms.txt answered 404"


def test_browsers_get_markdown(site):
    site.serves(MARKDOWN, home('<meta name="robots" content="noindex">'))
    browser, agent = (each.headers for each in site.served.requests if each.path == "/")
    assert (browser["accept"][:9], agent["cache-control"]) == ("text/html", "no-store")
    site.serves(file("/", "# Shop", "text/markdown"))
    assert site.incidents[0].severity == "critical"
    site.serves(MARKDOWN, home('<meta name="robots" content="noindex">'))
    assert site.told == ["drift document:html withdrawn -> recovered"]


def test_a_site_that_only_ever_had_markdown_has_lost_nothing(site):
    assert (site.serves(file("/", "# Shop", "text/markdown")).told, site.state) == ([], "passing")


def test_markdown_is_not_asked_for_while_browsers_get_an_error(site):
    site.serves(MARKDOWN, home(status=502))
    assert [each.path for each in site.served.requests].count("/") == 1


@pytest.mark.parametrize(
    "rest",
    [{"status": 404}, {"status": 302, "path": "/tides/", "headers": [["Location", "/"]]}],
    ids=["404", "redirect"],
)
def test_a_path_that_has_nothing_does_not_pass(site, rest):
    site.configure(url=f"{site.served.origin}/tides")
    assert site.serves(robots(), home(), rest).state == "absent"
    assert "Correct the site's url" in site.watch.note
    site.serves(robots(), home(path="/tides/"), file("/tides/llms.txt", "# Tides"))
    site.serves(robots(), home(), rest)
    assert site.told == ["drift document:html regressed document:/llms.txt withdrawn"]
    site.serves(robots(BARS_GPTBOT), home(path="/tides/"), file("/tides/llms.txt", "# Tides"))
    assert site.told[0].endswith("recovered")
    assert site.told[1:] == ["drift access:GPTBot withdrawn"]


def test_a_path_that_refuses_everything_does_not_pass(site):
    site.configure(url=f"{site.served.origin}/tides")
    assert site.serves(robots(), {"status": 403}).latest.reading == "unjudged"
