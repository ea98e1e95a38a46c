"""Recognising what an older release masked otherwise, so that an upgrade is no change of it."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from msgspec.structs import replace

from monitor.model.terms import Term, Terms
from monitor.secrets.masking import MASK

#: Matching takes time by the square of how many differ. Past this, they have changed.
_MOST = 200


def names(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """The new spelling of each old name that has one."""
    # A place quotes a name that holds a mask, as in `argument "[secret]_id"`.
    return _paired(old, new, lambda a, b: _is_same_text(a.replace('"', ""), b.replace('"', "")))


def terms(old: Terms, now: Mapping[str, Term]) -> list[Term]:
    """Each as it is spelt now, if only masks differ. One that has changed too gets its new name."""
    renamed = names([term.name for term in old], now)
    found = (replace(term, name=renamed.get(term.name, term.name)) for term in old)
    return [now[term.name] if _is_same_term(term, now.get(term.name)) else term for term in found]


def _is_same_term(old: Term, new: Term | None) -> bool:
    if new is None or (old.rule, old.number) != (new.rule, new.number):
        return False
    if not (old.schema and new.schema):
        return old.values != new.values and _is_same(list(old.values), list(new.values))
    sources = old.schema.source, new.schema.source
    if old.schema.document or not any(MASK in each for each in sources):
        return False
    return _is_same(*map(json.loads, sources))


def _is_same(old: Any, new: Any) -> bool:
    """Of two JSON values. A mask moves a key, or a member of a sorted list, so no order counts."""
    if isinstance(old, dict) and isinstance(new, dict):
        renamed = names(old, new)
        moved = {renamed.get(key, key): value for key, value in old.items()}
        return moved.keys() == new.keys() and all(_is_same(moved[key], new[key]) for key in new)
    if isinstance(old, list) and isinstance(new, list):
        before, after = ({json.dumps(each): each for each in side} for side in (old, new))
        if before.keys() == after.keys():
            return old == new
        pairs = _paired(before, after, lambda a, b: _is_same(before[a], after[b]))
        return {pairs.get(each, each) for each in before} == after.keys()
    if isinstance(old, str) and isinstance(new, str):
        return _is_same_text(old, new)
    return json.dumps(old) == json.dumps(new)


def _paired(
    old: Collection[str], new: Collection[str], is_same: Callable[[str, str], bool]
) -> dict[str, str]:
    """Each that has gone, with one that has come in its place."""
    gone, came = sorted({*old} - {*new}), sorted({*new} - {*old})
    pairs: dict[str, str] = {}
    for each in gone if len(gone) * len(came) <= _MOST**2 else ():
        fitting = (other for other in came if MASK in each + other and is_same(each, other))
        if (found := next(fitting, None)) is not None:
            pairs[each] = found
            came.remove(found)
    return pairs


def _is_same_text(old: str, new: str) -> bool:
    """A mask that has gone stood for one word, so it lets no sentence in."""
    return old == new or _fits(new, old, "(?s:.)") or _fits(old, new, r"\S")


def _fits(masked: str, text: str, character: str) -> bool:
    if MASK not in masked:
        return False
    first, *rest = map(re.escape, masked.split(MASK))
    # Atomic groups take each next part where it first comes, which keeps the time linear.
    middle = "".join(f"(?>{character}{{1,500}}?{part})" for part in rest[:-1])
    return re.fullmatch(f"{first}{middle}{character}{{1,500}}{rest[-1]}", text) is not None
