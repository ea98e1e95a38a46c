"""How to see a change, and what to do about it, in commands that work where it is shown."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from monitor.model.change import Change, Remedy, reference
from monitor.model.incident import Incident
from monitor.model.site import Site
from monitor.product import NAME
from monitor.profiles import PROFILES
from monitor.render.reproduce import line_for, with_config
from monitor.text.strings import clip

#: Any other key is given by its reference, which is safe in a shell, a chat and a code span.
_PLAIN_KEY = re.compile(r"[\w:./{}@+ -]{1,120}", re.ASCII)
#: A longer command would be cut in a chat message.
_LONGEST_FLAGS = 200

_FIXES = {
    Remedy.REVIEW: "Review the change. If it is fine, run {accept}.",
    Remedy.MARK_VOLATILE: (
        "It differs from one check to the next. If that is meant, add a pattern for the part that"
        " varies to `volatile`, and run {accept}."
    ),
    Remedy.RESTORE: "Restore {it}. If this is meant, run {accept}.",
    Remedy.RESTORE_REQUIRED: "Restore {it}, or take it out of `require`.",
    Remedy.PUBLISH_REQUIRED: "Publish {it}, or take it out of `require`.",
    Remedy.RENEW_CERTIFICATE: "Renew the certificate.",
    Remedy.RENEW_CLIENT_CERT: (
        "Renew the monitor's client_cert. The new file is used from the next check on."
    ),
    Remedy.RENEW_EVIDENCE: "Publish fresh evidence for the {kind}.",
}


class Commands(NamedTuple):
    """The commands that act on one site's changes."""

    site: str
    #: The baseline is a lock file, and no database.
    is_locked: bool = False
    incident: int = 0
    #: How many changes that incident has.
    changes: int = 0

    @classmethod
    def of(cls, incident: Incident, more_changes: int = 0) -> "Commands":
        name = incident.site.name if incident.site else ""
        return cls(name, False, incident.id, len(incident.changes) + more_changes)

    def recheck(self) -> str:
        return shlex.join([NAME, "verify" if self.is_locked else "recheck", self.site])

    def accept(self, changes: Sequence[Change]) -> str:
        """Takes these changes, and no other."""
        line = shlex.join([NAME, "lock" if self.is_locked else "accept", self.site])
        if self.incident:
            line += f" --incident {self.incident}"
        if self.is_locked or len(changes) == self.changes:
            return f"`{line}`"
        keys = (c.key if _PLAIN_KEY.fullmatch(c.key) else reference(c.key) for c in changes)
        flags = "".join(f" --finding {shlex.quote(key)}" for key in keys)
        if len(flags) > _LONGEST_FLAGS:
            return f"`{line} --finding KEY`, with a `--finding` for each"
        return f"`{line}{flags}`"


def watch_line(site: Site, profile: str) -> str:
    """Shows what a site gives under a profile."""
    return line_for(site, PROFILES[profile]) or Commands(site.name).recheck()


def reproduce(change: Change, commands: Commands | None) -> str:
    """Without `commands` there is no site, as when two documents are compared."""
    if commands is None:
        return ""
    if change.recheck_with:
        return with_config(commands.recheck(), change.recheck_with)
    return change.reproduce or (commands.recheck() if change.remedy else "")


def fix(changes: Sequence[Change], commands: Commands | None) -> str:
    """For changes that are shown together."""
    lead = changes[0]
    if lead.fix or not (lead.remedy and commands):
        return lead.fix
    it = f"it at {clip(lead.url, 300)}" if lead.url and not changes[1:] else "it"
    return _FIXES[lead.remedy].format(it=it, kind=lead.kind, accept=commands.accept(changes))
