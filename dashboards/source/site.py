"""Site: what one site promises, over time."""

from dashboards.source import common
from dashboards.source.common import PROFILE, PROFILE_OR_NONE, STATES
from dashboards.source.grafana import Json, dashboard, fixed, marks, one_of, stat, timeline, words
from monitor.model.profile import DECLARED

_WATCH = f'site="$site", {PROFILE}'
_STATE = {"{{profile}}": f"max by (profile) (xenia_watch_state_code{{{_WATCH}}})"}
_EXPIRY = f"1000 * min by (profile) (xenia_result_expiry_timestamp_seconds{{{_WATCH}}})"
_OPENED = f'xenia_incident_opened_timestamp_seconds{{site="$site", {PROFILE_OR_NONE}}}'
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
        (4, [_state, _expiry]),
        (5, [common.open_incidents(_OPENED)]),
        (5, [timeline("States over time", "The state of each watch.", _STATE, **STATES)]),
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
