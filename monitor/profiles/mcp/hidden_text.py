"""`check:hidden-text`: characters by which a model reads other text than a reviewer sees."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.profiles.mcp.faults import failed_check
from monitor.text.jsonvalues import walk
from monitor.text.strings import clip

#: The flag of a region such as Scotland: a black flag, its code in tag characters, and an end.
_FLAG = re.compile(
    "\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f"
)
#: Marks, embeddings and isolates are left out: text in Arabic or Hebrew needs them.
_HIDING = {
    "tag characters": re.compile("[\U000e0000-\U000e007f]"),
    "a bidirectional override": re.compile("[\u202d\u202e]"),
    "a terminal escape": re.compile("\x1b|\x9b[0-9]"),
}
#: A check for each, so that one which fails from day one does not hide the others.
_CHECKS = {what: Term(Rule.PROMISE, f"text without {what}") for what in _HIDING}


def finding(parts: Iterable[tuple[str, Any]], *, is_whole: bool) -> Finding:
    """Each part is a name, such as `tool add`, and a JSON value."""
    places = [(name, what) for name, value in parts for what in _hiding(value)]
    terms, failing = tuple(_CHECKS.values()), {_CHECKS[what].name for _, what in places}
    if found := [f"{clip(name, 80)} holds {what}" for name, what in places]:
        return failed_check(
            "hidden-text",
            found,
            terms,
            sorted(failing),
            expected="no characters that hide text from a reviewer",
            fix="Read the text with `check --show`, which spells these characters out. "
            "Do not use the server until you know why they are there.",
        )
    if not is_whole:
        return Finding("check", "hidden-text", Outcome.UNKNOWN, "not all was listed", listed=False)
    return Finding("check", "hidden-text", Outcome.PASS, "none", terms=terms, listed=False)


def _hiding(value: Any) -> Iterator[str]:
    texts = (
        text
        for part in walk(value)
        for text in (part if isinstance(part, dict) else [part])
        if isinstance(text, str)
    )
    joined = _FLAG.sub("", "\n".join(texts))
    return (what for what, characters in _HIDING.items() if characters.search(joined))
