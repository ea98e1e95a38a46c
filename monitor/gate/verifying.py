"""`verify`: checking a site until it is sure what is lost from its locked baselines."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from monitor.checking.confirming import until_settled
from monitor.drift.verdict import verdict
from monitor.gate.memory import MemoryLedger
from monitor.model.change import Change
from monitor.model.observation import ManifestStatus, Observation, Verdict
from monitor.model.site import Site
from monitor.model.standing import Baseline
from monitor.text.strings import clip

Check = Callable[[Site, str], Awaitable[Observation]]


class Verified(NamedTuple):
    verdict: Verdict
    #: By profile.
    changes: dict[str, list[Change]]
    #: By profile: why it could not be judged.
    unknown: dict[str, str]


def for_one_run(site: Site) -> Site:
    """One blip must not fail a build, and someone is waiting for the answer."""
    return replace(site, confirm=min(max(site.confirm, 2), 3))


async def verify(site: Site, baselines: Mapping[str, Baseline], check: Check) -> Verified:
    site = replace(for_one_run(site), profiles=tuple(p for p in site.profiles if p in baselines))
    ledger = MemoryLedger(site, baselines)

    async def look(site: Site, profile: str) -> tuple[Observation, bool]:
        judged = await ledger.record(seen := await check(site, profile))
        doubted = 0 < judged.state.status.inconclusive < site.confirm
        return seen, not (doubted or judged.undecided or ledger.unconfirmed(profile))

    await until_settled(site, site.profiles, look)
    statuses = {profile: ledger.latest[profile].state.status for profile in site.profiles}
    doubts = {profile: _doubt(ledger, profile) for profile in site.profiles}
    found = verdict(site, statuses, lost=any(map(ledger.losses, site.profiles)))
    if any(doubts.values()):
        found = Verdict.worst((found, Verdict.UNKNOWN))
    unknown = {
        profile: doubts[profile] or ledger.latest[profile].note
        for profile, status in statuses.items()
        if (status.inconclusive or doubts[profile]) and not ledger.losses(profile)
    }
    return Verified(found, {each: ledger.changes(each) for each in site.profiles}, unknown)


def _doubt(ledger: MemoryLedger, profile: str) -> str:
    """Why checks that were conclusive are no pass, even with no loss."""
    judged = ledger.latest[profile]
    status = judged.state.status
    if status.inconclusive:
        return ""
    if keys := ledger.unconfirmed(profile):
        return f"The answers differ from one look to the next, for {clip(', '.join(keys), 200)}."
    # The finding that would say so may be one that `only` or `ignore` kept out of the lock file.
    is_hidden = status.baseline.exists and status.latest.reading is not ManifestStatus.WHOLE
    return (judged.note or "It could not be read whole.") if is_hidden else ""
