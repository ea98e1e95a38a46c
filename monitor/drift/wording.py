"""Putting in words what the other modules have decided."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from monitor.drift import terms
from monitor.drift.context import CheckContext
from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.observation import (
    CERTIFICATE,
    WHOLE,
    Finding,
    Lifetime,
    Observation,
    Outcome,
)
from monitor.model.profile import Profile
from monitor.model.site import Site
from monitor.model.standing import Standing
from monitor.model.status import WatchStatus
from monitor.model.terms import Rule
from monitor.product import NAME
from monitor.profiles import PROFILES
from monitor.render.accepting import accept_line
from monitor.render.details import before_and_after
from monitor.render.reproduce import with_access
from monitor.text.strings import clip, counted
from monitor.text.times import duration, to_second


def in_order(profile: Profile, changes: Iterable[Change]) -> tuple[Change, ...]:
    """What agents rely on before the checks that it rests on, and then the gravest first."""
    return tuple(sorted(changes, key=lambda c: (profile.kind(c.kind).role, -c.change.gravity)))


def reproduce(site: Site, profile: str, key: str = "") -> str:
    """A shell line that shows what the site lists under a profile, or one finding of it."""
    described, target = PROFILES[profile], site.targets.get(profile)
    line = target.reproduce(site, key) if target else ""
    if not line and site.url:
        line = f"curl -i {shlex.quote(site.url + (described.manifest or '/'))}"
    return with_access(line, site, described.signs_in) or f"{NAME} recheck {shlex.quote(site.name)}"


def loss(
    standing: Standing, finding: Finding | None, details: Sequence[Detail], check: CheckContext
) -> Change:
    """`details` has the gravest first."""
    baseline, lead = standing.baseline, details[0]
    is_new = lead.type is ChangeType.EXPANDED and lead.subject == WHOLE
    earlier = standing.arrived_after if is_new else baseline.version if baseline else ""
    versions = (earlier, check.observation.version)
    change = Change(
        standing.kind,
        standing.id,
        lead.type,
        before=baseline.observed if baseline else "",
        reproduce=_line_for(standing, finding, check),
        fix=_fix(standing, lead.type, check.site),
        details=tuple(details),
        versions=versions if all(versions) and len(set(versions)) > 1 else None,
    )
    if finding is None:
        after = "not offered" if standing.placeholder else "no longer listed"
        note = check.observation.note
        after = f"{after}: {note}" if note else after
        if absence := check.observation.absence(standing.key):
            after, change = absence.observed, replace(change, reproduce=absence.reproduce)
        return replace(change, before=change.before if baseline else "required", after=after)
    of_terms = [each for each in details if _is_of_terms(each)]
    before, after = before_and_after([each for each in of_terms if each.type in LOSSES])
    if _is_of_terms(lead):
        return replace(change, before=before, after=after)
    if lead.type is ChangeType.EXPANDED:
        return replace(change, before="not offered", after=_joined("newly offered", after))
    return replace(
        change,
        before=_joined(change.before, before),
        after=_joined(finding.observed, after),
        expected=finding.expected,
        fix=finding.fix or change.fix,
        request=finding.request,
        because=finding.because,
    )


def for_history(
    was: Standing, now: Standing, finding: Finding | None, check: CheckContext
) -> Change | None:
    """What this check saw of a finding that the one before did not."""
    shortfall = now.shortfall
    if shortfall and _is_news(shortfall, was.shortfall):
        return shortfall
    if finding is None:
        return None
    if now.problem and not shortfall and now.problem is not was.problem:
        return _problem(finding, now.problem, was)
    if was.problem and not now.problem:
        before = was.shortfall.after if was.shortfall else str(was.problem)
        return Change(finding.kind, finding.id, ChangeType.RECOVERED, before, finding.observed)
    kind = check.profile.kind(finding.kind)
    edits = list(terms.compare(was.terms, finding.terms, kind, check.comparisons))
    if edits:
        return edit(finding, edits)
    baseline = was.baseline
    if (
        baseline
        and finding.outcome is not baseline.outcome
        and not (now.problem or was.streak.count)
    ):
        return Change(
            finding.kind, finding.id, ChangeType.EDITED, baseline.observed, finding.observed
        )
    return None


def edit(finding: Finding, details: Sequence[Detail]) -> Change:
    before, after = before_and_after(details)
    edits = tuple(replace(each, type=ChangeType.EDITED) for each in details)
    return Change(finding.kind, finding.id, ChangeType.EDITED, before, after, details=edits)


def addition(finding: Finding) -> Change:
    return Change(finding.kind, finding.id, ChangeType.ADDED, after=finding.observed)


def removal(standing: Standing) -> Change:
    """Something went that nobody relied on."""
    return Change(standing.kind, standing.id, ChangeType.EDITED, "listed", "no longer listed")


def expiring(life: Lifetime, check: CheckContext) -> Change:
    left = duration(life.ends - check.observation.observed_at)
    if life.file:
        line = f"openssl x509 -noout -enddate -in {shlex.quote(life.file)}"
        fix = "Renew the monitor's client_cert. The new file is used from the next check on."
    elif life.kind == CERTIFICATE:
        origin = (
            f"https://{life.served_by.removesuffix(':443')}" if life.served_by else check.site.key
        )
        line = with_access(f"curl -vI {shlex.quote(origin)}", check.site, check.profile.signs_in)
        fix = "Renew the certificate."
    else:
        line = reproduce(check.site, check.profile.name)
        fix = f"Publish fresh evidence for the {life.kind}."
    return Change(
        life.kind,
        life.id,
        ChangeType.EXPIRING,
        before=f"valid from {to_second(life.starts)}",
        after=f"ends at {to_second(life.ends)}, {left} after this check",
        reproduce=line,
        fix=fix,
    )


def remark(observation: Observation, status: WatchStatus) -> tuple[str, str]:
    """What a valid manifest leaves open, where no loss says more, and where to look."""
    doubts = [finding for finding in observation.findings if not (finding.ok or finding.because)]
    lost = status.baseline.lost
    kinds = {
        "could not be judged": [f for f in doubts if not f.known],
        "skipped": [f for f in doubts if f.outcome is Outcome.SKIPPED and not lost],
        "with expired evidence": [f for f in doubts if f.expired and not lost],
    }
    for words, found in kinds.items():
        if found:
            example = f"{clip(found[0].key, 80)} ({found[0].observed})"
            return f"{counted(len(found), 'finding')} {words}", f"First: {example}."
    unread = [each.observed for each in observation.absences if not each.known]
    is_open = unread and status.inconclusive
    return f"Not all could be read: {'; '.join(unread)}." if is_open else "", ""


def _line_for(standing: Standing, finding: Finding | None, check: CheckContext) -> str:
    """The finding's own, or that of the document which lists it, or the profile's."""
    if finding and finding.reproduce:
        return finding.reproduce
    source = finding.source if finding else standing.source
    listing = (each.reproduce for each in check.observation.findings if each.key == source)
    return (source and next(listing, "")) or reproduce(check.site, check.profile.name, standing.key)


def _fix(standing: Standing, type_: ChangeType, site: Site) -> str:
    accept = accept_line(site.name)
    if type_ in (ChangeType.REDEFINED, ChangeType.EXPANDED):
        return f"Review the change. If it is fine, run {accept}."
    held = standing.baseline.terms if standing.baseline and type_ is ChangeType.WITHDRAWN else ()
    urls = (v for term in held if term.rule is Rule.PROMISE for v in term.values if "://" in v[:8])
    what = next((f"it at {clip(url, 300)}" for url in urls), "it")
    if standing.required_by:
        verb = "Restore" if standing.baseline else "Publish"
        return f"{verb} {what}, or take it out of `require`."
    return f"Restore {what}. If this is meant, run {accept}."


def _is_of_terms(detail: Detail) -> bool:
    return detail.subject != WHOLE and detail.type is not ChangeType.REGRESSED


def _is_news(shortfall: Change, earlier: Change | None) -> bool:
    if earlier is None or earlier.change is not shortfall.change:
        return True
    # A loss from database format 1 has no details to go by.
    return bool(earlier.details) and earlier.losses != shortfall.losses


def _problem(finding: Finding, problem: ChangeType, standing: Standing) -> Change:
    """A failure that is no loss."""
    return Change(
        finding.kind,
        finding.id,
        problem,
        before=standing.baseline.observed if standing.baseline else "",
        after=finding.observed,
        expected=finding.expected,
        reproduce=finding.reproduce,
        fix=finding.fix,
        request=finding.request,
        because=finding.because,
    )


def _joined(*parts: str) -> str:
    return "; ".join(filter(None, parts))
