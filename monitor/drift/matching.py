"""Which standing each finding belongs to, where an id can be re-spelt or stand in two documents."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from monitor.drift.scope import naming
from monitor.model.observation import Finding, ManifestStatus, Observation, qualified, unqualified
from monitor.model.profile import FindingKind, Profile
from monitor.model.site import Site
from monitor.model.standing import Standing, Standings


def match(
    site: Site, profile: Profile, standings: Standings, observation: Observation
) -> tuple[dict[str, Standing], dict[str, Finding]]:
    """Both by key, with one key for a finding and its standing."""
    known = {standing.key: standing for standing in standings}
    # A site that never offered the profile may pass a check by chance, with a 404 in JSON.
    if observation.reading is ManifestStatus.ABSENT and not any(each.is_real for each in standings):
        return known, {}
    findings = {finding.key: finding for finding in observation.findings}
    for kind in profile.kinds:
        if kind.identity:
            _match_by_identity(site, kind, known, findings, observation)
    return known, findings


def _match_by_identity(
    site: Site,
    kind: FindingKind,
    known: dict[str, Standing],
    findings: dict[str, Finding],
    observation: Observation,
) -> None:
    """Changes the ids in `known` and `findings` that differ for the same thing."""
    settled = {key for key, f in findings.items() if key in known and _is_same(kind, known[key], f)}
    gone = {key: s for key, s in known.items() if key not in settled and s.kind == kind.name}
    new = {key: f for key, f in findings.items() if key not in settled and f.kind == kind.name}
    for key in new:
        del findings[key]
    for standing, finding in _pairs(gone, new, kind, observation):
        # An incident or the config knows it by its old id.
        is_named = standing.loss or standing.required_by or _loses_name(site, standing, finding)
        keeps_id = is_named or finding.key in known
        matched = replace(finding, id=standing.id) if keeps_id else finding
        findings[matched.key] = matched
        known[matched.key] = replace(known.pop(standing.key), id=matched.id, source=matched.source)
    for key, finding in new.items():
        if key not in known:
            findings[key] = finding
        elif not observation.has_unread_source(known[key].source):
            other = replace(finding, id=qualified(finding.id, finding.source))
            findings[other.key] = other


def _is_same(kind: FindingKind, standing: Standing, finding: Finding) -> bool:
    before, after = _addresses(kind, standing), _addresses(kind, finding)
    return standing.source == finding.source and (not before or not set(before).isdisjoint(after))


def _addresses(kind: FindingKind, each: Standing | Finding) -> tuple[str, ...]:
    """Those of its baseline, if it has one, so that a return to them is a recovery."""
    terms = (each.baseline or each).terms if isinstance(each, Standing) else each.terms
    return next((term.values for term in terms if term.name == kind.address_term), ())


def _loses_name(site: Site, standing: Standing, finding: Finding) -> bool:
    """Whether the config would treat it otherwise under its new id."""
    lists = (site.only, site.ignore, *site.tolerate.values())
    return any(naming(each, standing.key) and not naming(each, finding.key) for each in lists)


def _pairs(
    gone: dict[str, Standing], new: dict[str, Finding], kind: FindingKind, observation: Observation
) -> Iterator[tuple[Standing, Finding]]:
    """Takes each pair out of `gone` and `new`: first within a document, then what has moved."""
    for moved, names in product((False, True), (_addresses, _id, _identity, _id_as_address)):
        candidates: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        for key, standing in gone.items():
            if not (moved and observation.has_unread_source(standing.source)):
                for name in names(kind, standing):
                    candidates["" if moved else standing.source, name].append(key)
        for key, finding in list(new.items()):
            for name in names(kind, finding):
                waiting = candidates["" if moved else finding.source, name]
                while waiting and key in new:
                    if (found := waiting.popleft()) in gone:
                        yield gone.pop(found), new.pop(key)


def _id(_: FindingKind, each: Standing | Finding) -> tuple[str, ...]:
    return (unqualified(each.id, each.source),)


def _identity(kind: FindingKind, each: Standing | Finding) -> tuple[str, ...]:
    return tuple(map(kind.identity or str, _id(kind, each)))


def _id_as_address(kind: FindingKind, each: Standing | Finding) -> tuple[str, ...]:
    """For a baseline of a revision that had no addresses."""
    return _addresses(kind, each) or _identity(kind, each)
