"""Monitor: whether the monitor itself keeps up."""

from dashboards.source.common import PROFILE, PROFILE_FILTER
from dashboards.source.grafana import any_of, dashboard, fixed, graph, red_from, stat, words

_HERE = 'instance=~"$instance"'
_OURS = f"and on (job, instance) xenia_build_info{{{_HERE}}}"
_PENDING = f"xenia_deliveries_pending{{{_HERE}}}"
_OLDEST = f"xenia_deliveries_oldest_pending_timestamp_seconds{{{_HERE}}}"
_FIRST_DUE = f"xenia_schedule_first_due_timestamp_seconds{{{_HERE}}}"


def _quantiles(histogram: str) -> dict[str, str]:
    rate = f"rate({histogram}_bucket{{{_HERE}, {PROFILE}}}[$__rate_interval])"
    # The comparison drops a profile that had no check, whose quantile is NaN.
    return {
        f"{{{{profile}}}} {name}": f"histogram_quantile({q}, sum by (profile, le) ({rate})) >= 0"
        for name, q in (("median", 0.5), ("99%", 0.99))
    }


def _a_minute(labels: str, selector: str) -> str:
    return f"60 * sum by ({labels}) (rate({selector}[$__rate_interval]))"


_now = [
    stat(
        "Health",
        "Whether due checks are being completed and stored, and the database can be read.",
        {"": f"min(xenia_healthy{{{_HERE}}} * xenia_database_readable{{{_HERE}}})"},
        noValue="Down",
        **words({1: ("healthy", "green"), 0: ("unhealthy", "red")}),
    ),
    stat(
        "Config",
        "After a refused reload, the monitor runs on the config that it had.",
        {"": f"min(xenia_config_last_reload_successful{{{_HERE}}})"},
        **words({1: ("loaded", "green"), 0: ("refused", "red")}),
    ),
    stat(
        "Behind by",
        "How long the watch that is first in line has been due.",
        {"": f"clamp_min(time() - min({_FIRST_DUE}), 0)"},
        unit="s",
        **red_from(300),
    ),
    stat(
        "Oldest waiting delivery",
        "How long it has waited.",
        {"": f"time() - min({_OLDEST}) or 0 * sum({_PENDING})"},
        unit="s",
        noValue="No webhooks",
        **red_from(600),
    ),
    stat(
        "Sites",
        "Past metrics_sites, the sites that are not in trouble have no series of their own.",
        {
            "watched": f"sum(xenia_sites{{{_HERE}}})",
            "without series": f"sum(xenia_sites_omitted{{{_HERE}}})",
        },
        **fixed("text"),
    ),
    stat(
        "Running for",
        "The release, and the time since the process started.",
        {
            "{{version}}": "(time() - process_start_time_seconds)"
            f" * on (job, instance) group_left (version) xenia_build_info{{{_HERE}}}"
        },
        unit="s",
        **fixed("text"),
    ),
]
_checks = [
    graph(
        "Schedule lag",
        "How long after they were due checks started. If it grows, see to CPU or concurrency.",
        _quantiles("xenia_schedule_lag_seconds"),
        unit="s",
    ),
    graph(
        "Check times",
        "How long checks took, most of it waiting for the site.",
        _quantiles("xenia_check_duration_seconds"),
        unit="s",
    ),
    graph(
        "Observations a minute",
        "By the standard's own verdict, which alone does not decide drift.",
        {"{{verdict}}": _a_minute("verdict", f"xenia_observations_total{{{_HERE}, {PROFILE}}}")},
    ),
]
_alerts = [
    graph(
        "Open incidents",
        "By kind, over all sites.",
        {"{{kind}}": f"sum by (kind) (xenia_incidents_open{{{_HERE}}})"},
        decimals=0,
    ),
    graph(
        "Delivery attempts a minute",
        "One that failed is tried again. `xenia-monitor deliveries` gives the reasons.",
        {
            "{{webhook}} {{result}}": _a_minute(
                "webhook, result", f"xenia_deliveries_total{{{_HERE}}}"
            )
        },
    ),
    graph(
        "Deliveries waiting",
        "Events in the outbox.",
        {"{{webhook}}": f"sum by (webhook) ({_PENDING})"},
        decimals=0,
    ),
]
_resources = [
    graph(title, description, {"{{instance}}": query}, unit=unit)
    for title, description, query, unit in (
        ("Database size", "`keep` bounds it.", f"xenia_database_size_bytes{{{_HERE}}}", "bytes"),
        ("Memory", "Resident memory.", f"process_resident_memory_bytes {_OURS}", "bytes"),
        (
            "Processor",
            "100% is one core, which is all that the daemon can use.",
            f"rate(process_cpu_seconds_total[$__rate_interval]) {_OURS}",
            "percentunit",
        ),
        ("Open files", "Sockets included.", f"process_open_fds {_OURS}", "none"),
    )
]

MONITOR = dashboard(
    "Monitor",
    "The monitor's own schedule, deliveries and resources.",
    [any_of("instance", "xenia_build_info"), PROFILE_FILTER],
    [(4, _now), (8, _checks), (8, _alerts), (8, _resources)],
)
