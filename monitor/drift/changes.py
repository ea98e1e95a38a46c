"""The facts of each change that the other modules have decided on. `render/` words them."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from monitor.drift import losses, terms
from monitor.drift.context import CheckContext
from monitor.model.change import Change, ChangeType, ConfigUse, Detail, Remedy
from monitor.model.observation import CERTIFICATE, WHOLE, Finding, Lifetime
from monitor.model.profile import Profile
from monitor.model.standing import Standing
from monitor.model.terms import Rule
from monitor.render.reproduce import line_for, with_access
from monitor.text.times import duration, to_second


def in_order(profile: Profile, changes: Iterable[Change]) -> tuple[Change, ...]:
    """What agents rely on before the checks that it rests on, and then the gravest first."""
    return tuple(sorted(changes, key=lambda c: (profile.kind(c.kind).role, -c.change.gravity)))


def loss(
    standing: Standing, finding: Finding | None, details: Sequence[Detail], check: CheckContext
) -> Change:
    """`details` has the gravest first."""
    baseline, lead, seen = standing.baseline, details[0], check.observation
    is_new = lead.type is ChangeType.EXPANDED and lead.subject == WHOLE
    earlier = standing.arrived_after if is_new else baseline.version if baseline else ""
    versions = (earlier, seen.version)
    change = Change(
        standing.kind,
        standing.id,
        lead.type,
        reproduce=_line_for(standing, finding, check),
        details=tuple(details),
        versions=versions if all(versions) and len(set(versions)) > 1 else None,
        sizes=check.sizes,
        critical=_is_critical(standing, lead.type, check.profile),
        remedy=_remedy(standing, lead.type),
        url=_former_url(standing) if lead.type is ChangeType.WITHDRAWN else "",
    )
    if finding is None:
        after = "not offered" if standing.placeholder else "no longer listed"
        after = f"{after}: {seen.note}" if seen.note else after
        if absence := seen.absence(standing.key):
            after, change = absence.observed, replace(change, reproduce=absence.reproduce)
        return replace(change, before=baseline.observed if baseline else "required", after=after)
    if not (lead.is_of_terms or is_new):
        return _as_observed(change, finding, standing)
    change = replace(change, recheck_with=_recheck_with(change, check))
    if lead.is_of_terms:
        return change
    return replace(change, before="not offered", after="newly offered")


def for_history(
    was: Standing, now: Standing, finding: Finding | None, check: CheckContext
) -> Change | None:
    """What this check saw of a finding that the one before did not."""
    lost, earlier = now.latest_loss, was.latest_loss
    if lost and (earlier is None or earlier.losses != lost.losses):
        return lost
    if finding is None:
        return None
    if now.problem and not lost and now.problem is not was.problem:
        failure = Change(finding.kind, finding.id, now.problem, reproduce=finding.reproduce)
        return _as_observed(failure, finding, was)
    if was.problem and not now.problem:
        before = (earlier and earlier.after) or str(was.problem)
        return Change(finding.kind, finding.id, ChangeType.RECOVERED, before, finding.observed)
    kind = check.profile.kind(finding.kind)
    if edits := list(terms.compare(was.terms, finding.terms, kind, check.comparisons)):
        return edit(finding, edits)
    held = was.baseline
    if held and finding.outcome is not held.outcome and not (now.problem or was.streak.count):
        return Change(finding.kind, finding.id, ChangeType.EDITED, held.observed, finding.observed)
    return None


def edit(finding: Finding, details: Sequence[Detail]) -> Change:
    edits = tuple(replace(each, type=ChangeType.EDITED) for each in details)
    return Change(finding.kind, finding.id, ChangeType.EDITED, details=edits)


def addition(finding: Finding) -> Change:
    return Change(finding.kind, finding.id, ChangeType.ADDED, after=finding.observed)


def removal(standing: Standing) -> Change:
    """Something went that nobody relied on."""
    return Change(standing.kind, standing.id, ChangeType.EDITED, "listed", "no longer listed")


def expiring(life: Lifetime, check: CheckContext) -> Change:
    site, profile = check.site, check.profile
    if life.file:
        line = f"openssl x509 -noout -enddate -in {shlex.quote(life.file)}"
        remedy = Remedy.RENEW_CLIENT_CERT
    elif life.kind == CERTIFICATE:
        origin = f"https://{life.served_by.removesuffix(':443')}" if life.served_by else site.key
        line = with_access(f"curl -vI {shlex.quote(origin)}", site, profile.signs_in)
        remedy = Remedy.RENEW_CERTIFICATE
    else:
        line, remedy = line_for(site, profile), Remedy.RENEW_EVIDENCE
    left = duration(life.ends - check.observation.observed_at)
    return Change(
        life.kind,
        life.id,
        ChangeType.EXPIRING,
        before=f"valid from {to_second(life.starts)}",
        after=f"ends at {to_second(life.ends)}, {left} after this check",
        reproduce=line,
        remedy=remedy,
    )


def _as_observed(change: Change, finding: Finding, standing: Standing) -> Change:
    return replace(
        change,
        before=standing.baseline.observed if standing.baseline else "",
        after=finding.observed,
        expected=finding.expected,
        fix=finding.fix,
        request=finding.request,
        because=finding.because,
    )


def _is_critical(standing: Standing, type_: ChangeType, profile: Profile) -> bool:
    if type_ is ChangeType.WITHDRAWN and not standing.required_by:
        # A deprecation counts from when it was seen, whether or not it has been accepted.
        confirmed = standing.loss.change if standing.loss else None
        for seen in filter(None, (confirmed, standing.latest_loss)):
            if seen.change is type_:
                return seen.critical
            if any(each.subject == losses.LIFE_CYCLE for each in seen.details):
                return False
        if standing.baseline and standing.baseline.deprecated:
            return False
    return type_ in profile.kind(standing.kind).critical


def _remedy(standing: Standing, type_: ChangeType) -> Remedy:
    if type_.gravity <= ChangeType.RISKY.gravity:
        return Remedy.REVIEW
    if standing.required_by:
        return Remedy.RESTORE_REQUIRED if standing.baseline else Remedy.PUBLISH_REQUIRED
    return Remedy.RESTORE


def _former_url(standing: Standing) -> str:
    held = standing.baseline.terms if standing.baseline else ()
    urls = (v for term in held if term.rule is Rule.PROMISE for v in term.values if "://" in v[:8])
    return next(urls, "")


def _line_for(standing: Standing, finding: Finding | None, check: CheckContext) -> str:
    """The finding's own, or that of the document which lists it, or the profile's."""
    if finding and finding.reproduce:
        return finding.reproduce
    source = finding.source if finding else standing.source
    listing = (each.reproduce for each in check.observation.findings if each.key == source)
    return (source and next(listing, "")) or line_for(check.site, check.profile, standing.key)


def _recheck_with(change: Change, check: CheckContext) -> ConfigUse | None:
    """`check` knows no baseline, so it would pass a finding that is new or has other terms."""
    site = check.site
    target = site.targets.get(check.profile.name)
    if target and change.reproduce in (target.reproduce(site, key) for key in (change.key, "")):
        return target.config_use(site)
    return None
