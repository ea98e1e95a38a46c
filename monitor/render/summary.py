"""An incident's changes in one line."""

from collections.abc import Mapping, Sequence

from monitor.model.change import Change, ChangeType, Detail
from monitor.model.incident import Incident
from monitor.model.observation import WHOLE
from monitor.model.profile import DECLARED, Role
from monitor.profiles import PROFILES, kind_of
from monitor.render.details import before_and_after, sentence
from monitor.text.strings import clip, counted


def title(incident: Incident) -> str:
    """`shop: affordance checkout regressed (GET /cart answered 500)`

    While the incident is open, it names only what is still lost.
    """
    if incident.summary or not (incident.site and incident.profile):
        return incident.summary
    name, changes = incident.site.name, incident.lost or incident.changes
    if versions := next((change.versions for change in changes if change.versions), None):
        name += " ({} → {})".format(*(clip(version, 40) for version in versions))
    what = what_changed(
        incident.profile, changes, of_manifest=incident.of_manifest, new=incident.told
    )
    return f"{name}: {what}"


def what_changed(
    profile: str,
    changes: Sequence[Change],
    *,
    of_manifest: bool = False,
    new: Mapping[str, Sequence[Detail]] | None = None,
    quote: bool = True,
) -> str:
    """Without `quote`, a changed text is only named.

    `new` has, by key, the details that no earlier incident told of. The reason is one of those.
    """
    lead = changes[0]
    if changes[1:] and (cause := _only_cause(changes)):
        some = f"{counted(len(changes), lead.kind)} {lead.change}"
        return f"{some} through {clip(cause, 80)} ({clip(sentence(lead.losses[0]), 160)})"
    kind = kind_of(profile, lead.kind)
    by_key = {change.key: change for change in changes}
    root = next((by_key[key] for key in lead.because if key in by_key), lead)
    others = sum(change.key not in lead.because for change in changes[1:])
    reason = clip(_reason(root, (new or {}).get(root.key, ()), quote).rstrip("."), 160)
    if of_manifest and kind.role is Role.CHECK:
        return f"the {PROFILES[profile].title} manifest {lead.change} ({reason})"
    if kind.declared:
        reason += f"; {DECLARED}"
    more = f", and {counted(others, 'more change')}" if others else ""
    return f"{lead.kind} {clip(lead.id, 80)} {lead.change} ({reason}){more}"


def what_broke(incident: Incident) -> str:
    """For one with changes, without the site's name. While it is open, only what is still lost."""
    assert incident.profile
    lost = incident.lost or incident.changes
    return what_changed(incident.profile, lost, of_manifest=incident.of_manifest, quote=False)


def _only_cause(changes: Sequence[Change]) -> str:
    """The shared component in which all their losses lie, if there is one."""
    found = {(c.kind, c.change, each.cause) for c in changes for each in c.losses}
    return found.pop()[2] if len(found) == 1 and all(c.losses for c in changes) else ""


def _reason(change: Change, new: Sequence[Detail], quote: bool) -> str:
    ids = {detail.id for detail in new}
    detail = min(change.losses, key=lambda each: each.id not in ids, default=None)
    if not quote and change.change.gravity <= ChangeType.REDEFINED.gravity and detail:
        return "newly offered" if detail.subject == WHOLE else f"{detail.label} changed"
    if detail and detail.subject != WHOLE and (detail.before, detail.after) != (None, None):
        return sentence(detail)
    after = before_and_after(change)[1]
    if change.request and after.startswith("status "):
        return f"{change.request} answered {after.removeprefix('status ')}"
    return f"{change.request}: {after}" if change.request else after
