"""Finding messages that say that something failed, and not why."""

import re

_TOKEN = re.compile(r"[a-z][\w.:-]*", re.ASCII)
_PHRASE = re.compile(
    r"\b(?:couldn['\u2018\u2019\u02bc`]?t|could not|something went wrong|unable to|failed to load"
    r"|an? (?:(?:unknown|unexpected) )?error (?:has )?occurred|an (?:unknown|unexpected) error)\b",
    re.IGNORECASE,
)
_DASH = r"\s[-\u2013\u2014]\s"
_OPENING = re.compile(
    # Each leading word starts with a letter: "3 failed" is a count, not a vague failure.
    r"\W*+(?:(?!(?:no|nothing|zero|none|show|hide|retry|clear)\s)[^\W\d_][\w'\u2019-]*+\s++){0,2}?"
    rf"(?:errors?|failed|failure)(?:(?P<end>\W*+\Z)|\s*+:|\s*?{_DASH})",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?](?!\S)")
_CAUSE_OR_END = re.compile(
    rf"(?P<cause>:|{_DASH}|\bbecause\b)|{_SENTENCE_END.pattern}", re.IGNORECASE
)
_NO_CAUSE_START = re.compile(
    r"(?:try|please|retry|contact|see|errors?|unknown|failed|failure)\b", re.IGNORECASE
)
_NOT = r"(?: not|n['\u2019]?t)"
_TROUBLE = "(?:problem|issue|error)"
_EMPTY_CAUSE = re.compile(
    r"(?:it|this|that|something)(?: (?:broke|failed|crashed|errored|stopped(?: working)?"
    rf"|went wrong|(?:did|does){_NOT} work|is{_NOT} working)|['\u2019]s not working)"
    rf"|there (?:was|is) (?:an? )?{_TROUBLE}|an? {_TROUBLE} (?:has )?(?:occurred|happened)",
    re.IGNORECASE,
)


def is_vague(text: str) -> bool:
    text = text.strip()
    return not _TOKEN.fullmatch(text) and (_has_bare_phrase(text) or _opens_bare(text))


def _has_bare_phrase(text: str) -> bool:
    """Whether a phrase such as "could not" has no cause in the rest of its sentence."""
    position = 0
    while phrase := _PHRASE.search(text, position):
        mark = _CAUSE_OR_END.search(text, phrase.end())
        if not mark or not mark["cause"] or not _is_cause(text, mark.end()):
            return True
        position = mark.end()  # The phrases before the mark share its cause.
    return False


def _opens_bare(text: str) -> bool:
    """Whether the text is "Upload failed" or the like, with no cause behind it."""
    opening = _OPENING.match(text)
    return bool(opening and (opening["end"] is not None or not _is_cause(text, opening.end())))


def _is_cause(text: str, start: int) -> bool:
    end = _SENTENCE_END.search(text, start)
    words = text[start : end.start() if end else None].split()
    cause = " ".join(words)
    return len(words) >= 2 and not (
        _NO_CAUSE_START.match(cause) or _PHRASE.search(cause) or _EMPTY_CAUSE.fullmatch(cause)
    )
