"""`lock`: what a site offers now, as a baseline."""

from typing import NamedTuple

from msgspec.structs import replace

from monitor.checking.confirming import until_settled
from monitor.drift import scope
from monitor.gate.memory import between, day_one
from monitor.gate.verifying import Check, for_one_run
from monitor.model.observation import ManifestStatus, Observation, Outcome
from monitor.model.profile import Role
from monitor.model.site import Site
from monitor.model.standing import Baseline, Standing
from monitor.profiles import PROFILES
from monitor.text.patterns import first_match
from monitor.text.strings import clip

_ALL = "*"


class Locked(NamedTuple):
    baseline: Baseline = Baseline()
    #: Why the watch could not be seen whole. The baseline is then empty.
    unknown: str = ""
    #: Keys of findings: all that were seen, those that fail, and those that differ between looks.
    seen: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    unsteady: tuple[str, ...] = ()
    #: What the site refused to show, and so is not in the baseline: keys, or the profile's name.
    denied: tuple[str, ...] = ()
    #: Each request that was not sent, as its finding's key and the reason.
    skipped: tuple[str, ...] = ()
    #: Each of `Finding.warnings`, after its finding's key.
    warnings: tuple[str, ...] = ()


async def lock(site: Site, profile: str, check: Check, before: Baseline | None = None) -> Locked:
    """What fails or cannot be seen gets a second look, and so does text that must be reviewed."""
    looks: list[Observation] = []

    async def look(site: Site, profile: str) -> tuple[Observation, bool]:
        looks.append(seen := await check(site, profile))
        is_clean = not (_failing(seen) or _why_incomplete(site, seen))
        enough = bool(looks[1:]) or not PROFILES[profile].tells_brief_texts
        return seen, len(looks) >= site.confirm or (is_clean and enough)

    await until_settled(for_one_run(site), [profile], look)
    *earlier, seen = looks
    if unknown := _why_incomplete(site, seen):
        return Locked(unknown=unknown)
    unsteady = (await between(site, earlier[-1], seen)).losses(profile) if earlier else ()
    baseline = day_one(site, seen)
    if before and baseline.unread and before.revision == baseline.revision:
        baseline = await _with_last_read(site, baseline, before, seen)
    unsent = (each for each in seen.findings if each.request and each.outcome is Outcome.SKIPPED)
    return Locked(
        _watched(site, profile, baseline),
        seen=tuple(key for each in seen.findings for key in (each.key, each.parent) if key),
        failing=_failing(seen),
        unsteady=tuple(change.key for change in unsteady if change.key not in _failing(seen)),
        denied=tuple(profile if each == _ALL else each for each in seen.denied),
        skipped=tuple(f"{each.key} ({each.observed})" for each in unsent),
        warnings=tuple(f"{each.key}: {line}" for each in seen.findings for line in each.warnings),
    )


async def _with_last_read(
    site: Site, baseline: Baseline, before: Baseline, seen: Observation
) -> Baseline:
    """What cannot be read now stays as it was locked, to be judged when it comes back.

    A finding with a loss of its own does not: to lock it again is to approve that loss.
    """
    ledger = await between(site, before, seen)
    lost = {each.key for each in ledger.losses(seen.profile)}
    keys = ledger.turned_unreadable(seen.profile) - lost
    kept = (each for each in before.standings if each.key in keys)
    standings = {each.key: each for each in (*baseline.standings, *kept)}
    documents = before.documents | baseline.documents
    return replace(baseline, standings=tuple(standings.values()), documents=documents)


def _failing(seen: Observation) -> tuple[str, ...]:
    return tuple(
        each.key for each in seen.findings if seen.reading is ManifestStatus.WHOLE and each.fails
    )


def _watched(site: Site, profile: str, baseline: Baseline) -> Baseline:
    """Less what `only` and `ignore` leave out. A broken manifest alerts despite `only`."""

    def is_watched(standing: Standing) -> bool:
        is_check = PROFILES[profile].kind(standing.kind).role is Role.CHECK
        of_manifest = is_check and not standing.parent
        return scope.alerts(replace(site, only=()) if of_manifest else site, standing)

    held = (each for each in baseline.standings if each.baseline and not each.placeholder)
    return replace(baseline, standings=tuple(filter(is_watched, held)))


def _why_incomplete(site: Site, seen: Observation) -> str:
    """What keeps an observation from showing all that the site offers us."""
    is_optional = seen.profile in site.optional
    if seen.reading is ManifestStatus.ABSENT:
        return seen.note if seen.denied and not is_optional else ""
    if seen.reading is not ManifestStatus.WHOLE:
        # A site behind a sign-in may show nothing to the profiles that never sign in.
        if seen.denied and is_optional and site.credentials:
            return ""
        return seen.note or "It could not be read whole."
    reasons = {each.key: each.observed for each in seen.findings if not each.known}
    reasons |= {each.pattern: each.observed for each in seen.absences if not each.known}
    for pattern in seen.unread:
        reasons.setdefault(pattern, seen.note or "it could not be read whole")
    hidden = (key for key in reasons if not first_match((*seen.denied, *site.ignore), key))
    key = next(hidden, None)
    return f"{clip(key, 120)} could not be judged: {reasons[key]}" if key else ""
