"""Checking sites now for `lock` and `verify`, always on this machine."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from monitor.checking.comparing import compare_schemas
from monitor.checking.recheck import recheck
from monitor.drift import gate, scope
from monitor.drift.watch import Ruling
from monitor.gate.lock_file import Baseline
from monitor.model.change import LOSSES, Change
from monitor.model.config import Settings
from monitor.model.observation import Observation, Reading, Verdict
from monitor.model.site import PROGRAMS, PROGRAMS_AT_ONCE, Site
from monitor.model.standing import Standing
from monitor.net import Network
from monitor.process.offload import OffloadError
from monitor.text.patterns import first_match
from monitor.text.strings import clip

#: Someone is waiting for the answer, so `retry` and `confirm` count only up to these.
LONGEST_PAUSE = 2.0
MOST_CONFIRMATIONS = 3
_ALL = "*"


class Locked(NamedTuple):
    baseline: Baseline
    #: The keys of the findings that fail, and so are not in it.
    left_out: list[str]
    #: Why the watch could not be seen whole. The baseline is then empty.
    unknown: str = ""
    #: What the site refused to show, and so is not in it: keys, or the profile's name.
    denied: tuple[str, ...] = ()


class Verified(NamedTuple):
    verdict: Verdict
    #: By profile.
    changes: dict[str, list[Change]]
    #: By profile: why it could not be judged.
    unknown: dict[str, str]


class Checks:
    def __init__(self, settings: Settings) -> None:
        self._network = Network(settings.contact, settings.exclude)
        self._sites = asyncio.Semaphore(settings.fixed_concurrency)
        self._programs = asyncio.Semaphore(PROGRAMS_AT_ONCE)

    async def lock(self, site: Site, profile: str) -> Locked:
        """What holds now. What fails or cannot be seen gets a second look."""
        for attempt in range(_confirmations(site)):
            seen = await self._check(site, profile, attempt)
            failing = [f.key for f in seen.findings if seen.reading is Reading.WHOLE and f.fails]
            if not (failing or _blind_spot(site, seen)):
                break
        if unknown := _blind_spot(site, seen):
            return Locked(Baseline(), [], unknown)
        standings = gate.first_baseline(site, seen, {}).standings
        held = tuple(each for each in standings if each.baseline and not each.placeholder)
        denied = tuple(profile if each == _ALL else each for each in seen.denied)
        return Locked(Baseline(held, seen.documents), failing, denied=denied)

    async def verify(self, site: Site, baselines: Mapping[str, Baseline]) -> Verified:
        """A loss counts only if every look at the site finds it, as it must for the daemon."""
        seen: dict[str, Observation] = {}
        rulings: dict[str, Ruling] = {}
        #: By profile: the keys that were lost, for each look that could judge it.
        looks: dict[str, list[set[str]]] = {profile: [] for profile in site.profiles}
        unsettled, needed = list(site.profiles), _confirmations(site)
        for attempt in range(2 * needed):
            found = await asyncio.gather(*(self._check(site, each, attempt) for each in unsettled))
            seen |= zip(unsettled, found, strict=True)
            for profile in unsettled:
                ruling = await _judge(site, profile, baselines, seen)
                lost = {change.key for change in gate.alerting(ruling)}
                rulings[profile] = ruling
                if lost or not ruling.watch.status.inconclusive:
                    looks[profile].append(lost)
            unsettled = [
                each for each in unsettled if not _is_settled(looks[each], attempt, needed)
            ]
            if not unsettled:
                break
        return _conclude(site, rulings, looks, needed)

    async def _check(self, site: Site, profile: str, attempt: int) -> Observation:
        if attempt:
            await asyncio.sleep(min(site.retry, LONGEST_PAUSE))
        async with self._programs if site.pool(profile) == PROGRAMS else self._sites:
            return await recheck(self._network, site, profile)


def _confirmations(site: Site) -> int:
    return min(max(site.confirm, 2), MOST_CONFIRMATIONS)


def _blind_spot(site: Site, seen: Observation) -> str:
    """What keeps an observation from showing all that the site offers us."""
    is_optional = seen.profile in site.optional
    if seen.reading is Reading.ABSENT:
        return seen.note if seen.denied and not is_optional else ""
    if seen.reading is not Reading.WHOLE:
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


async def _judge(
    site: Site, profile: str, baselines: Mapping[str, Baseline], seen: dict[str, Observation]
) -> Ruling:
    baseline, observation = baselines[profile], seen[profile]
    try:
        pairs = gate.needed(site, baseline.standings, observation)
        comparisons = await compare_schemas(
            profile, pairs, baseline.documents | observation.documents
        )
    except OffloadError as error:
        comparisons = {}
        seen[profile] = observation = Observation.unseen(
            profile, observation.observed_at, str(error)
        )
    others: scope.Others = {
        name: (*baselines[name].standings, *(Standing(f.kind, f.id) for f in each.findings))
        for name, each in seen.items()
        if name != profile
    }
    return gate.judge(site, baseline.standings, observation, comparisons, others)


def _lasting(looks: list[set[str]], needed: int) -> set[str]:
    return set.intersection(*looks[-needed:]) if len(looks) >= needed else set()


def _is_settled(looks: list[set[str]], attempt: int, needed: int) -> bool:
    if not looks:
        return attempt + 1 >= needed
    return not looks[-1] or bool(_lasting(looks, needed))


def _conclude(
    site: Site,
    rulings: Mapping[str, Ruling],
    looks: Mapping[str, list[set[str]]],
    needed: int,
) -> Verified:
    changes, unknown, watches, any_lost = {}, {}, [], False
    for profile, ruling in rulings.items():
        lost, watch = _lasting(looks[profile], needed), ruling.watch
        found = gate.changes(ruling)
        changes[profile] = [each for each in found if each.change not in LOSSES or each.key in lost]
        if not lost and looks[profile] and looks[profile][-1]:
            keys = clip(", ".join(sorted(looks[profile][-1])), 200)
            note = f"The answers differ from one look to the next, for {keys}."
            watch = replace(watch, observed=note, status=replace(watch.status, inconclusive=1))
        if watch.status.inconclusive and not lost:
            unknown[profile] = watch.note
        watches.append(watch)
        any_lost = any_lost or bool(lost)
    return Verified(gate.verdict(site, watches, lost=any_lost), changes, unknown)
