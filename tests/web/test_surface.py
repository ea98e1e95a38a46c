import json
import subprocess

import httpx
import pytest

from monitor.web.negotiation import HTML, JSON, choose
from tests.support.daemon import free_port, site_table, wait_until
from tests.support.programs import need

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp;
    fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port};
        proxy_set_header Host $host;
        location /xenia/ {{ proxy_pass {monitor}; }}
        location / {{ proxy_pass {monitor}; }}
    }}
}}
"""


def assert_conforms(monitor, *origins):
    done = monitor.run("check", *origins, "--profile", "surface", "--profile", "probe", "--json")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each["verdict"] for each in results] == ["pass"] * 2 * len(origins), done.stdout
    assert {finding["outcome"] for each in results for finding in each["findings"]} == {"pass"}


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
@pytest.mark.parametrize("token", [None, "a-token"])
def test_the_monitor_conforms_to_surface_and_probe(world, host, token):
    port = world.monitor.port
    world.start(listen=f"{host}:{port}", token=token)
    assert_conforms(world.monitor, world.monitor.url, f"http://localhost:{port}")
    closed = 401 if token else 403
    assert world.get("/metrics").status_code == (200 if host == "127.0.0.1" else closed)


@pytest.mark.parametrize("prefix", ["", "/xenia"])
def test_it_conforms_at_its_public_url_behind_nginx(world, tmp_path, prefix):
    nginx, port = need("nginx"), free_port()
    origin = f"http://localhost:{port}"
    world.start({"a/b": {}}, public_url=origin + prefix)
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, monitor=world.monitor.url))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            wait_until((tmp_path / "nginx.pid").exists)
            assert_conforms(world.monitor, origin, world.monitor.url)
            history = httpx.get(
                f"{origin}{prefix}/api/sites/a%2Fb/history?limit=1", trust_env=False
            )
            assert history.links["next"]["url"].startswith(f"{origin}{prefix}/api/sites/a%2Fb/")
        finally:
            proxy.terminate()


def test_watching_itself_through_a_change_of_config_shows_no_change(world):
    monitor = world.monitor
    monitor.configure(site_table(monitor.url, "self"))
    monitor.start()
    monitor.wait_for_state("passing")
    monitor.configure(site_table(monitor.url, "self"), token="new", public=True)
    monitor.reload()
    monitor.wait_for_checks(2)
    history = monitor.get("/api/sites/self/history").json()
    assert {(entry["verdict"], len(entry["changes"])) for entry in history} == {("pass", 0)}


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("", HTML),
        ("*/*", HTML),
        ("Application/JSON; charset=utf-8", JSON),
        ("application/json, text/plain, */*", JSON),
        ("text/*;q=0.5, application/json ; q=0.4", HTML),
        ("text/html;q=0, */*", JSON),
        ("text/html;q=nonsense", HTML),
        ("*/*;q=0.0", None),
        ("image/png,,;", None),
    ],
)
def test_accept_is_read_by_quality_and_then_by_how_exact_it_is(accept, chosen):
    assert choose(accept, (HTML, JSON)) == chosen
