"""Changed texts and values as HTML. Whatever a site wrote stays text, and none of it hides."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from monitor.render.text_diff import word_diff
from monitor.text.strings import collapse_whitespace, counted, is_visible

_CONTEXT_WORDS = 20
#: Values longer than this are compared word by word, like texts.
_SHORT = 100
_ELEMENTS = {"same": "span", "deleted": "del", "inserted": "ins"}
#: These shape emoji and several scripts, so they are marked only where they are what changed.
_SHAPING = frozenset("\u200c\u200d\ufe0e\ufe0f")
#: Unicode's tag characters are an invisible copy of ASCII, which models can read.
_TAGS = range(0xE0020, 0xE007F)


class Difference(NamedTuple):
    html: Markup
    #: How many changed characters did not fit.
    left_out: int
    #: Whether unchanged text was cut.
    abridged: bool


def of_texts(before: str, after: str, limit: int | None) -> Difference:
    """Word by word. Deleted and inserted text each get `limit` characters; None shows it all."""
    pieces = word_diff(before, after, None if limit is None else _CONTEXT_WORDS, keep_lines=True)
    room = dict.fromkeys(("deleted", "inserted"), limit or len(before) + len(after) + 1)
    parts, left_out = [], 0
    for action, text in pieces:
        words = text.rstrip(" \n")
        if action == "same":
            shown = "" if left_out else words if limit is None else _middle_cut(words, limit)
        else:
            shown = words[: room[action]]
            room[action] -= len(shown)
            left_out += len(words) - len(shown)
        if shown:
            cut = "…" if action != "same" and shown != words else ""
            html = visible(shown, changed=action != "same")
            element = Markup("<{0}>{1}{2}</{0}>").format(_ELEMENTS[action], html, cut)
            parts.append(element + text[len(words) :])
    kept = sum(len(text) for action, text in pieces if action != "deleted")
    return Difference(Markup().join(parts), left_out, kept < len(collapse_whitespace(after)))


def is_long(before: str | None, after: str | None) -> bool:
    return bool(before and after) and max(len(before or ""), len(after or "")) > _SHORT


def as_json(value: Any) -> str:
    """On one line if it is short."""
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 4 * _SHORT else json.dumps(value, ensure_ascii=False, indent=2)


def visible(text: str, *, changed: bool = False) -> Markup:
    """Escaped, with a marked name in place of each character that would not be seen."""
    unseen = {char for char in set(text) if not is_visible(char) and collapse_whitespace(char)}
    unseen = unseen | _SHAPING if changed else unseen - _SHAPING
    if unseen.isdisjoint(text):
        return escape(text)
    return Markup().join(
        Markup('<span class="invisible">{}</span>').format(" ".join(_names("".join(run))))
        if hidden
        else "".join(run)
        for hidden, run in groupby(text, key=unseen.__contains__)
    )


def _names(hidden: str) -> Iterator[str]:
    for are_tags, run in groupby(map(ord, hidden), key=lambda code: code in _TAGS):
        codes = list(run)
        if are_tags:
            spelt = "".join(chr(code - 0xE0000) for code in codes)
            yield f"{counted(len(codes), 'invisible tag')} from U+{codes[0]:X}: {spelt}"
            continue
        for code, same in groupby(codes):
            count = len(list(same))
            yield f"U+{code:04X}" + (f"\N{MULTIPLICATION SIGN}{count}" if count > 1 else "")


def _middle_cut(text: str, limit: int) -> str:
    """Context is counted in words, and one word may be of any length."""
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"
