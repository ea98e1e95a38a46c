"""Documents as people save them, and documents that cannot be read."""

import pytest

from monitor.schemas.load import reading
from monitor.schemas.load.reading import UnreadableError, read

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", ['\n{"a": "é\\nb\\n",\n"n": [1]}\n', "a: |\n  é\n  b\nn:\n- 1\n"])
def test_the_way_a_file_is_saved_changes_nothing(text, newline, encoding):
    assert read(text.replace("\n", newline).encode(encoding)) == {"a": "é\nb\n", "n": [1]}


def test_yaml_is_read_by_version_1_2():
    text = "200: [on, no, 2030-01-02, 1e3, =, 010, 0x1f, 1:30, ~, TRUE, '1', !!str 2]\nnull: 1.0"
    assert read(text.encode()) == {
        "200": ["on", "no", "2030-01-02", 1000.0, "=", 10, 31, "1:30", None, True, "1", "2"],
        "null": 1.0,
    }


def test_aliases_merges_and_braces_work():
    value = read(b"{base: &b {x: 1, y: 2}, more: {y: 3, <<: *b}, same: *b}")
    assert value == {"base": {"x": 1, "y": 2}, "more": {"x": 1, "y": 3}, "same": {"x": 1, "y": 2}}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "is empty"),
        (b"# only a comment", "is empty"),
        (b"<!doctype html>", "is HTML"),
        (b'{"a": [1, 2', "cut short"),
        (b'{"a": {"b": 1}', "cut short"),
        (b'{"a": "unfini', "cut short"),
        ('{"a": "é'.encode()[:-1], "cut short"),
        (b'a: "unfini', "cut short"),
        (b'{"a": 1 "b": 2}', "not valid JSON.*line 1"),
        (b"a: 1\n b: 2\nc: 3\n", "not valid YAML.*line 2"),
        (b"a: \x81\x8d", "not text in UTF-8"),
        (b"a: \x01", "control characters"),
        (b"a: 1\n---\nb: 2", "several YAML documents"),
        (b"a: &a [*a]", "refers to itself"),
        (b"? [1]\n: 2", "key that is not text"),
        (b"[" + b"1" * 5000 + b"]", "thousands of digits"),
        (LAUGHS.encode(), "aliases stand for more than"),
        (TOWER.encode(), "nested more than"),
        (b"[" * 200 + b"]" * 200, "nested more than"),
        (b"[" * 100_000, "nested more than"),
        (b"a: " + b"[" * 100_000, "nested more than"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_read_gets_one_line_that_names_the_cause(data, words):
    with pytest.raises(UnreadableError, match=words) as caught:
        read(data)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("start", "limit"), [(b"[", reading.MAX_JSON_BYTES), (b"a:", reading.MAX_YAML_BYTES)]
)
def test_a_document_over_the_limit_is_refused(start, limit):
    with pytest.raises(UnreadableError, match=f"larger than {limit // 10**6} MB"):
        read(start + b" " * limit)
