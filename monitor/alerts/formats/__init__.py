"""A file per kind of receiver, and one table of how they differ."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from monitor.alerts.formats import alertmanager, discord, pagerduty, slack, standard, teams
from monitor.model.webhook import Digest, Event, Rate, Webhook

# A hosted service means any other 4xx: the same request will never do better.
_REFUSALS = frozenset(range(400, 500)) - {408, 425, 429}


class Format(NamedTuple):
    #: The body for an event, at a time. None for Apprise, which writes and sends its own.
    body: Callable[[Event | Digest, Webhook, float], bytes] | None
    #: Statuses after which a delivery is not tried again.
    final: frozenset[int] = _REFUSALS
    most_in_digest: int = 20_000
    #: Seconds between repeats, for a receiver that forgets what is not repeated.
    keep_alive: float | None = None
    headers: Mapping[str, str] = {}
    #: Added to the URL's query.
    query: Mapping[str, str] = {}
    #: For a URL that names only the server.
    path: str = ""
    #: How many requests the service takes from one URL or key.
    limits: tuple[Rate, ...] = ()
    #: Seconds to wait after a failure, if the service asks for that and names no wait itself.
    least_wait: float = 0.0
    #: Converts `retry_after` in an answer's JSON, where its unit depends on the webhook's URL.
    wait_in_seconds: Callable[[float, str], float] | None = None
    #: The status after which the service wants no more requests to that URL.
    deleted: int | None = None


FORMATS = {
    "standard": Format(standard.body, final=frozenset({410}), most_in_digest=standard.MOST_IDS),
    "slack": Format(slack.body, limits=(Rate(1, 1.0),)),
    "discord": Format(
        discord.body,
        headers=discord.HEADERS,
        query=discord.QUERY,
        limits=(Rate(5, 2.0), Rate(30, 60.0)),
        wait_in_seconds=discord.wait_in_seconds,
        deleted=404,
    ),
    "teams": Format(teams.body, limits=(Rate(1, 1.0), Rate(25, 300.0))),
    "pagerduty": Format(pagerduty.body, limits=(Rate(120, 60.0),), least_wait=30.0),
    "alertmanager": Format(
        alertmanager.body, keep_alive=alertmanager.REPEAT, path="/api/v2/alerts"
    ),
    # Apprise's own default pace, which it cannot keep for us: each message gets a new instance.
    "apprise": Format(None, limits=(Rate(1, 1.0),)),
}
