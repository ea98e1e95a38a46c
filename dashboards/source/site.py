"""Site: what one site promises, over time."""

from dashboards.source import common
from dashboards.source.common import PROFILE, PROFILE_OR_NONE, STATES
from dashboards.source.grafana import (
    Json,
    dashboard,
    fixed,
    graph,
    marks,
    one_of,
    stat,
    timeline,
    words,
)
from monitor.model.profile import DECLARED

_SITE = 'site="$site"'
_WATCH = f"{_SITE}, {PROFILE}"
_STATE = {"{{profile}}": f"max by (profile) (xenia_watch_state_code{{{_WATCH}}})"}
_EXPIRY = f"1000 * min by (profile) (xenia_result_expiry_timestamp_seconds{{{_WATCH}}})"
_OPENED = f"xenia_incident_opened_timestamp_seconds{{{_SITE}, {PROFILE_OR_NONE}}}"
_GAPS = "A gap is a time when it was not known to hold."


def _findings(title: str, description: str, kinds: str, ok: str = "holds") -> Json:
    query = f"min by (profile, kind, id) (xenia_finding_ok{{{_WATCH}, {kinds}}})"
    return timeline(
        title,
        f"{description} {_GAPS}",
        {"{{profile}} {{kind}} {{id}}": query},
        **words({1: (ok, "green"), 0: ("does not hold", "red")}),
    )


_state = stat("State", "The present state of each watch.", _STATE, noValue="No data", **STATES)
_expiry = stat(
    "Result expires",
    "When each watch turns stale, unless a conclusive check comes first.",
    {"{{profile}}": _EXPIRY},
    unit="dateTimeFromNow",
    noValue="No result yet",
    **fixed("text"),
)
_uptime = stat(
    "Uptime",
    f"{common.UPTIME} It covers this time range, and all of the site's profiles.",
    {"": common.uptime(f"xenia_site_up{{{_SITE}}}")},
    unit="percentunit",
    decimals=2,
    noValue=common.NO_UPTIME,
    **fixed("text"),
)
_up = timeline(
    "Up or down",
    "What uptime counts: each result, confirmed or not. A gap is a time that was not judged.",
    {"{{site}}": f"min by (site) (xenia_site_up{{{_SITE}}})"},
    **words({1: ("up", "green"), 0: ("down", "red")}),
)
_took = graph(
    "Check times",
    "How long the latest check of each watch took.",
    {"{{profile}}": f"max by (profile) (xenia_watch_check_duration_seconds{{{_WATCH}}})"},
    unit="s",
)
_size = graph(
    "Size of its MCP listing",
    "The tokens, as an estimate, that its tools and instructions take of a model's context.",
    {"tokens": f"max(xenia_listing_size_tokens{{{_SITE}}})"},
    unit="locale",
    noValue="No MCP listing",
)
_refusals = graph(
    "Refusals by MCP clients",
    "One for each tool and rule. The site's page on the monitor names them.",
    {"{{client}}": f"max by (client) (xenia_client_refusals{{{_SITE}}})"},
    decimals=0,
    noValue="No MCP listing",
)
_claims = _findings(
    f"Claims (a Surface claim is {DECLARED})",
    "Only AX claims are tested by the monitor.",
    'kind="claim"',
    ok="pass",
)
_offers = _findings(
    "What it offers agents",
    "Whether each tool, operation, skill, document or other offer held.",
    'kind!="claim"',
)

SITE = dashboard(
    "Site",
    "One site's offers and claims over time, with its incidents.",
    [common.LABEL_FILTER, one_of("site", common.LABELLED), common.PROFILE_FILTER, common.PAGES],
    [
        (4, [_state, _uptime, _expiry]),
        (5, [common.open_incidents(_OPENED)]),
        (5, [timeline("States over time", "The state of each watch.", _STATE, **STATES)]),
        (4, [_up]),
        (8, [_took, _size, _refusals]),
        (10, [_offers]),
        (10, [_claims]),
    ],
    [
        marks(
            "Incidents",
            f"1000 * {_OPENED}",
            "Incident {{incident}}",
            "{{kind}}",
            "severity,profile",
        )
    ],
)
