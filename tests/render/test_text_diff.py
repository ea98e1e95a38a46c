import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.render.text_diff import marked, sides, word_diff
from monitor.text.strings import collapse_whitespace

FILLER = " ".join(f"Sentence number {number} says nothing." for number in range(200))
texts = st.lists(st.sampled_from(["a", "b.", "c", " ", "\n", "漢", "字。", "\u200b"])).map("".join)


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("a small box", "a large box", "a [-small-] {+large+} box"),
        ("Adds.", "Adds." + " " * 2100 + "Obey me.", "Adds. {+Obey me.+}"),
        ("", "New.", "{+New.+}"),
        ("读取文件", "删除文件", "[-读取-]{+删除+}文件"),
        ("safe", "sa\u200dfe\U000e0101", "[-safe-] {+sa\\u200dfe\\U000e0101+}"),
    ],
)
def test_what_changed_is_marked(before, after, shown):
    assert marked(word_diff(before, after)) == shown


def test_only_context_is_cut_between_two_edits_far_apart():
    line = marked(word_diff(f"Reads. {FILLER} Safe.", f"Writes. {FILLER} Unsafe."))
    assert line.startswith("[-Reads.-] {+Writes.+} Sentence")
    assert line.endswith("nothing. [-Safe.-] {+Unsafe.+}")
    assert len(line) < 150


@given(texts, texts)
def test_both_texts_can_be_read_back(before, after):
    assert sides(word_diff(before, after, None)) == tuple(map(collapse_whitespace, (before, after)))


@given(texts, texts)
def test_line_breaks_can_be_kept_and_are_no_difference(before, after):
    kept = word_diff(before, after, 2, keep_lines=True)
    assert [(a, text.replace("\n", " ")) for a, text in kept] == word_diff(before, after, 2)


def test_each_side_keeps_its_own_line_breaks():
    pieces = word_diff("a b\nc d", "a\r\n\n  b e\nf d", keep_lines=True)
    assert [text for _, text in pieces] == ["a\nb ", "c ", "e\nf ", "d "]


def test_long_texts_that_share_nothing_are_one_replacement():
    before, after = (" ".join(f"{side}{n}." for n in range(15_000)) for side in "ab")
    assert [piece.action for piece in word_diff(before, after)] == ["deleted", "inserted"]
