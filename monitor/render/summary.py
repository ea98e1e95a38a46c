"""An incident's changes in one line."""

from collections.abc import Sequence

from monitor.model.incident import Change, ChangeType
from monitor.model.profile import DECLARED, Role
from monitor.model.text import clip, counted
from monitor.profiles import PROFILES, kind_of


def summary(
    name: str, profile: str, changes: Sequence[Change], *, of_manifest: bool = False
) -> str:
    """`shop: affordance checkout regressed (GET /cart answered 500)`"""
    lead = changes[0]
    by_key = {change.key: change for change in changes}
    root = next((by_key[key] for key in lead.because if key in by_key), lead)
    others = sum(change.key not in lead.because for change in changes[1:])
    reason = clip(_reason(root).rstrip("."), 160)
    if of_manifest and kind_of(profile, lead.kind).role is Role.CHECK:
        return f"{name}: the {PROFILES[profile].title} manifest {lead.change} ({reason})"
    if kind_of(profile, lead.kind).declared:
        reason += f"; {DECLARED}"
    more = f", and {counted(others, 'more change')}" if others else ""
    return f"{name}: {lead.kind} {clip(lead.id, 80)} {lead.change} ({reason}){more}"


def _reason(change: Change) -> str:
    if change.request and change.after.startswith("status "):
        return f"{change.request} answered {change.after.removeprefix('status ')}"
    if change.change is ChangeType.WEAKENED and change.before:
        return f"was {change.before}; now {change.after}"
    return f"{change.request}: {change.after}" if change.request else change.after
