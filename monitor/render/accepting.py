"""The `accept` command, as a fix gives it."""

import shlex

from msgspec.structs import replace

from monitor.model.incident import Incident
from monitor.product import NAME


def accept_line(site_name: str, incident: int = 0) -> str:
    which = f" --incident {incident}" if incident else ""
    return f"`{NAME} accept {shlex.quote(site_name)}{which}`"


def with_exact_accept(incident: Incident) -> Incident:
    """A loss is worded before its incident has an id. Whoever reads one accepts only that one."""
    if incident.site is None:
        return incident
    any_, this = accept_line(incident.site.name), accept_line(incident.site.name, incident.id)
    changes = tuple(replace(each, fix=each.fix.replace(any_, this)) for each in incident.changes)
    return replace(incident, changes=changes)
