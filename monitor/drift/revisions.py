"""Carrying a baseline over to a newer revision of its profile, so that an upgrade alerts nobody.

What the older revision did not read, or read in another way, is taken as it is now. All the rest
is judged as ever.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from monitor.drift import losses
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES
from monitor.model.observation import WHOLE, Finding, Observation
from monitor.model.standing import Standing
from monitor.model.terms import Term, Terms
from monitor.secrets.masking import MASK
from monitor.text.patterns import first_match


def carry_over(
    standings: dict[str, Standing], findings: dict[str, Finding], seen: Observation, revision: int
) -> tuple[dict[str, Standing], set[str]]:
    """The standings of that older revision, and the keys of the findings that have day one."""
    revised = [each for each in seen.revised if each.revision > revision]
    whole = [each.pattern for each in revised if each.terms == WHOLE]
    carried, day_one = dict(standings), set()
    masked = [key for key in standings.keys() - findings.keys() if not standings[key].loss]
    for key, finding in findings.items():
        if key not in carried and (old := _masked_otherwise(key, masked)):
            masked.remove(old)
            carried[key] = replace(carried.pop(old), id=finding.id)
        standing = carried.get(key)
        if not finding.known or (standing and standing.loss and standing.loss.remains is None):
            continue
        if first_match(whole, key) and not (standing and standing.loss):
            carried.pop(key, None)
            day_one.add(key)
        elif standing:
            names = [each.terms for each in revised if first_match([each.pattern], key)]
            carried[key] = _with_terms_reread(standing, finding, names)
    return carried, day_one


def restated(standing: Standing, finding: Finding | None, check: CheckContext) -> Standing:
    """With its confirmed loss as this revision describes it, so that it is not told again."""
    loss = standing.loss
    if loss is None:
        return standing
    found = [each for each in losses.find(standing, finding, check) if each.type in LOSSES]
    old, new = {each.id for each in loss.change.losses}, {each.id for each in found}
    reads_more = loss.remains and any(each.is_of_terms and each.id not in old for each in found)
    if old <= new and not reads_more:
        return standing
    worse = losses.worse_since(loss, finding, check) if finding else set()
    # With no variant, what has got worse since the last check matches nothing, and is told.
    details = tuple(
        replace(each, variant="") if each.place in worse else each
        for each in found
        if each.type.gravity <= loss.change.change.gravity
    )
    change = replace(loss.change, details=details or loss.change.details)
    return replace(standing, loss=replace(loss, change=change))


def _with_terms_reread(standing: Standing, finding: Finding, names: Sequence[str]) -> Standing:
    now = {term.name: term for term in finding.terms}
    baseline, loss = standing.baseline, standing.loss
    # A term with a confirmed loss keeps its baseline, for as long as that term is read at all.
    subjects = {each.subject for each in loss.change.losses} if loss else set()
    lost = {name for name in subjects if name in now or not (name and first_match(names, name))}
    loss = loss if lost else None

    def reread(terms: Terms, keep: set[str]) -> Terms:
        def is_revised(name: str) -> bool:
            return name not in keep and first_match(names, name) is not None

        kept = [now[t.name] if _is_alike(t, now.get(t.name)) else t for t in terms]
        new = [term for term in finding.terms if finding.holds and is_revised(term.name)]
        return (*(term for term in kept if not is_revised(term.name)), *new)

    if baseline and not baseline.unreviewed:
        baseline = replace(baseline, terms=reread(baseline.terms, lost))
    if loss and loss.remains:
        loss = replace(loss, remains=replace(loss.remains, terms=reread(loss.remains.terms, lost)))
    return replace(standing, baseline=baseline, loss=loss, terms=reread(standing.terms, set()))


def _masked_otherwise(key: str, gone: Sequence[str]) -> str | None:
    """The key that an older masker gave the same finding."""
    return next((old for old in gone if _differs_only_in_masks(old, key)), None)


def _is_alike(old: Term, new: Term | None) -> bool:
    return new is not None and _differs_only_in_masks(_text_of(old), _text_of(new))


def _text_of(term: Term) -> str:
    return term.schema.source if term.schema else "\n".join(term.values)


def _differs_only_in_masks(old: str, new: str) -> bool:
    """A mask that has gone stood for one word, so it lets no sentence in."""
    if old == new or not (MASK in old or MASK in new):
        return False
    return _fits(new, old, "(?s:.)") or _fits(old, new, r"\S")


def _fits(masked: str, text: str, character: str) -> bool:
    first, *rest = map(re.escape, masked.split(MASK))
    # Atomic groups take each next part where it first comes, which keeps the time linear.
    middle = "".join(f"(?>{character}{{1,500}}?{part})" for part in rest[:-1])
    pattern = f"{first}{middle}{character}{{1,500}}{rest[-1]}" if rest else first
    return re.fullmatch(pattern, text) is not None
