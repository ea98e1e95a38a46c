"""The little that is read from HTML. Pure."""

from contextlib import suppress
from html.parser import HTMLParser

_INLINE = frozenset({"a", "b", "code", "em", "font", "i", "span", "strong"})


class Page(HTMLParser):
    """It is never closed, since on a tag with no end that takes quadratic time."""

    def __init__(self, html: str) -> None:
        super().__init__()
        #: The `name`, in lower case, and the `content` of each.
        self.metas: list[tuple[str, str]] = []
        self._pieces: list[str] = []
        self._in_code = False
        # It would give up at `<![x`, and does at a character's number of thousands of digits.
        with suppress(ValueError):
            self.feed(html.replace("<![", "<!-[") + "<br>")

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self._in_code = tag in self.CDATA_CONTENT_ELEMENTS
        if tag == "meta":
            given = {name: value or "" for name, value in reversed(attrs)}
            self.metas.append((given.get("name", "").strip().lower(), given.get("content", "")))

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        if tag not in _INLINE:
            self._pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self._pieces.append(data)
