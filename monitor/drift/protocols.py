"""Holding each protocol under which a finding was read to itself."""

from collections.abc import Collection

from monitor.model.protocols import (
    LISTED,
    NOT_LISTED,
    NOT_READ,
    is_read,
    join,
    named_in,
    split,
    under,
)
from monitor.model.terms import Rule, Term, Terms
from monitor.text.strings import collapse_whitespace


def aligned(before: Terms, after: Terms) -> dict[str, tuple[Terms, Terms]]:
    """For each protocol of `after`: what it is held to, and what it has.

    One that has gone is a finding's own loss, and not that of everything it listed.
    """
    old, found = split(before), {}
    known = [terms for terms in old.values() if is_read(terms)]
    for protocol, now in split(after).items():
        was = old.get(protocol, NOT_READ)
        if is_read(now):
            found[protocol] = (was if is_read(was) else _as_reviewed(now, known), now)
        elif now == NOT_LISTED and is_read(was):
            found[protocol] = ((LISTED,), now)
    return found


def _as_reviewed(now: Terms, known: list[Terms]) -> Terms:
    """A protocol that is newly offered is no news, but for names and texts that no other had."""
    said = [term for terms in known for term in terms if term.rule is Rule.WORDING]
    texts = {collapse_whitespace(text) for term in said for text in term.values}
    by_name = {term.name: term for term in said}

    def is_news(term: Term) -> bool:
        is_new_name = term.expands and term.name not in by_name
        return is_new_name or not texts.issuperset(map(collapse_whitespace, term.values))

    held = (by_name.get(t.name) if t.rule is Rule.WORDING and is_news(t) else t for t in now)
    return tuple(filter(None, held))


def with_earlier(before: Terms, after: Terms, names: Collection[str]) -> Terms:
    """`after`, but the terms of these names are as they were."""

    def mixed(old: Terms, new: Terms, protocol: str) -> Terms:
        def is_named(name: str) -> bool:
            return name in names or under(protocol, name) in names

        return (*(t for t in new if not is_named(t.name)), *(t for t in old if is_named(t.name)))

    if not named_in((*before, *after)):
        return mixed(before, after, "")
    pairs = aligned(before, after)
    return join(
        {
            protocol: mixed(*pairs[protocol], protocol) if is_read(now) else now
            for protocol, now in split(after).items()
        }
    )


def with_unread_kept(before: Terms, after: Terms) -> Terms:
    """A protocol whose list could not be read keeps its baseline."""
    if not named_in(after) or NOT_READ not in (now := split(after)).values():
        return after
    old = split(before) if before else {}
    kept = {each: old.get(each) if terms == NOT_READ else terms for each, terms in now.items()}
    return join({each: terms for each, terms in kept.items() if terms is not None})
