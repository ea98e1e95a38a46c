"""Who is told, and the messages on their way."""

from enum import StrEnum

from monitor.model.frozen import Frozen
from monitor.model.incident import Incident, Kind, Resolution, Severity
from monitor.model.site import SiteRef
from monitor.secrets.secret import Secret

FORMATS = ("standard", "slack", "discord", "teams", "pagerduty", "alertmanager", "apprise")


class Match(Frozen, frozen=True):
    """Every field that is set must fit, each by any one of its values."""

    #: Patterns over a site's name or URL.
    site: tuple[str, ...] = ()
    #: Patterns over each label's value.
    labels: dict[str, tuple[str, ...]] = {}
    profile: tuple[str, ...] = ()
    #: Kinds of incident.
    kind: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    #: Types of change. An incident that lists no changes, such as an outage, fits none.
    change: tuple[str, ...] = ()


class Rate(Frozen, frozen=True):
    messages: int
    seconds: float = 60.0


class Webhook(Frozen, frozen=True):
    name: str
    url: Secret
    format: str = "standard"
    #: Signing keys; several while one is rotated.
    secrets: tuple[Secret, ...] = ()
    routing_key: Secret | None = None
    headers: tuple[tuple[str, Secret], ...] = ()
    ca_file: str | None = None
    proxy: Secret | None = None
    match: Match = Match()
    remind: float | None = None
    #: Past this, messages are summed up in a digest. None is no limit.
    rate: Rate | None = None


class EventType(StrEnum):
    OPENED = "incident.opened"
    REMINDER = "incident.reminder"
    RESOLVED = "incident.resolved"
    #: Keeps an alert alive in Alertmanager. No other receiver gets it, and it leaves no record.
    FIRING = "incident.firing"
    DIGEST = "digest"
    TEST = "test"


class Event(Frozen, frozen=True, tag_field="form", tag="event"):
    """All that a message about one incident is written from. It holds no secret."""

    type: EventType
    at: float
    #: Cut to what a message has room for.
    incident: Incident
    #: The same in every event of one incident, and in no other's in any database.
    dedup_key: str
    #: The site as this receiver first heard of it.
    first_site: SiteRef | None = None
    more_changes: int = 0
    more_sites: int = 0
    url: str | None = None
    #: All its changes in words, as paragraphs, each with how many findings it tells of.
    report: tuple[tuple[str, int], ...] = ()


class Mention(Frozen, frozen=True):
    """An event, as a digest lists it."""

    type: EventType
    incident_id: int
    kind: Kind
    severity: Severity
    summary: str
    site: str | None = None
    resolution: Resolution | None = None

    @classmethod
    def of(cls, event: Event, summary: str) -> "Mention":
        """`summary` is the incident's, cut short."""
        incident = event.incident
        site, ending = incident.site.name if incident.site else None, incident.resolution
        return cls(event.type, incident.id, incident.kind, incident.severity, summary, site, ending)


class Digest(Frozen, frozen=True, tag_field="form", tag="digest"):
    """One message in place of many."""

    at: float
    #: Oldest first.
    mentions: tuple[Mention, ...]
    url: str | None = None

    @property
    def type(self) -> EventType:
        return EventType.DIGEST


class Progress(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    GIVEN_UP = "given_up"


class Delivery(Frozen, frozen=True):
    """One event on its way to one webhook."""

    id: int
    #: The `webhook-id` header.
    message_id: str
    webhook: str
    #: Deliveries to one webhook that share this go in order.
    site_key: str
    event: Event | Digest
    state: Progress
    #: When it was queued, or last queued again by `redeliver`.
    queued_at: float
    #: None while it waits behind another, and once it is finished.
    next_attempt_at: float | None = None
    attempts: int = 0
    finished_at: float | None = None
    #: Why the last attempt that failed did, or why it was given up.
    reason: str = ""
    #: The delivery that carries this one in a digest. They share its fate.
    digest_id: int | None = None
