"""Changes and incidents, for people."""

from collections.abc import Sequence

from monitor.cli.options import wants_full
from monitor.cli.terminal import bold, dim, say, say_field, toned
from monitor.model.change import Change
from monitor.model.incident import Incident
from monitor.render.advice import Commands
from monitor.render.changes import Block
from monitor.render.report import NOT_SHOWN, Part, Report, headline, report, size_line
from monitor.render.summary import title
from monitor.text.strings import clip, counted
from monitor.text.times import to_second, when

#: Of a report's 600, so that there are some for what a command prints around the changes.
_WORDS = 430
SEE_FULL = "--full leaves out nothing."


def show_incident(incident: Incident, now: float, *, brief: bool = False) -> None:
    """`brief` is for where its changes or its detail have been shown already."""
    marks = f" {incident.kind}{', flapping' if incident.flapping else ''}"
    opened = f"  opened {when(incident.opened_at, now)}"
    say(bold(f"#{incident.id} "), toned(incident.severity), marks, dim(opened))
    say(f"  {title(incident)}")
    if incident.resolution and incident.resolved_at is not None:
        say("  ", toned(incident.resolution), dim(f" at {to_second(incident.resolved_at)}"))
        _show_endings(incident, unless=incident.resolution)
        return
    for line in () if brief else incident.detail.splitlines():
        say(f"  {line}")
    if incident.sites:
        names = clip(", ".join(site.name for site in incident.sites), 200)
        say(f"  {counted(len(incident.sites), 'site')}: {names}")
    if not brief:
        show_changes(incident.profile or "", incident.lost, Commands.of(incident))
    _show_endings(incident)


def show_changes(
    profile: str, changes: Sequence[Change], commands: Commands | None = None, see: str = SEE_FULL
) -> None:
    """With `commands`, also what to do. `see` says where to find what is left out."""
    found = report([Part(profile, changes, commands)], None if wants_full() else _WORDS)
    if line := f"{headline(changes) if changes[1:] else ''} {size_line([changes])}".strip():
        say(f"  {line}")
    show_report(found)
    if found.left_out:
        say(f"  Left out: {found.left_out}. {see}")


def show_report(found: Report) -> None:
    heading = ""
    for block in found.blocks:
        if block.heading != heading:
            say()
            say(bold(heading := block.heading))
        _show_block(block)
    if found.rest:
        say()
        say(bold(NOT_SHOWN))
    for block in found.rest:
        _show_block(block)


def _show_block(block: Block) -> None:
    say("  ", toned(block.type), f" {block.title}")
    for label, text in (*block.facts, *block.advice):
        say_field(label, text)


def _show_endings(incident: Incident, unless: str = "") -> None:
    """Which loss ended in which way, where one word does not say it."""
    ways = dict.fromkeys(incident.ended.values())
    for way in ways if list(ways) != [unless] else ():
        keys = ", ".join(key for key, ending in incident.ended.items() if ending is way)
        say_field(way, clip(keys, 300))
