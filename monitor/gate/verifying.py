"""`verify`: checking a site until it is sure what is lost from its locked baselines."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from monitor.checking.confirming import until_settled
from monitor.drift.verdict import verdict
from monitor.gate.memory import MemoryLedger, unread_parts
from monitor.gate.review import Section
from monitor.model.observation import Finding, ManifestStatus, Observation, Verdict
from monitor.model.site import Site
from monitor.model.standing import Baseline
from monitor.text.strings import clip

#: The first revision of any profile to record the parts that it could not read.
_RECORDS_UNREAD = 2

Check = Callable[[Site, str], Awaitable[Observation]]


class Verified(NamedTuple):
    #: One for each profile. Its unread parts are those that the lock file does not record.
    sections: list[Section]
    #: A check that matters was inconclusive.
    doubted: bool


def for_one_run(site: Site) -> Site:
    """One blip must not fail a build, and someone is waiting for the answer."""
    return replace(site, confirm=min(max(site.confirm, 2), 3))


async def verify(site: Site, baselines: Mapping[str, Baseline], check: Check) -> Verified:
    site = replace(for_one_run(site), profiles=tuple(p for p in site.profiles if p in baselines))
    ledger = MemoryLedger(site, baselines)

    unread: dict[str, list[Finding]] = {}
    failing: dict[str, list[Finding]] = {}

    async def look(site: Site, profile: str) -> tuple[Observation, bool]:
        judged = await ledger.record(seen := await check(site, profile))
        doubted = 0 < judged.state.status.inconclusive < site.confirm
        failing[profile] = ledger.failing(seen)
        is_first = profile not in unread
        unread[profile] = _newly_unread(
            ledger, baselines[profile], unread_parts(site, seen), profile
        )
        doubted = doubted or (is_first and bool(unread[profile]))
        return seen, not (doubted or judged.undecided or ledger.unconfirmed(profile))

    await until_settled(site, site.profiles, look)
    statuses = {profile: ledger.latest[profile].state.status for profile in site.profiles}
    doubts = {profile: _doubt(ledger, profile) for profile in site.profiles}
    sections = []
    for profile, status in statuses.items():
        unknown = doubts[profile] or (ledger.latest[profile].note if status.inconclusive else "")
        changes = ledger.changes(profile)
        found = Section(profile, changes, site.name, unknown, unread[profile], failing[profile])
        sections.append(found)
    is_doubted = any(doubts.values()) or verdict(site, statuses, lost=False) is Verdict.UNKNOWN
    return Verified(sections, is_doubted)


def _newly_unread(
    ledger: MemoryLedger, baseline: Baseline, parts: list[Finding], profile: str
) -> list[Finding]:
    is_older = baseline.standings and baseline.revision < _RECORDS_UNREAD
    if is_older and not ledger.turned_unreadable(profile):
        return []
    recorded = set(baseline.unread)
    return [each for each in parts if each.id not in recorded]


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
