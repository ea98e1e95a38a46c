"""Carrying a baseline over to a newer revision of its profile, so that an upgrade alerts nobody.

What the older revision did not read, or read in another way, is taken as it is now. All the rest
is judged as ever.
"""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from monitor.drift import losses, remasked
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES
from monitor.model.incident import Incident
from monitor.model.observation import WHOLE, Finding, Observation
from monitor.model.standing import Standing
from monitor.model.terms import Rule, Term, Terms
from monitor.text.patterns import first_match


def carry_over(
    standings: dict[str, Standing], findings: dict[str, Finding], seen: Observation, revision: int
) -> tuple[dict[str, Standing], set[str]]:
    """The standings of that older revision, and the keys of the findings that have day one."""
    revised = [each for each in seen.revised if each.revision > revision]
    whole = [each.pattern for each in revised if each.terms == WHOLE]
    carried, day_one = dict(standings), set()
    for old, new in remasked.names(standings, findings).items():
        carried[new] = replace(carried.pop(old), id=findings[new].id)
    for key, finding in findings.items():
        standing = carried.get(key)
        if not finding.known or (standing and standing.loss and standing.loss.remains is None):
            continue
        # A failure that the baseline does not have may have been there all along.
        is_unheld = finding.fails and not (standing and standing.expected)
        patterns = [each.pattern for each in revised] if is_unheld else whole
        if first_match(patterns, key) and not (standing and standing.loss):
            carried.pop(key, None)
            day_one.add(key)
        elif standing:
            names = [each.terms for each in revised if first_match([each.pattern], key)]
            renamed = _with_texts_renamed(standing, finding)
            carried[key] = _with_terms_reread(renamed, finding, names)
    return carried, day_one


def restated(standing: Standing, finding: Finding | None, check: CheckContext) -> Standing:
    """With its confirmed loss as this revision describes it, so that it is not told again."""
    loss = standing.loss
    if loss is None:
        return standing
    found = [each for each in losses.find(standing, finding, check) if each.type in LOSSES]
    old, new = {each.id for each in loss.change.losses}, {each.id for each in found}
    reads_more = loss.remains and any(each.is_of_terms and each.id not in old for each in found)
    if old <= new and not reads_more and loss.change.id == standing.id:
        return standing
    worse = losses.worse_since(loss, finding, check) if finding else set()
    # With no variant, what has got worse since the last check matches nothing, and is told.
    details = tuple(
        replace(each, variant="") if each.place in worse else each
        for each in found
        if each.type.gravity <= loss.change.change.gravity
    )
    change = replace(loss.change, id=standing.id, details=details or loss.change.details)
    # In its old words, the latest loss would look like a text that came and went.
    latest = standing.latest_loss if standing.streak.count else standing.latest_loss and change
    return replace(standing, loss=replace(loss, change=change), latest_loss=latest)


def with_new_keys(incident: Incident, keys: Collection[str], restated: Collection[str]) -> Incident:
    """An open incident follows a finding whose name is masked otherwise. `keys` are all of them."""
    gone = [key for key in incident.outstanding if key not in keys]
    new = remasked.names(gone, [key for key in restated if key not in incident.outstanding])
    return replace(
        incident,
        changes=tuple(
            replace(each, id=new.get(each.key, each.key).partition(":")[2])
            for each in incident.changes
        ),
        outstanding=tuple(new.get(key, key) for key in incident.outstanding),
        told={new.get(key, key): told for key, told in incident.told.items()},
    )


def _with_texts_renamed(standing: Standing, finding: Finding) -> Standing:
    """Revision 1 had a term `description of argument x`. Now `argument x` has `description: …`.

    Left under its old name, an open loss would resolve with the text still on the site.
    """
    baseline, loss = standing.baseline, standing.loss
    if not (baseline and loss and loss.remains):
        return standing
    now = {term.name: term for term in finding.terms}
    gone = (each.subject for each in loss.change.losses if each.is_text and each.subject not in now)
    places = ((old, old.partition(" of ")[2].removeprefix("the ")) for old in gone)
    moves = {old: new for old, new in places if new in now}

    def moved(terms: Terms) -> Terms:
        found = {term.name: term for term in terms}
        for old, new in moves.items():
            label = old.partition(" of ")[0] + ": "
            texts = [label + text for text in found.pop(old).values if text] if old in found else []
            others = (text for text in now[new].values if not text.startswith(label))
            found[new] = Term(Rule.WORDING, new, tuple(sorted((*texts, *others))))
        return tuple(found.values())

    details = (replace(d, subject=moves.get(d.subject, d.subject)) for d in loss.change.details)
    change = replace(loss.change, details=tuple(details))
    remains = replace(loss.remains, terms=moved(loss.remains.terms))
    return replace(
        standing,
        baseline=replace(baseline, terms=moved(baseline.terms)),
        loss=replace(loss, change=change, remains=remains),
    )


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

        kept = remasked.terms(terms, now)
        new = [term for term in finding.terms if finding.holds and is_revised(term.name)]
        return (*(term for term in kept if not is_revised(term.name)), *new)

    if baseline and not baseline.unreviewed:
        baseline = replace(baseline, terms=reread(baseline.terms, lost))
    if loss and loss.remains:
        loss = replace(loss, remains=replace(loss.remains, terms=reread(loss.remains.terms, lost)))
    return replace(standing, baseline=baseline, loss=loss, terms=reread(standing.terms, set()))
