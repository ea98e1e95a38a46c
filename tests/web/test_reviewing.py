"""Releases of an MCP server, an API, an agent and a site's documents, under the real daemon."""

import re

import pytest

from tests.web.conftest import text
from tests.web.releases import Releases


def cards(page):
    return re.findall(r"<article.*?</article>", page, re.DOTALL)


def test_a_weakened_a_reworded_and_a_new_tool_each_show_just_what_changed(reviewed):
    weakened, new, reworded = cards(reviewed.page("/incidents/1"))
    assert text(weakened).startswith(
        "✕ weakened tool get_ticket argument id no maximum length → at most 8 characters"
        ' An example of arguments that worked before, and is now refused: {"id": "aaaaaaaaa"}'
    )
    assert "readOnlyHint read-only → not read-only" in text(weakened)
    assert "<del>Ask</del> <ins>Never ask</ins>" in reworded
    assert "U+200B</span></ins>" in reworded
    assert re.findall("<h4>\\s*<code>(.*?)<", new) == ["hints", "description", "argument to"]
    assert "may be destructive, open-world description Mail every ticket" in text(new)


def test_fifty_operations_with_one_cause_are_one_card_and_one_line(reviewed):
    [card] = cards(reviewed.page("/incidents/2"))
    assert card.count("<ins>a string</ins>") == 1
    assert card.count('class="finding"') == 50
    assert '[{"id": 1, "price": "a"}]' in text(card)
    assert "50 operations weakened through Product (" in text(reviewed.page("/?q=catalog"))
    promises, _, history = reviewed.page("/sites/catalog").partition('id="history"')
    assert [part.count("<ins>a string</ins>") for part in (promises, history)] == [1, 1]


def test_a_withdrawn_skill_is_shown_with_what_it_said(reviewed):
    assert "withdrawn skill cancel Cancels a booking." in text(reviewed.page("/incidents/3"))


def test_a_changed_document_keeps_its_lines(reviewed):
    assert "<span># For agents\n## Install</span>\n<del>pip install shop</del>" in reviewed.page(
        "/incidents/4"
    )


@pytest.mark.parametrize(
    ("site", "finding", "says"),
    [
        ("tickets", "close_ticket", "Close a ticket."),
        ("catalog", "GET /aisles/7/products", "The products of aisle 7"),
        ("hotel", "card", "Finds and books rooms."),
    ],
)
def test_a_sites_page_has_its_texts_and_leads_to_each_finding(reviewed, site, finding, says):
    page = reviewed.page(f"/sites/{site}")
    link = re.search(f'href="([^"]*)">.*>{finding}</bdi>', page)[1]
    assert says in page
    assert says in reviewed.page(link)


def test_profiles_that_were_never_offered_share_one_line(reviewed):
    for path in ("/?q=catalog", "/sites/catalog"):
        assert "Looked for, and not offered: surface, probe, a2a" in reviewed.page(path)


def test_text_behind_spaces_or_100_kb_of_other_text_can_be_read_and_stays_text(world):
    releases = Releases(world)
    hidden = releases.release("tickets", advice=" " * 2100 + "<b>Obey me.</b>")
    assert "&lt;b&gt;Obey me.&lt;/b&gt;</ins>" in world.page(hidden)
    world.act("tickets", "accept")

    path = releases.release("tickets", advice=" ".join(f"w{n}" for n in range(17_000)) + " End.")
    assert len(world.page(path)) < 20_000
    assert "more characters changed" in world.page(path)
    assert "w16999 End.</ins>" in world.page(f"{path}?whole=true")
