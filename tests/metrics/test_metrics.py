import re
import subprocess
from functools import partial

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from monitor.metrics import Metrics, exporter
from monitor.metrics.per_site import LONGEST_ID, STATE_CODES
from monitor.model.clients import CLIENTS
from monitor.model.observation import ManifestStatus, Verdict
from monitor.model.profile import DECLARED
from monitor.model.status import WatchState
from monitor.store import uptime, watches
from tests.mcp.judging import observed, tool
from tests.support.daemon import webhook_table
from tests.support.programs import ROOT, need
from tests.support.staged import Stage, fails, holds, site
from tests.support.stdio_servers import server_table

OPS = webhook_table("http://127.0.0.1:9/")


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    stage.configure(site(), OPS)
    return stage


@pytest.fixture
def metrics(stage):
    return Metrics(lambda: stage.config, lambda: True, lambda: stage.now)


def samples(metrics, name):
    families = text_string_to_metric_families(metrics.text().decode())
    return [sample for family in families for sample in family.samples if sample.name == name]


def by(metrics, name, *labels):
    """A metric's values by some of its labels, joined with spaces."""
    return {" ".join(s.labels[each] for each in labels): s.value for s in samples(metrics, name)}


def drift(stage, **where):
    stage.observe(holds(), holds("search"), **where)
    stage.observe(fails(), holds("search"), times=2, **where)


def test_a_drift_shows_in_every_metric_that_it_concerns(stage, metrics):
    drift(stage)
    watch = {"site": "shop", "profile": "probe"}
    [state] = samples(metrics, "xenia_watch_state")
    assert (state.labels, state.value) == (watch | {"state": "drifted"}, 1)
    assert by(metrics, "xenia_watch_state_code", "site") == {"shop": 5}
    assert by(metrics, "xenia_finding_ok", "site", "profile", "kind", "id") == {
        "shop probe affordance checkout": 0,
        "shop probe affordance search": 1,
    }
    assert by(metrics, "xenia_result_expiry_timestamp_seconds") == {"": stage.now + 86400}
    [opened] = samples(metrics, "xenia_incident_opened_timestamp_seconds")
    assert opened.labels == watch | {"kind": "drift", "severity": "critical", "incident": "1"}
    assert opened.value == stage.now
    assert by(metrics, "xenia_incidents_open", "kind")["drift"] == 1
    assert by(metrics, "xenia_deliveries_pending", "webhook") == {"ops": 1}
    waiting = by(metrics, "xenia_deliveries_oldest_pending_timestamp_seconds", "webhook")
    assert waiting == {"ops": stage.now}


def test_known_series_start_at_zero(stage, metrics):
    counts = by(metrics, "xenia_watches", "profile", "state")
    assert [counts[f"probe {state}"] for state in WatchState] == [
        s is WatchState.PENDING for s in WatchState
    ]
    assert by(metrics, "xenia_observations_total", "profile", "verdict")["probe unknown"] == 0
    assert by(metrics, "xenia_check_duration_seconds_count", "profile")["ax"] == 0
    assert by(metrics, "xenia_incidents_open", "kind")["unavailable"] == 0
    assert by(metrics, "xenia_deliveries_pending", "webhook") == {"ops": 0}
    assert by(metrics, "xenia_schedule_first_due_timestamp_seconds") == {"": stage.now}
    assert samples(metrics, "xenia_result_expiry_timestamp_seconds") == []


def test_the_process_counts_what_it_does(metrics):
    metrics.started("probe", 2)
    metrics.finished("probe", 0.5)
    metrics.observed("probe", "fail")
    metrics.reloaded(ok=False)
    assert by(metrics, "xenia_schedule_lag_seconds_sum", "profile")["probe"] == 2
    assert by(metrics, "xenia_check_duration_seconds_sum", "profile")["probe"] == 0.5
    assert by(metrics, "xenia_observations_total", "profile", "verdict")["probe fail"] == 1
    assert by(metrics, "xenia_config_last_reload_successful") == {"": 0}


def test_series_follow_the_config(stage, metrics):
    drift(stage)
    metrics.delivery("ops", "failed")
    assert by(metrics, "xenia_deliveries_total", "webhook", "result")["ops failed"] == 1
    stage.configure(site("blog"), webhook_table("http://127.0.0.1:9/", "chat"))
    metrics.delivery("ops", "given_up")
    assert by(metrics, "xenia_deliveries_total", "webhook", "result") == {
        "chat delivered": 0,
        "chat failed": 0,
        "chat given_up": 0,
    }
    assert not re.search(rb'"(shop|ops)"', metrics.text())


def test_a_stale_watch_shows_nothing_as_holding(stage, metrics):
    drift(stage)
    stage.now += 86400
    assert by(metrics, "xenia_watch_state", "state") == {"stale": 1}
    assert by(metrics, "xenia_watches", "profile", "state")["probe stale"] == 1
    assert by(metrics, "xenia_finding_ok", "id") == {"checkout": 0}


def test_an_unavailable_watch_shows_nothing_as_holding_until_it_is_confirmed_back(stage, metrics):
    stage.observe(holds())
    stage.go_down(times=2)
    stage.observe(holds())
    assert by(metrics, "xenia_finding_ok", "id") == {}
    opened = by(metrics, "xenia_incident_opened_timestamp_seconds", "kind", "profile")
    assert list(opened) == ["unavailable "]
    stage.observe(holds())
    assert by(metrics, "xenia_finding_ok", "id") == {"checkout": 1}
    assert samples(metrics, "xenia_incident_opened_timestamp_seconds") == []


@pytest.mark.parametrize(
    "checks",
    [
        "probe:holds probe:down probe:holds probe:fails probe:fails probe:holds",
        "probe:holds probe:unseen probe:unseen probe:down probe:unseen probe:holds",
        "probe:holds surface:holds surface:down probe:holds probe:unseen surface:holds",
        "surface:absent probe:holds surface:down probe:down probe:holds",
        "probe:down surface:absent probe:absent surface:down surface:absent",
    ],
)
def test_scrapes_add_up_to_the_uptime_that_the_pages_show(stage, metrics, checks):
    stage.configure(site(profiles=["surface", "probe"], retry="1h", interval="1h"))
    unknown = {"verdict": Verdict.UNKNOWN}
    acts = {
        "holds": partial(stage.observe, holds()),
        "fails": partial(stage.observe, fails()),
        "down": stage.go_down,
        "unseen": partial(stage.observe, reading=ManifestStatus.UNSEEN, **unknown),
        "absent": partial(stage.observe, reading=ManifestStatus.ABSENT, **unknown),
    }
    scraped = []
    for profile, act in (each.split(":") for each in checks.split()):
        acts[act](profile=profile)
        stage.now += 0.5
        scraped += by(metrics, "xenia_site_up").values()
        stage.now -= 0.5
    with stage.database() as db:
        shown = uptime.of(db, list(watches.every(db)), stage.now + 1)["24h"]
    assert (sum(scraped), len(scraped)) == shown
    assert 0 < shown.share < 1


def test_a_site_is_up_while_its_check_runs_but_not_once_it_is_missed(stage, metrics):
    stage.observe(holds())
    with stage.database() as db:
        [watch] = watches.every(db)
    stage.now = watch.next_due + 1
    assert by(metrics, "xenia_site_up") == {"": 1}
    stage.now += watch.next_due - watch.observed_at
    assert by(metrics, "xenia_site_up") == {}


def test_refusals_show_from_day_one_and_past_the_limit_on_findings(stage, metrics):
    def lists(*names):
        seen = observed([*map(tool, names), *(tool(f"t{n}") for n in range(60))])
        stage.observe(*seen.findings, profile="mcp", name="files")
        return by(metrics, "xenia_client_refusals", "client")

    stage.configure(server_table("files", ["true"]))
    taken = dict.fromkeys(CLIENTS, 0)
    assert lists("a.b", "c.d") == taken | {"claude": 2, "openai": 2}
    assert samples(metrics, "xenia_incident_opened_timestamp_seconds") == []
    kinds = [each.labels["kind"] for each in samples(metrics, "xenia_finding_ok")]
    assert (len(kinds), "client" in kinds) == (50, False)
    assert lists() == taken
    stage.now += 86400
    assert samples(metrics, "xenia_client_refusals") == []
    assert lists() == taken
    stage.go_down(profile="mcp", name="files")
    assert samples(metrics, "xenia_client_refusals") == []


def test_the_operators_labels_collide_with_nothing(stage, metrics):
    name, labels = 'the "shop" \\ é', {"site": "x", "team.name": 'a"\n\\', "__name__": "y"}
    stage.configure(site(name, host="shop", labels=labels))
    [info] = samples(metrics, "xenia_site_info")
    assert info.labels == {
        "site": name,
        "url": "https://shop.example",
        "label_site": "x",
        "label_team_name": 'a"\n\\',
        "label___name__": "y",
    }
    assert set(by(metrics, "xenia_site_label", "label")) == {f"{k}={v}" for k, v in labels.items()}


ODD_IDS = ["\ud800", r"\ud800", "\n", r"\n", "\0", '"} 1', "", "x" * 9999, "x" * 9999 + "y"]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(max_size=200), unique=True, max_size=8))
@example(ODD_IDS)
def test_any_ids_stay_short_printable_and_distinct(stage, metrics, ids):
    def shown(ids):
        with stage.database() as db:
            watches.save_gauges(db, 1, [("tool", each, True) for each in ids])
        return list(by(metrics, "xenia_finding_ok", "id"))

    first = shown(ids)
    assert len(first) == len(ids)
    assert all(len(each) <= LONGEST_ID and each.isprintable() for each in first)
    # A site may also send what we made of another of its ids.
    both = {*ids, *first}
    assert len(shown(both)) == len(both)


def test_promtool_accepts_a_scrape(stage, metrics):
    stage.configure(site(labels={"team.Name": 'a"\n'}), OPS)
    drift(stage)
    stage.observe(*map(holds, ODD_IDS))
    command = [need("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=metrics.text(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_past_the_limit_only_sites_in_trouble_have_series(stage, metrics, monkeypatch):
    sites = [site(name) for name in ("well", "dead", "failing", "drifted")]
    stage.configure(*sites, settings="metrics_sites = 4")
    stage.observe(holds(), name="well")
    stage.observe(fails(), name="dead")
    stage.observe(fails(), holds("search"), name="failing")
    drift(stage, name="drifted")
    assert len(samples(metrics, "xenia_site_info")) == 4

    stage.configure(*sites, settings="metrics_sites = 0")
    assert set(by(metrics, "xenia_watch_state", "site")) == {"dead", "failing", "drifted"}
    assert b'"well"' not in metrics.text()
    assert samples(metrics, "xenia_site_up") == []
    assert by(metrics, "xenia_watches", "profile", "state")["probe passing"] == 1
    assert by(metrics, "xenia_sites_omitted") == {"": 1}

    for room, kept in ((2, {"failing", "drifted"}), (1, {"drifted"})):
        monkeypatch.setattr(exporter, "ROOM_FOR_TROUBLE", room)
        assert set(by(metrics, "xenia_site_info", "site")) == kept


def test_a_fleet_of_several_batches_has_each_site_and_each_family_once(stage, metrics):
    stage.configure(*(site(f"s{number}") for number in range(1201)))
    names = [family.name for family in text_string_to_metric_families(metrics.text().decode())]
    assert len(names) == len(set(names))
    shown = [sample.labels["site"] for sample in samples(metrics, "xenia_watch_state")]
    assert len(shown) == len(set(shown)) == 1201


def test_without_its_database_it_still_shows_the_process_and_complains_once(stage, caplog):
    metrics = Metrics(lambda: stage.config, lambda: False)
    path = stage.config.settings.database
    sound = path.read_bytes()
    path.write_text("no database " * 100)
    assert by(metrics, "xenia_database_readable") == {"": 0}
    assert by(metrics, "xenia_healthy") == {"": 0}
    assert samples(metrics, "xenia_watches") == []
    assert caplog.text.count("is not a SQLite database") == 1
    path.write_bytes(sound)
    assert by(metrics, "xenia_database_readable") == {"": 1}
    assert by(metrics, "xenia_database_size_bytes")[""] >= len(sound)


def test_the_help_says_that_a_surface_claim_is_only_declared(metrics):
    assert re.search(f"# HELP xenia_finding_ok .*{DECLARED}", metrics.text().decode())


def test_every_state_has_a_code_of_its_own():
    assert len({STATE_CODES[state] for state in WatchState}) == len(WatchState)


def test_the_manual_lists_exactly_the_metrics_that_there_are(metrics):
    served = set(re.findall(r"^# TYPE (xenia_\w+)", metrics.text().decode(), re.MULTILINE))
    manual = (ROOT / "docs/metrics.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(xenia_\w+)`", manual, re.MULTILINE)) == served
