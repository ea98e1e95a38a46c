"""compose.yaml as Compose reads it, against the files that it mounts. No container is run."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

import httpx
import pytest
import yaml

from monitor.config.load import load_config
from tests.support.daemon import Monitor, free_port, site_table, wait_until
from tests.support.programs import ROOT, need

SECRETS = {"XENIA_MONITOR_TOKEN": "9b41e07c55d3", "GRAFANA_PASSWORD": "c2a86f10be47"}
DOCKERFILE = (ROOT / "Dockerfile").read_text()
RULES = sorted(ROOT.glob("config/prometheus/*.rules.yml"))
#: Where the upstream images look and listen, unless they are told otherwise.
PROMETHEUS_CONFIG, PROMETHEUS_PORT = "/etc/prometheus/prometheus.yml", 9090
PROVISIONING, GRAFANA_PORT = "/etc/grafana/provisioning", 3000


def compose_config(folder, **variables):
    """In a folder of its own, where the checkout's .env is not."""
    shutil.copy(ROOT / "compose.yaml", folder)
    command = [need("docker-compose"), "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    variables = SECRETS | {"SLACK_URL": "https://hooks.example/1"}
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    done = compose_config(folder)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace(str(folder), str(ROOT)))


@pytest.fixture
def services(project):
    return project["services"]


def mounted(service, path):
    """The file of the checkout that the service sees at this path."""
    [found] = [
        Path(each["source"]) / PurePosixPath(path).relative_to(each["target"])
        for each in service["volumes"]
        if each["type"] == "bind" and PurePosixPath(path).is_relative_to(each["target"])
    ]
    return found


def read(service, path):
    return yaml.safe_load(mounted(service, path).read_text())


def of_image(pattern):
    return re.findall(pattern, DOCKERFILE, re.MULTILINE)[-1]


@pytest.mark.parametrize("given", [{}, dict.fromkeys(SECRETS, "")], ids=["unset", "empty"])
@pytest.mark.parametrize("name", SECRETS)
def test_a_missing_secret_is_refused_with_a_command_that_makes_it(tmp_path, name, given):
    others = {other: value for other, value in SECRETS.items() if other != name}
    refused = compose_config(tmp_path, **given | others)
    assert refused.returncode != 0
    [command] = re.findall(rf"run (.*echo {name}=.*)", refused.stderr)
    need("openssl")
    subprocess.run(command, shell=True, cwd=tmp_path, check=True, umask=0o022)
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    assert re.fullmatch(rf"{name}=[0-9a-f]{{32,}}\n", (tmp_path / ".env").read_text())
    assert compose_config(tmp_path, **others).returncode == 0


def test_each_service_is_given_only_its_own_secret(services):
    def holders(name):
        return {key for key, service in services.items() if SECRETS[name] in json.dumps(service)}

    assert holders("XENIA_MONITOR_TOKEN") == {"monitor"}
    assert holders("GRAFANA_PASSWORD") == {"grafana"}
    assert "SLACK_URL" in services["monitor"]["environment"]


def test_each_port_is_the_services_own_and_on_loopback(services):
    own = {
        "monitor": int(of_image(r"XENIA_MONITOR_LISTEN=0\.0\.0\.0:(\d+)")),
        "prometheus": PROMETHEUS_PORT,
        "grafana": GRAFANA_PORT,
    }
    assert {
        name: [(port["host_ip"], int(port["published"]), port["target"]) for port in each["ports"]]
        for name, each in services.items()
    } == {name: [("127.0.0.1", port, port)] for name, port in own.items()}


def test_images_are_pinned_mounts_exist_and_state_is_in_volumes(services):
    for name in ("prometheus", "grafana"):
        assert re.fullmatch(r".+:v?\d+\.\d+\.\d+", services[name]["image"])
    mounts = [(name, each) for name, service in services.items() for each in service["volumes"]]
    binds = [each for _, each in mounts if each["type"] == "bind"]
    assert [e for e in binds if not (Path(e["source"]).exists() and e["read_only"])] == []
    assert {name: each["target"] for name, each in mounts if each["type"] == "volume"} == {
        "monitor": of_image(r"STATE_DIRECTORY=(\S+)"),
        "prometheus": "/prometheus",
        "grafana": "/var/lib/grafana",
    }


def test_the_monitor_finds_a_config_and_prometheus_finds_the_monitor(services):
    monitor = services["monitor"]
    assert load_config(mounted(monitor, of_image(r"^WORKDIR (\S+)") + "/sites.toml")).sites
    config = read(services["prometheus"], PROMETHEUS_CONFIG)
    [job] = config["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"monitor:{monitor['ports'][0]['target']}"]}]
    plain = yaml.safe_load((ROOT / "config/prometheus/prometheus.yml").read_text())
    assert config["global"] == plain["global"]
    assert job["scrape_interval"] == plain["scrape_configs"][0]["scrape_interval"]


def test_grafana_finds_prometheus_and_every_dashboard(services):
    grafana = services["grafana"]
    [source] = read(grafana, f"{PROVISIONING}/datasources/xenia-monitor.yml")["datasources"]
    [job] = read(services["prometheus"], PROMETHEUS_CONFIG)["scrape_configs"]
    assert source["url"] == f"http://prometheus:{PROMETHEUS_PORT}"
    assert source["jsonData"]["timeInterval"] == job["scrape_interval"]

    [provider] = read(grafana, f"{PROVISIONING}/dashboards/xenia-monitor.yml")["providers"]
    found = sorted(mounted(grafana, provider["options"]["path"]).rglob("*.json"))
    assert found == sorted(ROOT.glob("dashboards/*.json")) != []
    pages = f"http://127.0.0.1:{services['monitor']['ports'][0]['published']}"
    for path in found:
        variables = json.loads(path.read_text())["templating"]["list"]
        assert [v["query"] for v in variables if v["type"] == "datasource"] == [source["type"]]
        assert {v["query"] for v in variables if v["name"] == "pages"} <= {pages}


def test_its_prometheus_config_scrapes_a_real_daemon_with_the_token(project, services, tmp_path):
    service = services["prometheus"]
    config = read(service, PROMETHEUS_CONFIG)
    [job], [secret] = config["scrape_configs"], service["secrets"]
    assert job["authorization"]["credentials_file"] == secret["target"]
    assert int(secret["mode"], 8) & 0o004, "Prometheus runs as nobody"
    token = tmp_path / "token"
    token.write_text(SECRETS[project["secrets"][secret["source"]]["environment"]])

    with ExitStack() as stack:
        monitor = stack.enter_context(Monitor(tmp_path, services["monitor"]["environment"]))
        monitor.env["XENIA_MONITOR_LISTEN"] = f"0.0.0.0:{monitor.port}"
        monitor.config.write_text(site_table(monitor.url, profiles=["probe"]))
        monitor.start()
        assert monitor.get("/metrics").status_code == 401

        job["authorization"]["credentials_file"] = str(token)
        job["static_configs"] = [{"targets": [f"127.0.0.1:{monitor.port}"]}]
        config["rule_files"] = [str(mounted(service, path)) for path in config["rule_files"]]
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command = [need("prometheus"), *flags, f"--web.listen-address={address}"]
        stack.callback(stack.enter_context(subprocess.Popen(command, cwd=tmp_path)).kill)

        def get(path):
            with suppress(httpx.HTTPError):
                answer = httpx.get(f"http://{address}/api/v1/{path}", trust_env=False)
                return answer.raise_for_status().json()["data"]

        def scraped():
            targets = (get("targets") or {}).get("activeTargets", [])
            return [target for target in targets if target["health"] != "unknown"]

        [target] = wait_until(scraped, "a scrape")
        assert (target["health"], target["lastError"]) == ("up", "")
        assert target["labels"]["job"] == "xenia-monitor"
        assert {group["file"] for group in get("rules")["groups"]} == set(map(str, RULES))
