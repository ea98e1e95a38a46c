import pytest

from monitor.profiles.content.links import on_site

ORIGIN = "https://shop.example"


def paths(text):
    found = on_site(text, f"{ORIGIN}/llms.txt", ORIGIN, 20)
    return [url.removeprefix(ORIGIN) for url in found.first]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [A](/a.md): about a\r\n- [B](b.md)\r\n", ["/a.md", "/b.md"]),
        ('[A](HTTPS://Shop.example:443/a "title") [A](/a#part) [top](#top)', ["/a"]),
        ("[A](/wiki/Tea_(drink)) [B](</a b>)", ["/wiki/Tea_(drink)", "/a%20b"]),
        ("<https://shop.example/a>\n[b]: /b\n[Note]: read this", ["/a", "/b"]),
        (f"- Docs: {ORIGIN}/a.\r* {ORIGIN}/b - more\n- MCP: POST {ORIGIN}/mcp", ["/a", "/b"]),
        (
            f"- **Docs:** {ORIGIN}/a\n- **Help**: {ORIGIN}/b\n\t- _Map:_ {ORIGIN}/c",
            ["/a", "/b", "/c"],
        ),
        (f"1. Docs: {ORIGIN}/a\n2) {ORIGIN}/b\n3. Send it to {ORIGIN}/c", ["/a", "/b"]),
        (f"- Docs\uff1a{ORIGIN}/a\uff08new\uff09\n- Help\uff1a{ORIGIN}/b\u3002", ["/a", "/b"]),
        ("[A](/a?x=1&amp;y=2)", ["/a?x=1&y=2"]),
        ("[A](https://other.example/) [B](http://shop.example/) [C](mailto:a@b) [D](//[)", []),
        ("`[A](/a)` <!-- [B](/b) -->\n```md\n[C](/c)\n```\n[`D`](/d)", ["/d"]),
        ("[A product](/products/{id})", []),
        ("[A](https://user:word@shop.example/a)", ["/a"]),
    ],
)
def test_which_links_count(text, expected):
    assert paths(text) == expected


def test_only_the_first_twenty_on_the_origin():
    text = "".join(f"[x](https://other.example/{n}) [y](/{n})\n" for n in range(50))
    assert paths(text) == [f"/{n}" for n in range(20)]


def test_a_file_that_moved_to_another_host_has_its_links_there():
    found = on_site("[A](/a) [B](/b)", "https://www.shop.example/llms.txt", ORIGIN, 1)
    assert found == (["https://www.shop.example/a"], 2)


@pytest.mark.parametrize(
    "piece", ["](", "](a(", "]((a)", "](<", "<https://", "<!--", "[", "```\n", "- a", "1", " "]
)
def test_a_megabyte_of_unfinished_markup(piece):
    assert paths(piece * (2**20 // len(piece))) == []
