"""Changes and incidents, for people."""

from collections.abc import Sequence

from monitor.cli.terminal import bold, dim, say, toned
from monitor.model.change import Change
from monitor.model.incident import Incident
from monitor.model.profile import DECLARED
from monitor.model.text import clip, counted
from monitor.model.times import relative, to_second
from monitor.profiles import kind_of

_MOST_CHANGES = 6


def show_incident(incident: Incident, now: float) -> None:
    marks = f" {incident.kind}{', flapping' if incident.flapping else ''}"
    opened = f"  opened {to_second(incident.opened_at)} ({relative(incident.opened_at, now)})"
    say(bold(f"#{incident.id} "), toned(incident.severity), marks, dim(opened))
    say(f"  {incident.summary}")
    if incident.resolution and incident.resolved_at is not None:
        say("  ", toned(incident.resolution), dim(f" at {to_second(incident.resolved_at)}"))
        return
    for line in incident.detail.splitlines():
        say(f"  {line}")
    if incident.sites:
        names = clip(", ".join(site.name for site in incident.sites), 200)
        say(f"  {counted(len(incident.sites), 'site')}: {names}")
    still_lost = [change for change in incident.changes if change.key in incident.outstanding]
    show_changes(incident.profile or "", still_lost, teach=True)


def show_changes(profile: str, changes: Sequence[Change], *, teach: bool = False) -> None:
    """With `teach`, also how to reproduce and fix each change that is not due to another."""
    keys = {change.key for change in changes}
    for change in changes[:_MOST_CHANGES]:
        declared = f" ({DECLARED})" if kind_of(profile, change.kind).declared else ""
        say("  ", toned(change.change), f" {change.kind} {clip(change.id, 120)}", dim(declared))
        if keys.intersection(change.because):
            continue
        fields = {"before": change.before, "after": change.after}
        if teach:
            fields |= {"reproduce": change.reproduce, "fix": change.fix}
        for label, text in fields.items():
            if text:
                say(dim(f"    {label:<11}"), text)
    if len(changes) > _MOST_CHANGES:
        say(dim(f"  and {len(changes) - _MOST_CHANGES:,} more; --json lists them all"))
