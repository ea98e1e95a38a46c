"""What the dashboards share: the filters, the colours of states, and the table of incidents."""

from dashboards.source.grafana import Json, any_of, link, table, textbox, words
from monitor.metrics.per_site import STATE_CODES
from monitor.model.status import WatchState

PROFILE = 'profile=~"$profile"'
#: An incident of a whole site has no profile.
PROFILE_OR_NONE = 'profile=~"$profile|"'
#: `xenia_site_info` has no `label`, so it matches only "All", and brings in the unlabelled sites.
LABELLED = '{__name__=~"xenia_site_label|xenia_site_info", label=~"$label"}'

PROFILE_FILTER = any_of("profile", "xenia_watches")
LABEL_FILTER = any_of("label", "xenia_site_label")
PAGES = textbox("pages", "Monitor's URL", "http://127.0.0.1:19366")

COLOURS = {
    WatchState.UNAVAILABLE: "dark-red",
    WatchState.STALE: "purple",
    WatchState.DRIFTED: "red",
    WatchState.FAILING: "orange",
    WatchState.PENDING: "blue",
    WatchState.ABSENT: "#8e8e8e",
    WatchState.PARTIAL: "yellow",
    WatchState.PASSING: "green",
}
STATES = words({code: (state.value, COLOURS[state]) for state, code in STATE_CODES.items()})


UPTIME = "The share of judged time in which a site answered and had lost nothing critical."
#: For `noValue`.
NO_UPTIME = "Not judged, or past metrics_sites"


def uptime(selector: str) -> str:
    """Over the time range. By samples, so that a monitor that moves keeps one figure."""
    return f"{total('sum', selector)} / {total('count', selector)}"


def total(function: str, selector: str) -> str:
    return f"sum by (site) ({function}_over_time({selector}[$__range]))"


def chosen(query: str) -> str:
    """Only the sites that the label filter lets through."""
    return f"{query} and on (site) {LABELLED}"


def to_site(name: str) -> Json:
    """A link to the Site dashboard. `name` says where Grafana finds the site's name."""
    carried = "${datasource:queryparam}&${pages:queryparam}&${__url_time_range}"
    return link("Open site", f"/d/xenia-site?var-site=${{{name}:percentencode}}&{carried}")


def open_incidents(opened: str, *more_links: Json) -> Json:
    labels = ("site", "incident", "kind", "severity", "profile")
    page = link("Open incident", "${pages:raw}/incidents/${__data.fields.incident}")
    return table(
        "Open incidents",
        "Each row leads to the incident's page on the monitor, with the cause and the fix.",
        f"1000 * max by ({', '.join(labels)}) ({opened})",
        {label: label.capitalize() for label in labels} | {"Value": "Opened"},
        noValue="None",
        links=[page, *more_links],
    )
