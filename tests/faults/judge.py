"""Compares what the monitor stored and told with what really happened. Pure."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from tests.faults.world import HEALTHY

OPENED, RESOLVED = "incident.opened", "incident.resolved"


@dataclass
class Record:
    #: What the sites did, each site's in order.
    spells: list
    #: As `incidents --all --json` prints them.
    incidents: list
    #: All that reached the receiver, taken or not, in order of arrival.
    requests: list
    #: What was wrong with the database after a kill or at the end, or in the log.
    damage: list


def complaints(record):
    """Empty if all is well. Each complaint starts with one word that names its kind."""
    return [
        *(f"damaged: {each}" for each in record.damage),
        *_about_incidents(record),
        *_about_identity(record),
        *_about_order(record),
    ]


def _about_incidents(record):
    explained = defaultdict(list)
    # An open incident goes on to show its loss as it now is.
    bodies = (json.loads(request.body) for request in record.requests)
    as_opened = {body["data"]["id"]: body["data"] for body in bodies if body["type"] == OPENED}
    for incident in record.incidents:
        name = f"incident {incident['id']} ({incident['summary']})"
        cause = _spell_at(record, incident, "opened_at")
        # Text that went before it was confirmed is told by the check that finds it gone.
        came_and_went = _follows_brief_text(record, cause)
        cause -= came_and_went
        spell = record.spells[cause]
        if spell.is_same_loss:
            yield f"twice: {name} opened for a new symptom, during {spell}"
            continue
        told = _condition(as_opened.get(incident["id"], incident))
        too_early = spell.served < spell.confirm and not came_and_went
        if spell.condition != told or too_early:
            yield f"false: {name} opened during {spell}"
            continue
        explained[cause].append(incident["id"])
        if incident["flapping"] != (spell.flaps or came_and_went):
            yield f"flapping: {name} has flapping {incident['flapping']} during {spell}"
        if _ending(record, incident) != _due_ending(record, cause):
            yield f"unresolved: {name} did not end as and when {spell} did"
    for number, spell in enumerate(record.spells):
        if len(explained[number]) > 1:
            yield f"twice: incidents {explained[number]} are all about {spell}"
        if spell.must_be_told and not explained[number]:
            yield f"missed: no incident is about {spell}"


def _follows_brief_text(record, number):
    before, spell = record.spells[number - 1], record.spells[number]
    was_brief = before.is_unreviewed and not before.lasted
    return was_brief and before.site == spell.site and spell.condition == HEALTHY


def _ending(record, incident):
    return incident["resolution"] and (
        incident["resolution"],
        _spell_at(record, incident, "resolved_at"),
    )


def _due_ending(record, cause):
    """How the incident about a spell must be resolved, and in which spell."""
    if record.spells[cause].accepted:
        return "accepted", cause
    later = range(cause + 1, len(record.spells))
    return "recovered", next((n for n in later if record.spells[n].condition == HEALTHY), None)


def _about_identity(record):
    forms, events = defaultdict(set), defaultdict(set)
    for request in record.requests:
        forms[_event(request)].add((request.headers["webhook-id"], request.body))
        events[request.headers["webhook-id"]].add(_event(request))
    for event, seen in forms.items():
        if len(seen) > 1:
            yield f"unstable: {event} came with {len(seen)} different ids or bodies"
    for message_id, seen in events.items():
        if len(seen) > 1:
            yield f"unstable: {message_id} is the id of {sorted(seen)}"


def _about_order(record):
    """An event may come again, but never once a later one about its site has been taken."""
    due, taken = defaultdict(list), defaultdict(list)
    events = [
        (incident[field] or "never", incident["id"], _site(incident), type_)
        for incident in record.incidents
        for field, type_ in (("opened_at", OPENED), ("resolved_at", RESOLVED))
    ]
    for _, id_, site, type_ in sorted(events):
        due[site].append((site, id_, type_))
    for request in record.requests:
        if request.accepted:
            taken[_event(request)[0]].append(_event(request))
    for site in sorted(due.keys() | taken.keys()):
        heard = [event for event, _ in groupby(taken[site])]
        if lost := set(due[site]) - set(heard):
            yield f"undelivered: {sorted(lost)}"
        elif unknown := set(heard) - set(due[site]):
            yield f"forgotten: {sorted(unknown)} were told, and are not in the database"
        elif heard != due[site]:
            yield f"disordered: the receiver heard {heard}"


def _spell_at(record, incident, field):
    """The index of the spell that the site was in, or of any spell if it is about no site."""
    moment = datetime.fromisoformat(incident[field]).timestamp()
    begun = (
        number
        for number, spell in enumerate(record.spells)
        if spell.site == _site(incident) and spell.began <= moment
    )
    return max(begun, default=0)


def _condition(incident):
    how = incident["changes"][0]["change"] if incident["changes"] else incident["cause"]
    return f"{incident['kind']} {how}" if how else incident["kind"]


def _site(incident):
    return incident["site"]["name"] if incident["site"] else ""


def _event(request):
    body = json.loads(request.body)
    return _site(body["data"]), body["data"]["id"], body["type"]
