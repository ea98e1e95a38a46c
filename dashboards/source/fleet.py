"""Fleet: what is in trouble, and since when."""

from typing import Any

from dashboards.source import common
from dashboards.source.common import COLOURS, PROFILE, PROFILE_OR_NONE, STATES, chosen, to_site
from dashboards.source.grafana import (
    Json,
    bars,
    coloured,
    dashboard,
    fixed,
    graph,
    stat,
    table,
    timeline,
)

_TROUBLE = 'state=~"unavailable|stale|drifted|failing"'
_STATE = f"xenia_watch_state{{{PROFILE}}}"
_CODE = f"xenia_watch_state_code{{{PROFILE}}}"
_EXPIRY = f"xenia_result_expiry_timestamp_seconds{{{PROFILE}}}"
_SITE_OF_ROW = to_site("__data.fields.site")
_SITE_OF_SERIES = to_site("__field.labels.site")


def _count(state: str) -> str:
    watches = f'xenia_watch_state{{{PROFILE}, state="{state}"}}'
    # Zero only while the monitor is there to say so.
    return f"count({chosen(watches)}) or 0 * sum(xenia_sites)"


def _samples(selector: str) -> str:
    return common.total("count", selector)


def _ranking(title: str, description: str, query: str, colour: str, **field: Any) -> Json:
    """A bar for each site."""
    name = "${__field.labels.site}"  # Else a lone bar has no name beside it.
    field |= {"displayName": name, "min": 0, **fixed(colour), "links": [_SITE_OF_SERIES]}
    return bars(title, description, {"{{site}}": query}, **field)


_states = stat(
    "Watches",
    "A watch is a site under one profile. Past metrics_sites, only sites in trouble count here.",
    {state.value: _count(state) for state in COLOURS},
    noValue="No monitor",
)
_whole = graph(
    "The whole fleet",
    "Every watch, whatever the label filter and however many sites there are.",
    {"{{state}}": f"sum by (state) (xenia_watches{{{PROFILE}}})"},
    decimals=0,
    custom={"fillOpacity": 60, "lineInterpolation": "stepAfter", "stacking": {"mode": "normal"}},
)
_incidents = common.open_incidents(
    chosen(f"xenia_incident_opened_timestamp_seconds{{{PROFILE_OR_NONE}}}"), _SITE_OF_ROW
)
_expiry = table(
    "Results nearest to expiry",
    "A watch turns stale when its result expires. Each conclusive check puts that off.",
    f"1000 * bottomk(20, min by (site, profile) ({chosen(_EXPIRY)}))",
    {"site": "Site", "profile": "Profile", "Value": "Expires"},
    noValue="No results yet",
    links=[_SITE_OF_ROW],
)
_worst_states = (
    f"max_over_time({_CODE}[$__range] @ end()) and on (site) ({common.LABELLED} @ end())"
)
_timeline = timeline(
    "States over time",
    "The 30 watches that reached the worst states in this time range.",
    {
        "{{site}} {{profile}}": f"max by (site, profile) ({_CODE}) and on (site, profile)"
        f" topk(30, max by (site, profile) ({_worst_states}))"
    },
    **STATES,
    links=[_SITE_OF_SERIES],
)
_share = f"{_samples(f'xenia_watch_state{{{PROFILE}, {_TROUBLE}}}')} / {_samples(_STATE)}"
_worst = _ranking(
    "Worst sites",
    "The share of the time that a site's watches spent unavailable, stale, drifted or failing.",
    f"sort_desc(topk(10, {chosen(_share)}))",
    "red",
    unit="percentunit",
    max=1,
    noValue="No site was in trouble",
)
_uptime = _ranking(
    "Lowest uptime",
    f"{common.UPTIME} It covers all of a site's profiles.",
    f"sort(bottomk(10, {chosen(common.uptime('xenia_site_up'))}))",
    "green",
    unit="percentunit",
    decimals=2,
    max=1,
    noValue=common.NO_UPTIME,
)
_took = f"max by (site) (avg_over_time(xenia_watch_check_duration_seconds{{{PROFILE}}}[$__range]))"
_slowest = _ranking(
    "Slowest checks",
    "How long the checks of a site's slowest profile took, on average over this time range.",
    f"sort_desc(topk(10, {chosen(_took)}))",
    "blue",
    unit="s",
    noValue="No checks yet",
)
_largest = _ranking(
    "Largest MCP listings",
    "The tokens, as an estimate, that a server's tools and instructions take of a model's context.",
    f"sort_desc(topk(10, {chosen('max by (site) (xenia_listing_size_tokens)')}))",
    "blue",
    unit="locale",
    noValue="No MCP servers",
)
_REFUSALS = chosen("max by (site, client) (xenia_client_refusals)")
_by_client = bars(
    "MCP servers that each client refuses",
    "In whole or in part. A refusal that was there on day one counts, though it opens no incident.",
    {"{{client}}": f"sort_desc(sum by (client) (({_REFUSALS}) > bool 0))"},
    displayName="${__field.labels.client}",
    min=0,
    decimals=0,
    noValue="No MCP servers",
    **fixed("orange"),
)
_refused = _ranking(
    "Most refused MCP servers",
    "Refusals by all clients: one for each client, tool and rule.",
    f"sort_desc(topk(10, sum by (site) ({_REFUSALS}) > 0))",
    "orange",
    decimals=0,
    noValue="No refusals",
)

FLEET = dashboard(
    "Fleet",
    "Every watched site, trouble first.",
    [common.PROFILE_FILTER, common.LABEL_FILTER, common.PAGES],
    [
        (4, [coloured(_states, COLOURS)]),
        (9, [_incidents, _worst]),
        (16, [_timeline]),
        (9, [_uptime, _slowest]),
        (9, [_by_client, _refused, _largest]),
        (9, [coloured(_whole, COLOURS), _expiry]),
    ],
)
