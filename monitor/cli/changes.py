"""Changes and incidents, for people."""

from collections.abc import Sequence

from monitor.cli.terminal import bold, dim, say, toned
from monitor.model.change import LOSSES, Change
from monitor.model.incident import Incident
from monitor.render.advice import Commands
from monitor.render.changes import Block, Fact, blocks
from monitor.render.summary import title
from monitor.text.strings import clip, counted
from monitor.text.times import relative, to_second

#: What is no loss is cut short, so that it does not bury what is.
_MOST_OTHERS = 10
_MOST_OTHER_FACTS = 5
_LONGEST_OTHER_FACT = 300


def show_incident(incident: Incident, now: float, *, brief: bool = False) -> None:
    """`brief` is for where its changes or its detail have been shown already."""
    marks = f" {incident.kind}{', flapping' if incident.flapping else ''}"
    opened = f"  opened {to_second(incident.opened_at)} ({relative(incident.opened_at, now)})"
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


def show_changes(profile: str, changes: Sequence[Change], commands: Commands | None = None) -> None:
    """Every loss in full, and then the rest in brief. With `commands`, also what to do."""
    found = blocks(profile, changes)
    advised: set[Fact] = set()
    for block in (each for each in found if each.type in LOSSES or commands):
        advice = (
            [fact for fact in block.advice(commands) if fact not in advised] if commands else []
        )
        advised.update(advice)
        _show_block(block, block.facts + advice)
    others = [each for each in found if each.type not in LOSSES and not commands]
    for block in others[:_MOST_OTHERS]:
        brief = [Fact(label, clip(text, _LONGEST_OTHER_FACT)) for label, text in block.facts]
        _show_block(block, brief[:_MOST_OTHER_FACTS])
    if left_out := {change.key for block in others[_MOST_OTHERS:] for change in block.changes}:
        say(dim(f"  and {len(left_out):,} more that are no loss; --json lists them all"))


def _show_block(block: Block, facts: Sequence[Fact]) -> None:
    say("  ", toned(block.type), f" {block.title}")
    for label, text in facts:
        say(dim(f"    {label:<11}"), text)


def _show_endings(incident: Incident, unless: str = "") -> None:
    """Which loss ended in which way, where one word does not say it."""
    ways = dict.fromkeys(incident.ended.values())
    for way in ways if list(ways) != [unless] else ():
        keys = ", ".join(key for key, ending in incident.ended.items() if ending is way)
        say(dim(f"    {way:<11}"), clip(keys, 300))
