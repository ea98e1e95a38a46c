"""Which standing each finding belongs to, where an id can be re-spelt or stand in two documents."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from monitor.model.observation import Finding, ManifestStatus, Observation, qualified, unqualified
from monitor.model.profile import Profile
from monitor.model.standing import Standing, Standings


def match(
    profile: Profile, standings: Standings, observation: Observation
) -> tuple[dict[str, Standing], dict[str, Finding]]:
    """Both by key, with one key for a finding and its standing."""
    known = {standing.key: standing for standing in standings}
    # A site that never offered the profile may pass a check by chance, with a 404 in JSON.
    if observation.reading is ManifestStatus.ABSENT and not any(each.is_real for each in standings):
        return known, {}
    findings = {finding.key: finding for finding in observation.findings}
    for kind in profile.kinds:
        if kind.identity:
            _match_by_identity(kind.name, kind.identity, known, findings, observation)
    return known, findings


def _match_by_identity(
    kind: str,
    identity: Callable[[str], str],
    known: dict[str, Standing],
    findings: dict[str, Finding],
    observation: Observation,
) -> None:
    """Changes the ids in `known` and `findings` that differ for the same thing."""
    settled = {key for key, f in findings.items() if key in known and known[key].source == f.source}
    gone = {key: s for key, s in known.items() if key not in settled and s.kind == kind}
    new = {key: f for key, f in findings.items() if key not in settled and f.kind == kind}
    for key in new:
        del findings[key]
    for standing, finding in _pairs(gone, new, identity, observation):
        # An incident or the config knows it by its old id.
        keeps_id = standing.loss or standing.required_by or finding.key in known
        matched = replace(finding, id=standing.id) if keeps_id else finding
        findings[matched.key] = matched
        known[matched.key] = replace(known.pop(standing.key), id=matched.id, source=matched.source)
    for key, finding in new.items():
        if key not in known:
            findings[key] = finding
        elif not observation.has_unread_source(known[key].source):
            other = replace(finding, id=qualified(finding.id, finding.source))
            findings[other.key] = other


def _pairs(
    gone: dict[str, Standing],
    new: dict[str, Finding],
    identity: Callable[[str], str],
    observation: Observation,
) -> Iterator[tuple[Standing, Finding]]:
    """Takes each pair out of `gone` and `new`: first within a document, then what has moved."""

    def place(each: Standing | Finding, exact: bool, moved: bool) -> tuple[str, str]:
        id_ = unqualified(each.id, each.source)
        return "" if moved else each.source, id_ if exact else identity(id_)

    for moved, exact in ((False, True), (False, False), (True, True), (True, False)):
        candidates = {
            place(standing, exact, moved): key
            for key, standing in gone.items()
            if not (moved and observation.has_unread_source(standing.source))
        }
        for key, finding in list(new.items()):
            if found := candidates.pop(place(finding, exact, moved), None):
                yield gone.pop(found), new.pop(key)
