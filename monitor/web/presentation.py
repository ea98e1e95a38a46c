"""The words and colours of results, as pure functions. Nothing looks better than what was seen."""

import math
from collections import Counter
from collections.abc import Sequence

from monitor.model.incident import Incident
from monitor.model.observation import Finding, Outcome
from monitor.model.standing import Streak, Transition
from monitor.model.terms import Rule, Terms
from monitor.render.summary import what_broke
from monitor.render.tones import tone
from monitor.store.views import Mark
from monitor.text.strings import counted

#: A tone has a colour, a symbol and a height in a strip, so that colour is never needed.
SYMBOLS = {"ok": "✓", "bad": "✕", "warn": "!", "doubt": "?", "plain": "\N{EN DASH}"}
#: Words of the model that would need a glossary.
_LABELS = {"unanswered": "no answer", "absent": "not offered", "given_up": "given up"}

DECLARED_UNKNOWN = "declared unknown"
HEALTHS = {
    "held": "Everything in the baseline held.",
    "lost": "Something that used to hold failed, was gone or promised less.",
    "changed": "A text changed, or more was offered than was reviewed.",
    "ignored": "Something was lost that the config keeps from alerting.",
    "failing": "Nothing was lost, but something outside the baseline failed.",
    "down": "The site gave no answer, a 5xx or a bot challenge.",
    "unknown": "The check could not tell whether the baseline held.",
    "absent": "The site answered, and has never offered this.",
}
CHANGES = {
    "regressed": "It used to pass, and now fails.",
    "withdrawn": "It used to be offered, and is gone.",
    "weakened": "It promises less than it did, or demands more of callers.",
    "expired": "Its evidence has run out.",
    "risky": "It may break callers: it is neither shown safe nor shown to break.",
    "deprecated": "The site has announced its end.",
    "redefined": "Text that agents read has changed.",
    "expanded": "Agents are offered something that nobody has reviewed.",
    "expiring": "It runs out soon.",
}
_PROGRESS = {
    Transition.LOST: "Not yet confirmed: seen in {} checks",
    Transition.BACK: "Passed, {} checks",
    Transition.WORSE: "Changed again, seen in {} checks",
    Transition.OTHER: "Changed again, seen in {} checks",
    Transition.EASED: "Partly mended, seen in {} checks",
}
TEXT_RULES = (Rule.WORDING, Rule.NOTE, Rule.CAPTION)
_DESCRIPTIONS = ("statement", "describe", "description", "summary")


def label(word: str) -> str:
    return _LABELS.get(word, word)


def tone_rank(word: str) -> int:
    """Sorts trouble first."""
    return ("bad", "warn", "doubt").index(tone(word)) if is_trouble(word) else 3


def is_trouble(word: str) -> bool:
    return tone(word) not in ("ok", "plain")


def finding_word(finding: Finding) -> str:
    if finding.expired:
        return "expired"
    is_declared_unknown = finding.outcome is Outcome.UNKNOWN and finding.declared
    return DECLARED_UNKNOWN if is_declared_unknown else finding.outcome


def description(terms: Terms) -> str:
    """What the site says that a finding stands for."""
    texts = [term for term in terms if term.rule in TEXT_RULES and any(term.values)]
    named = [term for term in texts if term.name in _DESCRIPTIONS]
    chosen = named or [term for term in texts if term.rule is Rule.WORDING]
    return " ".join(chosen[0].values) if chosen else ""


def progress(streak: Streak, confirm: int) -> str:
    """How far a confirmation has come, if one is under way."""
    if streak.transition not in _PROGRESS or not streak.count:
        return ""
    if streak.flapping and streak.transition is Transition.BACK:
        return f"Passed {counted(streak.count, 'check')}, but it flaps and must hold for longer"
    return _PROGRESS[streak.transition].format(f"{streak.count} of {max(confirm, streak.count)}")


def title(incident: Incident) -> str:
    """A summary stays as it was first told. This follows the incident."""
    if incident.site and incident.changes:
        return f"{incident.site.name}: {what_broke(incident)}"
    return incident.summary


def percent(share: float) -> str:
    """Rounded down, so that 100% means that it was never down."""
    return f"{math.floor(round(share * 10_000, 6)) / 100:g}%"


def took(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def strip_in_words(marks: Sequence[Mark]) -> str:
    counts = Counter(mark.health for mark in marks)
    tally = ", ".join(f"{count} {label(word)}" for word, count in counts.items())
    return f"Last {counted(len(marks), 'check')}: {tally}" if marks else "No checks yet"
