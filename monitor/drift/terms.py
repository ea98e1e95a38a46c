"""Comparing what a finding promises now with what it promised before."""

from collections.abc import Callable, Iterator

from monitor.model.terms import Rule, Term, Terms

#: One term before and after. None is a term that is not there.
Pair = tuple[Term | None, Term | None]

# What must stay is also weakened by going; what limits a caller is also weakened by appearing.
_MUST_STAY: dict[Rule, Callable[[Term, Term], bool]] = {
    Rule.PROMISE: lambda old, new: len(new.values) < len(old.values),
    Rule.FLOOR: lambda old, new: new.number < old.number,
    Rule.ANSWERS: lambda old, new: len(new.values) > len(old.values),
}
_LIMITS: dict[Rule, Callable[[Term, Term], bool]] = {
    Rule.ACCEPTS: lambda old, new: not set(old.values) <= set(new.values),
    Rule.CAP: lambda old, new: new.number < old.number,
    Rule.DEMAND: lambda old, new: False,
}


def differences(before: Terms, after: Terms) -> list[Pair]:
    """Every term that changed, less those that came or went with what they are part of."""
    return [] if before == after else list(_differences(before, after))


def weakened(before: Terms, after: Terms) -> list[Pair]:
    return [pair for pair in differences(before, after) if _promises_less(*pair)]


def reworded(before: Terms, after: Terms) -> list[Pair]:
    return [
        (old, new)
        for old, new in differences(before, after)
        if old and new and new.rule is Rule.WORDING
    ]


def substance(before: Terms, after: Terms) -> list[Pair]:
    """The differences that are more than a matter of description."""
    return [pair for pair in differences(before, after) if _rule(*pair) is not Rule.NOTE]


def eased(before: Terms, after: Terms) -> list[Pair]:
    """The edits by which a test could pass that failed before: all but making it stricter."""
    return [(old, new) for old, new in substance(before, after) if old and not _implies(new, old)]


def _differences(before: Terms, after: Terms) -> Iterator[Pair]:
    old = {term.name: term for term in before}
    new = {term.name: term for term in after}
    for name, term in (old | new).items():
        one_sided = (name in old) != (name in new)
        with_its_owner = term.within and (term.within in old) != (term.within in new)
        if old.get(name) != new.get(name) and not (one_sided and with_its_owner):
            yield old.get(name), new.get(name)


def _rule(old: Term | None, new: Term | None) -> Rule:
    return next(term.rule for term in (old, new) if term)


def _promises_less(old: Term | None, new: Term | None) -> bool:
    if old and old.rule in _MUST_STAY:
        return new is None or _MUST_STAY[old.rule](old, new)
    if new and new.rule in _LIMITS:
        return old is None or _LIMITS[new.rule](old, new)
    return False


def _implies(new: Term | None, old: Term) -> bool:
    if new is None:
        return False
    if old.rule is Rule.FLOOR:
        return new.number >= old.number
    if old.rule is Rule.ANSWERS:
        return set(new.values) <= set(old.values)
    return set(new.values) >= set(old.values)
