"""Making a site's text safe to show."""

import re

# Joiners shape emoji and several scripts, and cannot move or hide other text.
_JOINERS = "\u200c\u200d"
# Python calls these printable, but they show nothing: fillers, and variation selectors other than
# the two that choose between text and emoji. A run of selectors can hide a whole sentence.
_BLANKS = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]")
# Python counts four control characters as white space, and Unicode does not.
_WHITESPACE = re.compile(r"[^\S\x1c-\x1f]+")


def collapse_whitespace(text: str) -> str:
    """One space for each run of white space, and none at the ends. Invisible characters stay."""
    return _WHITESPACE.sub(" ", text).strip(" ")


def printable(text: str) -> str:
    """Spell out control characters, direction overrides and lone surrogates: ESC is `\\x1b`."""
    if text.isprintable() and (text.isascii() or not _BLANKS.search(text)):
        return text
    return "".join(
        char if is_visible(char) or char in _JOINERS else char.encode("unicode_escape").decode()
        for char in text
    )


def is_visible(char: str) -> bool:
    return char.isprintable() and not _BLANKS.match(char)


def spelt_out(text: str) -> str:
    """As `printable`, and also for joiners. For a text that is under review."""
    return printable(text).translate({ord(char): ascii(char)[1:-1] for char in _JOINERS})


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where something was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 site`, `2 sites`."""
    return f"{count:,} {noun if count == 1 else plural or plural_of(noun)}"


def plural_of(noun: str) -> str:
    """`sites`, `accesses`, `capabilities`."""
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def excerpt(text: str, limit: int = 160) -> str:
    """The start of a text, on one line."""
    return clip(" ".join(text[: 4 * limit].split()), limit)
