"""What a message says to people, whichever format carries it. Pure."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from monitor.alerts.truncate import cut, most
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident, Severity
from monitor.model.webhook import Digest, Event, EventType, Mention
from monitor.product import NAME
from monitor.render.advice import Commands
from monitor.render.changes import Block, block_of
from monitor.render.grouping import entries
from monitor.render.report import NOT_SHOWN, Part, headline, report, size_line
from monitor.text.strings import counted, printable
from monitor.text.times import duration, to_second

Tone = Literal["critical", "warning", "good", "info"]

_LEADS = {EventType.REMINDER: "Still open", EventType.RESOLVED: "Resolved", EventType.TEST: "Test"}
#: With its heading and what it leaves out, a report fits in a message of Slack's or Discord's.
_MOST_BLOCKS, _MOST_WORDS, _REST_BYTES = 9, 400, 2000
#: With its title and advice, a change fits in one of Slack's sections.
_CHANGED_BYTES = 1300
_ADVICE_BYTES = {"reproduce": 900, "fix": 400, "note": 200}
_MOST_MENTIONS = 10
_NAMES_PER_PARAGRAPH = 25
_MARKUP = re.compile(
    r"""  @(?=everyone|here|channel|room)
        | (?<![\w/])@(?=\w)                          # @ann, but no mail address or URL
        | \](?=\()                                   # [label](url)
        | <(?=[!@\#]|[a-z][\w+.-]*:|/?(?:a|at)\b)    # <!here>, <@U1>, <url|label>, <a>, <at>
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Paragraph(Frozen, frozen=True):
    text: str
    #: How many changes, sites or events it tells of.
    covers: int = 0


class Message(Frozen, frozen=True):
    """All its text is printable, and none of it is escaped."""

    title: str
    tone: Tone
    #: The most important first.
    paragraphs: tuple[Paragraph, ...]
    #: What the paragraphs cover, and how many of those there are in all.
    noun: str
    total: int
    url: str | None

    def first(self, count: int) -> list[str]:
        """So many paragraphs, and a last that counts what was left out."""
        shown = self.paragraphs[:count]
        more = self.total - sum(paragraph.covers for paragraph in shown)
        rest = (
            f"And {counted(more, f'more {self.noun}')}: see `xenia-monitor incidents --all --full`."
        )
        return [paragraph.text for paragraph in shown] + ([rest] if more else [])

    def text(self, limit: int, escape: Callable[[str], str] = str) -> str:
        """As many whole paragraphs as fit in `limit` bytes, escaped."""

        def joined(count: int) -> str:
            return "\n\n".join(self.first(count))

        count = most(len(self.paragraphs), lambda n: len(escape(joined(n)).encode()), limit)
        # Part of the first change says more than none of it.
        return cut(joined(max(count, 2)), limit, escape)


def compose(event: Event | Digest) -> Message:
    return _digest(event) if isinstance(event, Digest) else _incident(event)


def defuse(text: str) -> str:
    """Break mentions and labelled links with a space of no width, for any chat's markup."""
    return _MARKUP.sub("\\g<0>\u200b", text)


def _incident(event: Event) -> Message:
    incident = event.incident
    lead = _LEADS.get(event.type, incident.severity.capitalize())
    flapping = " (flapping)" if incident.flapping else ""
    paragraphs = [_paragraph(*_facts(event))]
    if incident.sites:
        paragraphs += _names("Sites", [site.name for site in incident.sites])
        noun, total = "site", len(incident.sites) + event.more_sites
    elif event.type is EventType.RESOLVED:
        paragraphs += islice(_endings(incident), _MOST_BLOCKS + 1)
        noun, total = "change", len(incident.changes) + event.more_changes
    else:
        told = [Paragraph(*each) for each in event.report or report_on(incident)]
        paragraphs += told
        noun, total = "change", sum(each.covers for each in told)
    title = printable(f"{lead}{flapping}: {incident.summary}")
    return Message(title, _tone(event), tuple(paragraphs), noun, total, event.url)


def _tone(event: Event) -> Tone:
    if event.type is EventType.RESOLVED:
        return "good"
    if event.type is EventType.TEST:
        return "info"
    return "critical" if event.incident.severity is Severity.CRITICAL else "warning"


def _facts(event: Event) -> Iterator[str]:
    incident = event.incident
    if event.type is not EventType.TEST:
        yield _heading(incident)
    if incident.site:
        yield f"Site: {incident.site.url or incident.site.name}"
    if incident.resolved_at is not None:
        lasted = duration(incident.resolved_at - incident.opened_at)
        yield f"Resolved as {incident.resolution} after {lasted}."
        return
    if incident.flapping:
        yield "It keeps changing, so this one incident stays open until it holds."
    if incident.detail:
        yield from incident.detail.split("\n")


def _heading(incident: Incident) -> str:
    name = f"Incident {incident.id}" if incident.id else "Incident"
    about = ", ".join(filter(None, (incident.kind, incident.cause, incident.profile)))
    return f"{name} ({about}), opened {to_second(incident.opened_at)}"


def report_on(incident: Incident) -> tuple[tuple[str, int], ...]:
    """For `Event.report`. It needs all of the changes, which an event has no room for."""
    changes, name = incident.changes, incident.site.name if incident.site else ""
    part = Part(incident.profile, changes, Commands.of(incident))
    found = report([part], _MOST_WORDS, _MOST_BLOCKS)
    see = f"run `{NAME} incidents {cut(printable(shlex.quote(name)), 120)} --full`."
    first = [f"{headline(changes) if changes[1:] else ''} {size_line([changes])}".strip()]
    if found.left_out:  # Said first, since a receiver's limit may cut the end off.
        first.append(f"Left out: {found.left_out}. Before you accept, {see}")
    told = [_paragraph(*filter(None, first))] if any(first) else []
    told += [_paragraph(_title(b), *_lines(b, see), covers=len(b.changes)) for b in found.blocks]
    if found.rest:
        room = _REST_BYTES // len(found.rest)
        lines = (": ".join([_title(b), *(each.text for each in b.facts)]) for b in found.rest)
        shown = (cut(printable(each), room) for each in lines)
        told.append(_paragraph(NOT_SHOWN, *shown, covers=sum(len(b.changes) for b in found.rest)))
    return tuple((each.text, each.covers) for each in told)


def _endings(incident: Incident) -> Iterator[Paragraph]:
    for change in incident.changes:
        ending = incident.ended.get(change.key, "was").capitalize()
        block = block_of(incident.profile, entries([change])[0])
        yield _paragraph(f"{ending}: {_title(block)}", covers=1)


def _title(block: Block) -> str:
    return f"{cut(printable(block.name), 220)} {block.type}{block.caveat}"


def _lines(block: Block, see: str) -> Iterator[str]:
    """What changed, as far as it fits, and then what to do."""
    changed = "\n".join(f"{label.capitalize()}: {printable(text)}" for label, text in block.facts)
    shown = cut(changed, _CHANGED_BYTES)
    yield from shown.splitlines()
    if shown != changed or any(change.truncated for change in block.changes):
        yield f"Too long to show in full: {see}"
    for label, text in block.advice:
        yield f"{label.capitalize()}: {cut(printable(text), _ADVICE_BYTES[label])}"


def _digest(digest: Digest) -> Message:
    mentions = digest.mentions
    counts = Counter(mention.type for mention in mentions)
    words = {EventType.OPENED: "opened", EventType.RESOLVED: "resolved"}
    tally = ", ".join(f"{n:,} {words.get(kind, 'still open')}" for kind, n in counts.items())
    latest = {mention.incident_id: mention for mention in mentions}.values()
    lost = {m.severity for m in latest if m.type is not EventType.RESOLVED}
    tone: Tone = "critical" if Severity.CRITICAL in lost else "warning" if lost else "good"
    paragraphs = [_paragraph("More alerts came than this webhook's rate allows.")]
    if len(latest) <= _MOST_MENTIONS:
        paragraphs += [_paragraph(_mention(mention), covers=1) for mention in latest]
    else:
        groups: dict[str, list[str]] = {}
        for mention in sorted(latest, key=lambda m: (m.type is EventType.RESOLVED, m.severity)):
            label = f"{_lead(mention)}, {mention.kind}"
            groups.setdefault(label, []).append(mention.site or "the monitor")
        paragraphs += [each for label, names in groups.items() for each in _names(label, names)]
    title = f"Digest of {counted(len(mentions), 'alert')}: {tally}"
    return Message(title, tone, tuple(paragraphs), "incident", len(latest), digest.url)


def _mention(mention: Mention) -> str:
    return f"{_lead(mention)}: {mention.summary} (incident {mention.incident_id})"


def _lead(mention: Mention) -> str:
    return _LEADS.get(mention.type, mention.severity.capitalize())


def _names(label: str, names: list[str]) -> Iterator[Paragraph]:
    for start in range(0, len(names), _NAMES_PER_PARAGRAPH):
        some = [cut(printable(name), 100) for name in names[start : start + _NAMES_PER_PARAGRAPH]]
        yield _paragraph(f"{label}: {', '.join(some)}", covers=len(some))


def _paragraph(*lines: str, covers: int = 0) -> Paragraph:
    return Paragraph("\n".join(map(printable, lines)), covers)
