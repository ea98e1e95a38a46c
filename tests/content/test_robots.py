"""Reading robots.txt as RFC 9309 says."""

import pytest

from monitor.profiles.content.robots import Robots


def is_barred(text, agent="GPTBot", path="/"):
    return Robots(text.replace("|", "\n"), [agent]).barred([path]) == (1,)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", False),
        ("Disallow: /", False),
        ("User-agent: *|Disallow: /", True),
        ("User-agent: *|Disallow:", False),
        ("USER-AGENT : gptbot # AI|  disallow :/ # all of it", True),
        ("User-agent: GPTBot\rDisallow: /\r", True),
        ("User-agent: GPTBot/1.1|Disallow: /", True),
        ("User-agent: GPT|Disallow: /", False),
        ("User-agent: GPTBot-Image|Disallow: /", False),
        ("User-agent: *bot|Disallow: /", False),
        ("User-agent: *|Disallow: /|User-agent: GPTBot|Disallow:", False),
        ("User-agent: *|Disallow: /|User-agent: GPTBot", False),
        ("User-agent: GPTBot||User-agent: other|Disallow: /", True),
        ("User-agent: GPTBot|Disallow:|User-agent: other|Disallow: /", False),
        ("User-agent: GPTBot|Crawl-delay: 5|Sitemap: /s|User-agent: other|Disallow: /", True),
        (
            "User-agent: GPTBot|Disallow: /a|User-agent: x|Allow: /|User-agent: gptbot|Disallow: /",
            True,
        ),
        ("User-agent: GPTBot|Disallow: /|User-agent: GPTBot|Allow: /", False),
        ("User-agent: *|# a note\u2028Disallow: /", False),
        ("User-agent: *|Disallow: /a\u2028Disallow: /", False),
    ],
)
def test_groups(text, expected):
    assert is_barred(text) is expected


def test_a_name_does_not_stand_for_a_longer_one():
    text = "User-agent: Applebot\nDisallow: /"
    assert Robots(text, ["Applebot", "Applebot-Extended", "*"]).barred(["/"]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("rules", "path", "expected"),
    [
        ("Disallow: /docs", "/docs/a", True),
        ("Disallow: /Docs", "/docs/", False),
        ("Disallow: /|Allow: /docs/", "/docs/a", False),
        ("Allow: /docs/|Disallow: /docs/a", "/docs/a", True),
        ("Disallow: /|Allow: /$", "/", False),
        ("Disallow: /|Allow: /$", "/a", True),
        ("Disallow: /*.pdf$", "/a/b.pdf", True),
        ("Disallow: /*.pdf$", "/a/b.pdf?x", False),
        ("Disallow: /*?q=", "/search?q=tea", True),
        ("Disallow: *", "/", True),
        ("Disallow: /caf%C3%A9", "/café", True),
        ("Disallow: /café", "/caf%c3%a9", True),
        ("Disallow: /%62", "/b", True),
        ("Disallow: /a%2Fb", "/a/b", False),
        ("Disallow: /", "/robots.txt", False),
        ("Disallow: //", "//docs", True),
        ("Disallow: /a", "//docs/a", False),
    ],
)
def test_rules(rules, path, expected):
    assert is_barred(f"User-agent: *|{rules}", path=path) is expected


def test_a_pattern_that_would_backtrack_without_end():
    assert not is_barred("User-agent: *|Disallow: /" + "*a" * 500 + "b$", path="/" + "a" * 1900)


def test_one_group_with_thousands_of_agents_and_rules():
    agents = "".join(f"User-agent: a{number}|" for number in range(12_000))
    rules = "".join(f"Disallow: /{number}$|" for number in range(12_000))
    assert is_barred(f"{agents}User-agent: GPTBot|{rules}", path="/11999")
