"""Every query, on a real Prometheus that scrapes the real daemon while a site drifts."""

import json
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from string import Template

import httpx
import pytest
import yaml

from tests.support.daemon import Monitor, free_port, site_table, wait_until, webhook_table
from tests.support.programs import ROOT, need
from tests.support.receiver import Receiver
from tests.support.sites import probe_routes, route, serve, surface_routes
from tests.support.stdio_servers import offer, server_table

DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in ROOT.glob("dashboards/*.json")}
ALL = {"profile": ".*", "label": ".*", "instance": ".*", "site": "shop"}
WINDOWS = {"__range": "10m", "__rate_interval": "1m"}


class Prometheus:
    def __init__(self, stack, folder, target):
        """With the shipped config and rules, but quicker, and on free ports."""
        shutil.copytree(ROOT / "config/prometheus", folder)
        path = folder / "prometheus.yml"
        config = yaml.safe_load(path.read_text())
        config["global"]["evaluation_interval"] = "1s"
        [job] = config["scrape_configs"]
        job |= {"scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
        path.write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        flags = {"config.file": path, "storage.tsdb.path": folder, "web.listen-address": address}
        command = [need("prometheus"), *(f"--{flag}={value}" for flag, value in flags.items())]
        stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        client = httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60)
        self._client = stack.enter_context(client)
        wait_until(self._is_ready, "Prometheus")

    def _is_ready(self):
        with suppress(httpx.TransportError):
            return self._client.get("/-/ready").is_success

    def get(self, path, **parameters):
        answer = self._client.get(f"/api/v1/{path}", params=parameters).json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def query(self, expr, instant=True, **chosen):
        query, now = Template(expr).substitute(ALL | WINDOWS | chosen), time.time()
        if instant:
            return self.get("query", query=query)["result"]
        return self.get("query_range", query=query, start=now - 120, end=now, step=1)["result"]

    def options(self, variable, **chosen):
        query = Template(variable["query"]).substitute(ALL | chosen)
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", query).groups()
        return self.get(f"label/{label}/values", **{"match[]": selector})


@pytest.fixture
def running(tmp_path):
    routes = surface_routes() + probe_routes()
    with ExitStack() as stack:
        shop, blog = (stack.enter_context(serve(routes)) for _ in range(2))
        receiver = stack.enter_context(Receiver(status=500))
        monitor = stack.enter_context(Monitor(tmp_path))
        monitor.configure(
            site_table(shop.origin, labels={"cost.centre": "payments"}),
            site_table(blog.origin, "blog"),
            server_table("files", offer(tmp_path / "files.json", ["read", "a.b", "c.d"])),
            webhook_table(receiver.url),
            defaults={"interval": 1},
        )
        monitor.start()
        prometheus = Prometheus(stack, tmp_path / "prometheus", f"127.0.0.1:{monitor.port}")
        monitor.wait_for_state("passing")
        shop.routes = [route("/cart", status=500), *routes]
        firing = 'ALERTS{alertname="XeniaSiteDrifted", label_cost_centre="payments", site="shop"}'
        wait_until(lambda: prometheus.query(firing), "the alert to fire")
        both_checked = "count(rate(xenia_check_duration_seconds_count[1m]) > 0) == 3"
        wait_until(lambda: prometheus.query(both_checked), "rates")
        yield monitor, prometheus


def test_every_query_gives_what_its_panel_needs(running):
    """One test, since each process of a parallel run would start all this again."""
    monitor, prometheus = running
    for dashboard in DASHBOARDS.values():
        for panel in dashboard["panels"]:
            check_panel(prometheus, panel)
        for variable in dashboard["templating"]["list"]:
            assert variable["type"] != "query" or prometheus.options(variable), variable
    check_filters(prometheus)
    check_figures(prometheus, monitor)
    check_annotation(prometheus, monitor)
    check_rules(prometheus)


def check_panel(prometheus, panel):
    for target in panel["targets"]:
        site = "files" if "MCP" in panel["title"] else "shop"
        ask = partial(prometheus.query, target["expr"], target["instant"], site=site)
        found = wait_until(ask, target["expr"])
        wanted = set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]))
        for step in panel.get("transformations", []):
            wanted |= step["options"].get("renameByName", {}).keys() - {"Value"}
        for series in found:
            assert wanted <= series["metric"].keys(), target
            points = series.get("values") or [series["value"]]
            assert all(value != "NaN" for _, value in points), target


def check_filters(prometheus):
    panels = {panel["title"]: panel["targets"] for panel in DASHBOARDS["fleet"]["panels"]}

    def counts(**chosen):
        found = {
            t["legendFormat"]: prometheus.query(t["expr"], **chosen) for t in panels["Watches"]
        }
        return {state: n for state, [series] in found.items() if (n := int(series["value"][1]))}

    def sites(title, **chosen):
        [target] = panels[title]
        found = prometheus.query(target["expr"], target["instant"], **chosen)
        return {series["metric"]["site"] for series in found}

    variables = {each["name"]: each for each in DASHBOARDS["site"]["templating"]["list"]}
    [label] = prometheus.options(variables["label"])
    assert prometheus.options(variables["site"]) == ["blog", "files", "shop"]
    assert prometheus.options(variables["site"], label=label) == ["shop"]
    assert counts() == {"passing": 4, "drifted": 1}
    assert counts(label=label) == {"passing": 1, "drifted": 1}
    assert counts(profile="surface") == {"passing": 2}
    assert counts(profile="(probe|ax)", label=label) == {"drifted": 1}
    every = {"shop", "blog", "files"}
    for title in (
        "States over time",
        "Results nearest to expiry",
        "Lowest uptime",
        "Slowest checks",
    ):
        assert (sites(title), sites(title, label=label)) == (every, {"shop"})
    assert sites("Slowest checks", profile="mcp") == {"files"}
    for title in ("Largest MCP listings", "Most refused MCP servers"):
        assert (sites(title), sites(title, label=label)) == ({"files"}, set())
    [target] = panels["MCP servers that each client refuses"]
    refused = {s["metric"]["client"]: s["value"][1] for s in prometheus.query(target["expr"])}
    assert refused == {"claude": "1", "openai": "1", "cursor": "0", "vscode": "0"}
    for title in ("Open incidents", "Worst sites"):
        assert sites(title) == {"shop"}
        assert sites(title, profile="surface") == sites(title, label="team=other") == set()


def check_figures(prometheus, monitor):
    panels = {panel["title"]: panel["targets"] for panel in DASHBOARDS["site"]["panels"]}

    def values(title, site):
        found = prometheus.query(panels[title][0]["expr"], site=site)
        return [float(series["value"][1]) for series in found]

    assert values("Uptime", "blog") == [monitor.get("/api/sites/blog").json()["uptime"]["24h"]]
    assert values("Uptime", "shop")[0] < 1
    assert (values("Up or down", "shop"), values("Up or down", "blog")) == ([0], [1])


def check_annotation(prometheus, monitor):
    [annotation] = DASHBOARDS["site"]["annotations"]["list"]
    [series] = prometheus.query(annotation["expr"], instant=False)
    [incident] = monitor.json("incidents")
    opened = datetime.fromisoformat(incident["opened_at"]).timestamp()
    assert float(series["values"][0][1]) == pytest.approx(opened * 1000, abs=2)
    assert series["metric"]["incident"] == str(incident["id"])


def check_rules(prometheus):
    """`promtool test rules` makes up its series, so it would not notice a misspelt metric."""
    rules = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
    named = {name for rule in rules for name in re.findall(r"(?:xenia|process)_\w+", rule["query"])}
    assert named <= set(prometheus.get("label/__name__/values"))
    assert "err" not in {rule["health"] for rule in rules}
    assert [rule["name"] for rule in rules if rule.get("state") == "firing"] == ["XeniaSiteDrifted"]
    for rule in rules:
        # Their group may not have run yet, and there is no yesterday.
        assert "state" in rule or prometheus.query(rule["query"].replace("offset 1d", "")), rule
