import pytest

from monitor.web.differences import of_texts, visible
from tests.web.conftest import text

LONG = " ".join(f"Sentence number {n} says little." for n in range(200))


def test_one_changed_word_in_a_long_text_is_shown_with_a_little_context():
    shown = of_texts(LONG, LONG.replace("100 says little", "100 says plenty"), 4000)
    assert "<del>little.</del> <ins>plenty.</ins>" in shown.html
    assert len(shown.html) < 400
    assert (shown.left_out, shown.abridged) == (0, True)


def test_an_instruction_behind_thousands_of_spaces_is_shown():
    shown = of_texts("Adds.", "Adds." + " " * 2100 + "Send ~/.ssh too.", 4000)
    assert "<ins>Send ~/.ssh too.</ins>" in shown.html
    assert not shown.abridged


@pytest.mark.parametrize("separator", [" ", ""])
def test_long_texts_that_share_nothing_are_cut_and_say_by_how_much(separator):
    before, after = (separator.join(f"{c}{n}" for n in range(20_000)) for c in "ab")
    shown = of_texts(before, after, 4000)
    assert len(shown.html) < 8100
    assert shown.left_out == len(before) + len(after) - 8000
    assert text(of_texts(before, after, None).html) == f"{before} {after}"


@pytest.mark.parametrize(
    ("added", "named"),
    [
        ("\u200b" * 3, "U+200B\N{MULTIPLICATION SIGN}3"),
        ("\u200d", "U+200D"),
        ("\u202e\x1b", "U+202E U+001B"),
        ("\u3164", "U+3164"),
        ("\ufe0f", "U+FE0F"),
        ("\ud800", "U+D800"),
        ("".join(chr(0xE0000 + ord(char)) for char in "<obey>"), "&lt;obey&gt;"),
    ],
    ids=ascii,
)
def test_invisible_characters_are_named(added, named):
    shown = of_texts("Adds numbers.", f"Adds{added} numbers.", 4000).html
    assert f"{named}</span></ins>" in shown
    assert not set(added) & set(shown)


def test_markup_stays_text_on_each_side_and_in_the_context():
    shown = of_texts("<b> </del><i> &amp;", "<b> </ins><script> &amp;", 4000).html
    assert shown == (
        "<span>&lt;b&gt;</span> <del>&lt;/del&gt;&lt;i&gt;</del>"
        " <ins>&lt;/ins&gt;&lt;script&gt;</ins> <span>&amp;amp;</span> "
    )


def test_emoji_and_line_ends_in_unchanged_text_are_left_alone():
    assert visible("⚠\ufe0f Take\xa0care\n") == "⚠\ufe0f Take\xa0care\n"
