"""The shipped dashboards, provisioning files and rules, as files."""

import json
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support.programs import ROOT, need

FOLDER = ROOT / "dashboards"
PROMETHEUS = ROOT / "config/prometheus"
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
#: The JSON Schemas of Grafana's Foundation SDK. They add to the checks here, where there is a copy.
SCHEMAS = Path(os.environ.get("GRAFANA_SCHEMAS", ROOT.parent / "shared/grafana"))

# No schema notices a misspelling of these.
PANEL_TYPES = {"stat", "bargauge", "timeseries", "state-timeline", "table"}
UNITS = {"s", "bytes", "percentunit", "dateTimeFromNow", "locale", "none"}
TRANSFORMATIONS = {"organize", "convertFieldType"}
BUILT_IN = {"__range", "__rate_interval", "__url_time_range", "__data", "__field"}

each_dashboard = pytest.mark.parametrize("dashboard", DASHBOARDS.values(), ids=list(DASHBOARDS))


def validate(document, plugin, definition):
    path = SCHEMAS / f"{plugin.replace('-', '')}.jsonschema.json"
    definitions = json.loads(path.read_text())["definitions"]
    jsonschema.validate(
        document, {"definitions": definitions, "$ref": f"#/definitions/{definition}"}
    )


def test_the_json_is_what_its_source_gives(tmp_path):
    subprocess.run([sys.executable, "-m", "dashboards.source", tmp_path], cwd=ROOT, check=True)
    fresh = {path.stem: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    assert fresh == DASHBOARDS, "run: python -m dashboards.source"
    assert set(fresh) == {"fleet", "site", "monitor"}


@each_dashboard
def test_a_dashboard_is_well_formed(dashboard):
    assert not {"id", "__inputs"} & dashboard.keys()
    panels = dashboard["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    for panel in panels:
        assert panel["type"] in PANEL_TYPES
        assert panel["description"]
        assert panel["datasource"] == {"type": "prometheus", "uid": "${datasource}"}
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"])
        assert panel["fieldConfig"]["defaults"].get("unit", "none") in UNITS
        assert {step["id"] for step in panel.get("transformations", [])} <= TRANSFORMATIONS
        for override in panel["fieldConfig"]["overrides"]:
            assert override["matcher"]["id"] == "byNames"
            assert {setting["id"] for setting in override["properties"]} == {"color"}
    if SCHEMAS.is_dir():
        validate(dashboard, "dashboard", "Dashboard")
        for panel in panels:
            validate(panel["options"], panel["type"], "Options")
            if custom := panel["fieldConfig"]["defaults"].get("custom"):
                validate(custom, panel["type"], "FieldConfig")
            for target in panel["targets"]:
                validate(target, "prometheus", "Dataquery")


@each_dashboard
def test_panels_fill_the_grid_and_do_not_overlap(dashboard):
    cells = sorted(
        cell
        for at in (panel["gridPos"] for panel in dashboard["panels"])
        for cell in product(range(at["y"], at["y"] + at["h"]), range(at["x"], at["x"] + at["w"]))
    )
    assert cells == list(product(range(cells[-1][0] + 1), range(24)))


@each_dashboard
def test_the_variables_in_use_are_those_declared(dashboard):
    used = set(re.findall(r"\$\{?(\w+)", json.dumps(dashboard))) - BUILT_IN - {"__all"}
    assert used == {variable["name"] for variable in dashboard["templating"]["list"]}


@each_dashboard
def test_a_dashboard_links_to_the_others(dashboard):
    [link] = dashboard["links"]
    assert all(link["tags"] == other["tags"] for other in DASHBOARDS.values())
    targets = set(re.findall(r'"/d/([\w-]+)', json.dumps(dashboard)))
    assert targets <= {other["uid"] for other in DASHBOARDS.values()}


def test_the_site_dashboard_shows_every_kind_of_finding():
    queries = [t["expr"] for panel in DASHBOARDS["site"]["panels"] for t in panel["targets"]]
    chosen = [re.search(r'kind(!?=~?)"(.*?)"', q).groups() for q in queries if "finding_ok" in q]
    assert sorted(chosen) == [("!=", "claim"), ("=", "claim")]


def test_provisioning_fits_the_scrape_config_and_the_manual():
    def read(kind):
        return yaml.safe_load((FOLDER / f"provisioning/{kind}/xenia-monitor.yml").read_text())

    [source], [provider] = read("datasources")["datasources"], read("dashboards")["providers"]
    [job] = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())["scrape_configs"]
    assert source["jsonData"]["timeInterval"] == job["scrape_interval"]
    assert provider["options"]["path"] in (ROOT / "docs/metrics.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules rules.test.yml"])
def test_promtool_is_content(command):
    words = [need("promtool"), *command.split()]
    done = subprocess.run(words, cwd=PROMETHEUS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def rules_with(key):
    return {
        rule[key]: rule
        for path in PROMETHEUS.glob("*.rules.yml")
        for group in yaml.safe_load(path.read_text())["groups"]
        for rule in group["rules"]
        if key in rule
    }


def cases_of(kind):
    tests = yaml.safe_load((PROMETHEUS / "rules.test.yml").read_text())["tests"]
    return [case for test in tests for case in test.get(kind, ())]


def test_each_recording_rule_has_a_case_and_is_in_the_manual():
    manual = (ROOT / "docs/metrics.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"^\| `(\w+:\w+:\w+)`", manual, re.MULTILINE))
    assert listed == set(rules_with("record")) == {c["expr"] for c in cases_of("promql_expr_test")}


def test_each_alert_has_a_runbook_entry_and_cases_that_fire_and_do_not():
    rules = rules_with("alert")
    cases = {(each["alertname"], bool(each["exp_alerts"])) for each in cases_of("alert_rule_test")}
    assert cases == set(product(rules, (True, False)))
    runbook = (ROOT / "docs/metrics.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^### (\w+)", runbook, re.MULTILINE)) == set(rules)
    for name, rule in rules.items():
        assert rule["annotations"]["runbook"] == f"docs/metrics.md#{name.lower()}"
