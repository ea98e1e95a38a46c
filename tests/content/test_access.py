"""On which paths access is watched, and requests under an agent's name."""

import pytest

from monitor.render.summary import title
from tests.content.kit import (
    BARS_GPTBOT,
    CHALLENGE,
    asking,
    file,
    home,
    llms,
    robots,
)

WITHDRAWN = ["drift access:GPTBot withdrawn"]


def rules(text):
    return robots("User-agent: *\n" + text.replace("|", "\n"))


def docs(*paths):
    return llms(*paths), *map(file, paths)


def firewall(agent, **answer):
    def respond(request):
        return answer if agent in request.headers["user-agent"] else home()

    return {"path": "/", "respond": respond}


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("Allow: /$|Disallow: /", ["other pages"]),
        ("Disallow: /", ["/", "other pages"]),
        ("Disallow: /docs/", ["/docs/b.md"]),
        ("Disallow: /*.md$", ["/a.md", "/docs/b.md"]),
        ("Disallow: /admin|Disallow: /*?|Disallow: /search", []),
    ],
)
def test_the_default_paths(site, text, lost):
    pages = docs("/a.md", "/docs/b.md")
    site.serves(rules("Allow: /"), *pages).serves(rules(text), *pages)
    details = [each for incident in site.incidents for each in incident.changes[0].details]
    assert [each.subject for each in details] == [f"{path} in robots.txt" for path in lost]
    assert site.told == WITHDRAWN * bool(lost)


def test_a_newer_agent_is_barred(site):
    site.configure(targets={})
    site.serves().serves(robots("User-agent: MistralAI-User\nDisallow: /"))
    assert site.told == ["drift access:MistralAI-User withdrawn"]


def test_a_path_that_comes_or_goes_is_no_change(site):
    for paths in (["/a"], ["/a", "/staff/b"], ["/staff/b"], ["/c"]):
        site.serves(rules("Disallow: /staff"), *docs(*paths))
    assert (site.told, any(site.history)) == ([], False)
    assert site.serves(rules("Disallow: /c"), *docs("/c")).told == WITHDRAWN


def test_a_barred_link_stays_lost_while_llms_txt_cannot_be_read(site):
    site.serves(*docs("/a")).serves(rules("Disallow: /a"), *docs("/a"))
    site.serves(rules("Disallow: /a"), file("/llms.txt", status=503))
    assert site.serves(rules("Disallow: /a"), *docs("/a")).told == WITHDRAWN


def test_rules_in_a_pages_script_are_none(site):
    site.serves().serves(robots(f"<html><script>`\n{BARS_GPTBOT}`</script>"))
    assert site.told == []


def test_no_agents_name_is_used_unasked(site):
    site.serves(home()).serves(firewall("GPTBot", status=403))
    assert site.told == []
    assert "GPTBot" not in repr(site.served.requests)


@pytest.mark.parametrize(
    "answer", [{"status": 403}, {"status": 402}, CHALLENGE, {"fault": "hang-up"}]
)
def test_a_firewall_bars_what_robots_txt_allows(site, answer):
    site.configure(**asking(agents=("GPTBot", "CCBot"), try_agents=True))
    site.serves(home()).serves(firewall("GPTBot", **answer))
    assert title(site.incidents[0]).endswith("(GET / under its name: was allowed, now barred)")
    assert "GPTBot/1.0" in site.incidents[0].changes[0].reproduce
    assert site.serves(firewall("GPTBot", status=429)).told == WITHDRAWN
    assert site.serves(home()).told == [f"{WITHDRAWN[0]} -> recovered"]


def test_a_site_that_refuses_us_too_has_barred_no_agent(site):
    def tires(request):
        return home() if len(site.served.requests) <= 4 else {"status": 403}

    site.configure(**asking(try_agents=True))
    site.serves(home()).serves(home(status=403)).serves({"path": "/", "respond": tires})
    assert site.told == []


def test_turning_it_on_alerts_nobody_and_obeys_robots_txt(site):
    routes = robots("User-agent: CCBot\nDisallow: /"), firewall("GPTBot", status=403)
    agents = ("GPTBot", "CCBot", "Google-Extended", "*")
    for is_on in (False, True):
        site.configure(**asking(agents=agents, try_agents=is_on))
        assert site.serves(*routes).told == []
    named = [each for each in site.served.requests if "compatible" in each.headers["user-agent"]]
    assert ["GPTBot" in each.headers["user-agent"] for each in named] == [True]
