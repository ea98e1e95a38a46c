"""From an incident to an event that is small enough to send."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import uuid4

from msgspec.structs import replace

from monitor.alerts.formats import standard
from monitor.alerts.truncate import cut_for_json, most
from monitor.alerts.wording import report_on
from monitor.model.change import Change, Detail
from monitor.model.frozen import encode
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.site import SiteRef
from monitor.model.webhook import Event, EventType
from monitor.product import NAME
from monitor.render.causes import with_ids
from monitor.render.summary import title
from monitor.render.text_diff import sides, word_diff
from monitor.text.strings import clip

#: More changes or sites than this never fit in a body, so we do not measure them.
_MOST_LISTED = 400
_MOST_REASONS = 20
#: Of one event's texts. They are compared on the writer, and the rest could not be sent anyway.
_MOST_COMPARED = 1_000_000
_LABEL_BYTES = 3000

#: By a text before and after: the parts of each that changed, with some context.
_Texts = dict[tuple[str, str], tuple[str, str]]


class _Room(NamedTuple):
    """What each change may take up: so many details, each with texts of so many bytes."""

    details: int
    text: int


#: The first in which every change fits is used. In the last, one change always does.
_ROOMS = (_Room(100, 8000), _Room(20, 1500), _Room(4, 400))


def build(
    event_type: EventType, incident: Incident, dedup_key: str, public_url: str | None, now: float
) -> Event:
    sites = tuple(map(_short_site, incident.sites[:_MOST_LISTED]))
    short = replace(
        incident,
        summary=cut_for_json(title(incident), 1000),
        detail=cut_for_json(incident.detail, 2000),
        site=incident.site and _short_site(incident.site),
        outstanding=(),
        told={},
    )

    incident = replace(incident, changes=with_ids(incident.changes))
    report = () if event_type is EventType.RESOLVED else report_on(incident)

    def listing(changes: tuple[Change, ...], count: int) -> Event:
        return Event(
            event_type,
            now,
            replace(
                short,
                changes=changes[:count],
                sites=sites[:count],
                ended=_ended(incident, changes[:count]),
            ),
            dedup_key,
            more_changes=max(len(incident.changes) - count, 0),
            more_sites=max(len(incident.sites) - count, 0),
            url=incident.url(public_url),
            report=report,
        )

    listed = incident.changes[:_MOST_LISTED]
    texts = _texts_in_context(listed)
    for room in _ROOMS:
        changes = tuple(_short_change(change, room, texts) for change in listed)
        count = max(len(changes), len(sites))
        if len(standard.write(whole := listing(changes, count))) <= standard.BODY_BYTES:
            return whole
    fitting = most(count, lambda n: len(standard.write(listing(changes, n))), standard.BODY_BYTES)
    return listing(changes, fitting)


def mended(incident: Incident) -> tuple[str, ...]:
    """The keys of the changes that came and went."""
    outstanding = set(incident.outstanding)
    return tuple(change.key for change in incident.changes if change.key not in outstanding)


def without(incident: Incident, keys: Iterable[str]) -> Incident:
    left_out = set(keys)
    kept = tuple(change for change in incident.changes if change.key not in left_out)
    return replace(incident, changes=kept or incident.changes)


def test(webhook: str, now: float) -> Event:
    incident = Incident(
        Kind.MONITOR,
        Severity.WARNING,
        f"a test of the webhook {webhook}",
        now,
        detail=f"Someone ran `{NAME} test-webhook`. Nothing is wrong.",
    )
    return Event(EventType.TEST, now, incident, uuid4().hex)


def _short_site(site: SiteRef) -> SiteRef:
    labels = [(cut_for_json(k, 200), cut_for_json(v, 500)) for k, v in site.labels.items()]
    count = most(len(labels), lambda n: len(json.dumps(labels[:n])), _LABEL_BYTES)
    return replace(site, name=cut_for_json(site.name, 500), labels=dict(labels[:count]))


def _short_change(change: Change, room: _Room, texts: _Texts) -> Change:
    """Of a text, first the context goes. Only then is anything cut that changed."""
    details = [_in_context(detail, texts) for detail in change.details[: room.details]]
    short = tuple(_short_detail(detail, room) for detail in details)
    return replace(
        change,
        id=cut_for_json(change.id, 500),
        before=cut_for_json(change.before, min(room.text, 1500)),
        after=cut_for_json(change.after, min(room.text, 1500)),
        expected=cut_for_json(change.expected, 1000),
        reproduce=cut_for_json(change.reproduce, 2500),
        fix=cut_for_json(change.fix, 1000),
        url=cut_for_json(change.url, 300),
        request=cut_for_json(change.request, 500),
        because=tuple(cut_for_json(key, 150) for key in change.because[:_MOST_REASONS]),
        details=short,
        versions=change.versions and (clip(change.versions[0], 100), clip(change.versions[1], 100)),
        truncated=len(change.details) > len(short) or tuple(details) != short,
    )


def _texts_in_context(changes: Sequence[Change]) -> _Texts:
    """The first detail of every change comes before the second of any."""
    texts: _Texts = {}
    compared = 0
    for rank in range(_ROOMS[0].details):
        for detail in (each.details[rank] for each in changes if rank < len(each.details)):
            pair = detail.before or "", detail.after or ""
            if detail.is_text and pair not in texts and compared < _MOST_COMPARED:
                texts[pair] = sides(word_diff(*pair))
                compared += sum(map(len, pair))
    return texts


def _in_context(detail: Detail, texts: _Texts) -> Detail:
    if not detail.is_text:
        return detail
    pair = detail.before or "", detail.after or ""
    before, after = texts.get(pair, pair)
    return replace(detail, before=before, after=after)


def _short_detail(detail: Detail, room: _Room) -> Detail:
    example = detail.example
    return replace(
        detail,
        subject=cut_for_json(detail.subject, 200),
        where=cut_for_json(detail.where, 200),
        within=cut_for_json(detail.within, 200),
        cause=cut_for_json(detail.cause, 200),
        before=detail.before and cut_for_json(detail.before, room.text),
        after=detail.after and cut_for_json(detail.after, room.text),
        example=example if example and len(encode(example)) <= room.text else None,
    )


def _ended(incident: Incident, changes: Iterable[Change]) -> dict[str, Resolution]:
    return {each.key: incident.ended[each.key] for each in changes if each.key in incident.ended}
