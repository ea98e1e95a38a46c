"""Who is told, and the messages on their way."""

from monitor.model.frozen import Frozen
from monitor.model.secret import Secret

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
    match: Match = Match()
    remind: float | None = None
    #: Past this, messages are summed up in a digest. None is no limit.
    rate: Rate | None = None
