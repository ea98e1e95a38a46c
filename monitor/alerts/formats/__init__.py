"""A file per kind of receiver, and one table of how they differ."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from monitor.alerts.formats import alertmanager, discord, pagerduty, slack, standard, teams
from monitor.model.webhook import Digest, Event, Webhook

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


FORMATS = {
    "standard": Format(standard.body, final=frozenset({410}), most_in_digest=standard.MOST_IDS),
    "slack": Format(slack.body),
    "discord": Format(discord.body, headers=discord.HEADERS, query=discord.QUERY),
    "teams": Format(teams.body),
    "pagerduty": Format(pagerduty.body),
    "alertmanager": Format(
        alertmanager.body, keep_alive=alertmanager.REPEAT, path="/api/v2/alerts"
    ),
    "apprise": Format(None),
}
