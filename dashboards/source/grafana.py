"""As much of Grafana's classic JSON model as these dashboards use."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

Json = dict[str, Any]

TAG = "xenia-monitor"
GRID_WIDTH = 24
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_LEGEND = {"displayMode": "list", "placement": "bottom", "showLegend": True, "calcs": []}
_TOOLTIP = {"mode": "single", "sort": "none"}
_LATEST = {"values": False, "calcs": ["lastNotNull"]}


def dashboard(
    name: str,
    description: str,
    variables: Sequence[Json],
    rows: Sequence[tuple[int, Sequence[Json]]],
    annotations: Sequence[Json] = (),
) -> Json:
    """Each row is a height, and the panels that share its width equally."""
    panels: list[Json] = []
    top = 0
    for height, row in rows:
        width = GRID_WIDTH // len(row)
        for column, panel in enumerate(row):
            place = {"x": column * width, "y": top, "w": width, "h": height}
            panels.append({"id": len(panels) + 1, **panel, "gridPos": place})
        top += height
    source = {"type": "datasource", "name": "datasource", "label": "Source", "query": "prometheus"}
    others = link("xenia-monitor", "") | {"type": "dashboards", "tags": [TAG]}
    return {
        "uid": f"xenia-{name.lower()}",
        "title": f"xenia-monitor: {name}",
        "description": description,
        "tags": [TAG],
        "schemaVersion": 36,
        "time": {"from": "now-24h", "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [others | {"includeVars": True, "keepTime": True}],
        "templating": {"list": [source, *variables]},
        "annotations": {"list": list(annotations)},
        "panels": panels,
    }


def one_of(label: str, selector: str) -> Json:
    """A variable over the values of a label, and named after it."""
    query = f"label_values({selector}, {label})"
    return {
        "type": "query",
        "name": label,
        "label": label.capitalize(),
        "datasource": _SOURCE,
        "query": query,
        "definition": query,
        "refresh": 2,  # whenever the time range changes
        "sort": 1,  # alphabetically
    }


def any_of(label: str, selector: str) -> Json:
    """Match it with `=~`."""
    everything = {"text": ["All"], "value": ["$__all"]}
    several = {"multi": True, "includeAll": True, "allValue": ".*", "current": everything}
    return one_of(label, selector) | several


def textbox(name: str, label: str, default: str) -> Json:
    current = {"text": default, "value": default}
    return {"type": "textbox", "name": name, "label": label, "query": default, "current": current}


def marks(name: str, milliseconds: str, title: str, text: str, tags: str) -> Json:
    """Annotations at the times that a query's values give."""
    return {
        "name": name,
        "datasource": _SOURCE,
        "enable": True,
        "iconColor": "red",
        "expr": milliseconds,
        "step": "30s",
        "useValueForTime": True,
        "titleFormat": title,
        "textFormat": text,
        "tagKeys": tags,
    }


def link(title: str, url: str) -> Json:
    flags = dict.fromkeys(("asDropdown", "targetBlank", "includeVars", "keepTime"), False)
    return {
        "type": "link",
        "title": title,
        "url": url,
        "icon": "",
        "tooltip": "",
        "tags": [],
    } | flags


def words(meanings: Mapping[int, tuple[str, str]]) -> Json:
    """Field settings that show each number as a word in a colour."""
    options = {
        str(number): {"text": text, "color": colour, "index": index}
        for index, (number, (text, colour)) in enumerate(meanings.items())
    }
    # A timeline that is coloured by thresholds would show those, and not the words.
    return {"mappings": [{"type": "value", "options": options}], **fixed("text")}


def fixed(colour: str) -> Json:
    return {"color": {"mode": "fixed", "fixedColor": colour}}


def red_from(limit: float) -> Json:
    steps = [{"value": None, "color": "green"}, {"value": limit, "color": "red"}]
    return {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": steps}}


def stat(title: str, description: str, queries: Mapping[str, str], **field: Any) -> Json:
    """`queries` maps each legend to its PromQL, here and below."""
    options = {
        "reduceOptions": _LATEST,
        "colorMode": "value",
        "graphMode": "none",
        "justifyMode": "auto",
        "orientation": "auto",
        "textMode": "value_and_name" if any(queries) else "value",
        "wideLayout": True,
        "showPercentChange": False,
        "percentChangeColorMode": "standard",
    }
    return _panel("stat", title, description, _targets(queries, instant=True), options, field)


def bars(title: str, description: str, queries: Mapping[str, str], **field: Any) -> Json:
    options = {
        "reduceOptions": _LATEST,
        "displayMode": "basic",
        "valueMode": "text",
        "namePlacement": "left",
        "orientation": "horizontal",
        "showUnfilled": True,
        "sizing": "manual",
        "minVizWidth": 8,
        "minVizHeight": 16,
        "maxVizHeight": 32,
        "legend": _LEGEND | {"showLegend": False},
    }
    return _panel("bargauge", title, description, _targets(queries, instant=True), options, field)


def graph(title: str, description: str, queries: Mapping[str, str], **field: Any) -> Json:
    options = {"legend": _LEGEND, "tooltip": {"mode": "multi", "sort": "desc"}}
    field = {"min": 0, "custom": {"fillOpacity": 10, "showPoints": "auto"}} | field
    return _panel("timeseries", title, description, _targets(queries), options, field)


def timeline(title: str, description: str, queries: Mapping[str, str], **field: Any) -> Json:
    options = {
        "mergeValues": True,
        "showValue": "auto",
        "alignValue": "left",
        "rowHeight": 0.85,
        "legend": _LEGEND,
        "tooltip": _TOOLTIP,
    }
    field["custom"] = {"fillOpacity": 80, "lineWidth": 0}
    return _panel("state-timeline", title, description, _targets(queries), options, field)


def table(
    title: str, description: str, query: str, columns: Mapping[str, str], **field: Any
) -> Json:
    """`columns` maps labels to headings. `Value` is a time in milliseconds, and sorts the rows."""
    targets = [_targets({"": query}, instant=True)[0] | {"format": "table"}]
    sort = [{"displayName": columns["Value"], "desc": False}]
    options = {"frameIndex": 0, "showHeader": True, "cellHeight": "sm", "sortBy": sort}
    as_time = {"conversions": [{"targetField": columns["Value"], "destinationType": "time"}]}
    organize = {
        "excludeByName": {"Time": True},
        "indexByName": {name: index for index, name in enumerate(columns)},
        "renameByName": dict(columns),
    }
    # In this order: a column of times that is not yet renamed passes for Time, and is left out.
    steps = [
        {"id": "organize", "options": organize},
        {"id": "convertFieldType", "options": as_time},
    ]
    return _panel("table", title, description, targets, options, field) | {"transformations": steps}


def coloured(panel: Json, colours: Mapping[Any, str]) -> Json:
    """Give series their colours by name."""
    panel["fieldConfig"]["overrides"] = [
        {
            "matcher": {"id": "byNames", "options": {"mode": "include", "names": [name]}},
            "properties": [{"id": "color", "value": fixed(colour)["color"]}],
        }
        for name, colour in colours.items()
    ]
    return panel


def _targets(queries: Mapping[str, str], instant: bool = False) -> list[Json]:
    return [
        {
            "refId": letter,
            "datasource": _SOURCE,
            "expr": query,
            "legendFormat": legend,
            "instant": instant,
            "range": not instant,
        }
        for letter, (legend, query) in zip(ascii_uppercase, queries.items(), strict=False)
    ]


def _panel(
    kind: str, title: str, description: str, targets: list[Json], options: Json, field: Json
) -> Json:
    return {
        "type": kind,
        "title": title,
        "description": description,
        "datasource": _SOURCE,
        "targets": targets,
        "options": options,
        "fieldConfig": {"defaults": field, "overrides": []},
    }
