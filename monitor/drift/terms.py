"""Comparing what a finding promises now with what it promised before."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from monitor.drift import protocols
from monitor.model.change import ChangeType, Detail, short_digest
from monitor.model.difference import Difference, Effect
from monitor.model.profile import FindingKind
from monitor.model.protocols import is_read, named_in, plain_name, split, under
from monitor.model.terms import Comparisons, Rule, SchemaPair, Term, Terms
from monitor.text.strings import collapse_whitespace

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
_EFFECTS = {
    Effect.BREAKING: ChangeType.WEAKENED,
    Effect.RISKY: ChangeType.RISKY,
    Effect.DEPRECATED: ChangeType.DEPRECATED,
    Effect.SAFE: ChangeType.EDITED,
}


def compare(
    before: Terms, after: Terms, kind: FindingKind, comparisons: Comparisons
) -> Iterator[Detail]:
    """Every way in which the terms differ. A schema with no comparison at hand is only edited."""
    for old, new in differences(before, after):
        if not (_meaning(old) or _meaning(new)):
            # A place for text has come or gone, with none in it.
            if new and new.expands and kind.expands:
                yield Detail(ChangeType.EXPANDED, new.name, after="")
            continue
        if _rule(old, new) is Rule.ACCESS and not (old and new):
            continue
        pair = _schema_pair(old, new)
        if pair is None or pair.key not in comparisons:
            yield detail(_type_of(old, new, kind), old, new)
        else:
            read = (each for each in comparisons[pair.key] if each.effect is not Effect.UNREAD)
            yield from (_of_schema(_name(old, new), each) for each in read)


def last_readable(before: Terms, after: Terms, comparisons: Comparisons) -> Terms:
    """`after`, with the earlier version of each schema that has turned unreadable in part."""
    unreadable = {
        _name(old, new)
        for old, new in differences(before, after)
        if (pair := _schema_pair(old, new))
        if any(each.effect is Effect.UNREAD for each in comparisons.get(pair.key, ()))
    }
    if unreadable and named_in((*before, *after)):
        return protocols.with_earlier(before, after, unreadable)
    kept = {term.name: term for term in before if term.name in unreadable}
    return tuple(kept.get(term.name, term) for term in after) if kept else after


def schema_pairs(before: Terms, after: Terms) -> Iterator[SchemaPair]:
    """The comparisons that `compare` needs."""
    return filter(None, (_schema_pair(*pair) for pair in differences(before, after)))


def differences(before: Terms, after: Terms) -> list[Pair]:
    """Every term that changed, less those that came or went with what they are part of."""
    if before == after:
        return []
    if named_in((*before, *after)):
        return _differences_by_protocol(before, after)
    old, new = _by_name(before), _by_name(after)
    return [
        (old.get(name), new.get(name))
        for name, term in (old | new).items()
        if _meaning(old.get(name)) != _meaning(new.get(name))
        and not ((name in old) != (name in new) and (term.within in old) != (term.within in new))
        and not (_follows(name, old) and _follows(name, new))
    ]


def as_last_read(last: Terms, now: Terms) -> Terms:
    """`now`, with each term that could not be read as `last` has it."""
    unread = {term.name for term in now if term.rule is Rule.UNKNOWN}
    if not unread:
        return now
    kept = {term.name: term for term in last if term.rule is not Rule.UNKNOWN}
    found = (kept.get(term.name) if term.name in unread else term for term in now)
    return tuple(filter(None, found))


def _differences_by_protocol(before: Terms, after: Terms) -> list[Pair]:
    """One that every protocol has is one difference. Any other is named after its protocol."""
    found = {
        protocol: {
            (_name(old, new), repr(_meaning(old)), repr(_meaning(new))): (old, new)
            for old, new in differences(*sides)
        }
        for protocol, sides in protocols.aligned(before, after).items()
    }
    held = [
        found[each] for each, terms in split(before).items() if each in found and is_read(terms)
    ]
    pairs: dict[object, Pair] = {}
    for protocol, own in found.items():
        for key, (old, new) in own.items():
            if all(key in each for each in held):
                pairs[key] = old, new
            else:
                name = under(protocol, key[0])
                pairs[name] = (old and replace(old, name=name), new and replace(new, name=name))
    return list(pairs.values())


def strengthened(before: Terms, after: Terms) -> list[Pair]:
    """The changes that it could be a loss to undo."""
    return [
        (old, new)
        for old, new in differences(before, after)
        if _promises_less(new, old) or _rule(old, new) in (Rule.SCHEMA, Rule.ACCESS)
    ]


def substance(before: Terms, after: Terms) -> list[Pair]:
    """The differences that are more than a matter of description."""
    return [pair for pair in differences(before, after) if _rule(*pair) is not Rule.NOTE]


def eased(before: Terms, after: Terms) -> list[Pair]:
    """The edits by which a test could pass that failed before: all but making it stricter."""
    return [(old, new) for old, new in substance(before, after) if old and not _implies(new, old)]


def texts(promised: Terms) -> list[tuple[str, object]]:
    """What agents read, in a form that is equal for the same words."""
    said = ((term.name, _meaning(term)) for term in promised if term.rule is Rule.WORDING)
    return sorted((each for each in said if each[1]), key=lambda each: each[0])


def detail(type_: ChangeType, old: Term | None, new: Term | None) -> Detail:
    term = old or new
    assert term
    return Detail(
        type_,
        term.name,
        variant=short_digest(_meaning(new)),
        before=_spelt(old),
        after=_spelt(new),
        is_text=term.rule is Rule.WORDING,
    )


def _by_name(promised: Terms) -> dict[str, Term]:
    found = {term.name: term for term in promised if term.rule is not Rule.UNKNOWN}
    for term in promised:
        if term.rule is Rule.ACCESS_LIST:
            state, _, where = found.pop(term.name).name.partition(" ")
            for name in (f"{value} {where}" for value in term.values):
                found[name] = Term(Rule.ACCESS, name, (state,), term.number, term.within)
    return found


def _follows(name: str, promised: dict[str, Term]) -> bool:
    """Whether an access is just that of the whole which it is part of."""
    term = promised.get(name)
    whole = promised.get(term.within) if term and term.rule is Rule.ACCESS else None
    return bool(term and whole and term.number == whole.number)


def _of_schema(term: str, difference: Difference) -> Detail:
    return Detail(
        _EFFECTS[difference.effect],
        term,
        difference.where,
        variant=short_digest(difference.after),
        before=difference.before,
        after=difference.after,
        cause=difference.cause,
        example=difference.example,
        within=difference.within,
    )


def _type_of(old: Term | None, new: Term | None, kind: FindingKind) -> ChangeType:
    if _promises_less(old, new):
        return ChangeType.WEAKENED
    if old and new and new.rule is Rule.ACCESS and new.number != old.number:
        return ChangeType.WITHDRAWN if new.number < old.number else ChangeType.EXPANDED
    if old and new and new.expands and kind.expands and new.number > old.number:
        return ChangeType.EXPANDED
    if new and new.rule is Rule.WORDING:
        if old:
            return ChangeType.REDEFINED
        if kind.expands and _meaning(new):
            return ChangeType.EXPANDED
    return ChangeType.EDITED


def _meaning(term: Term | None) -> object:
    """What counts of a term: not its white space, nor which document its schema stands in."""
    if term is None or term.rule is Rule.CAPTION:
        return None
    if term.rule is Rule.WORDING:
        return sorted(set(map(collapse_whitespace, term.values)) - {""})
    return term.schema.fingerprint if term.schema else (term.rule, term.values, term.number)


def _spelt(term: Term | None) -> str | None:
    if term is None:
        return None
    if term.rule in (Rule.FLOOR, Rule.CAP) and not term.values:
        return f"{term.number:g}"
    return (" | " if term.rule is Rule.WORDING else ", ").join(term.values)


def _schema_pair(old: Term | None, new: Term | None) -> SchemaPair | None:
    if old and new and old.schema and new.schema:
        return SchemaPair(plain_name(new.name), old.schema, new.schema)
    return None


def _name(old: Term | None, new: Term | None) -> str:
    return next(term.name for term in (old, new) if term)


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
