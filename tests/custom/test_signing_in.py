"""The daemon signs in with tokens from oauthlib's server, and with a certificate to nginx."""

import base64
import json
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import trustme
from oauthlib.oauth2 import BackendApplicationServer, RequestValidator

from tests.support.daemon import Monitor, free_port, site_table, table, wait_until, webhook_table
from tests.support.programs import need
from tests.support.receiver import Receiver

CLIENT_SECRET, API_KEY = "hunter2-sw0rdfish", "correct-h0rse-battery"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate server.pem; ssl_certificate_key server.pem;
    ssl_verify_client on; ssl_client_certificate ca.pem;
    location / { return 200 ok; }
  }
}
"""


class Validator(RequestValidator):
    def __init__(self):
        self.ends = {}

    def authenticate_client(self, request):
        request.client = SimpleNamespace(client_id="monitor")
        pair = base64.b64encode(f"monitor:{CLIENT_SECRET}".encode()).decode()
        return request.headers.get("Authorization") == f"Basic {pair}"

    def validate_grant_type(self, client_id, grant_type, *_):
        return grant_type == "client_credentials"

    def validate_scopes(self, client_id, scopes, *_):
        return scopes == ["read"]

    def save_bearer_token(self, token, request):
        self.ends[token["access_token"]] = time.monotonic() + token["expires_in"]

    def validate_bearer_token(self, token, scopes, request):
        return time.monotonic() < self.ends.get(token, 0)


class Handler(BaseHTTPRequestHandler):
    """Issues tokens that last two seconds. Once `broken`, it answers with what it was sent."""

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if not self.server.issuing:
            return self.answer(503, form)
        request = "https://id.example/token", "POST", form, dict(self.headers)
        _, body, status = self.server.oauth.create_token_response(*request)
        return self.answer(status, body)

    def do_GET(self):
        sent = [self.headers["Authorization"], self.headers["X-Api-Key"]]
        self.server.seen.append((self.path, sent))
        valid, _ = self.server.oauth.verify_request(self.path, headers=dict(self.headers))
        if self.path != "/orders":
            return self.answer(404, "")
        if not valid or sent[1] != API_KEY:
            return self.answer(401, "")
        return self.answer(200, json.dumps({"state": sent if self.server.broken else "ok"}))

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        validator = Validator()
        server.oauth = BackendApplicationServer(validator, token_expires_in=2)
        server.tokens, server.seen, server.issuing, server.broken = validator.ends, [], True, False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path, env={"SECRET": CLIENT_SECRET, "KEY": API_KEY}) as monitor:
        yield monitor


def test_tokens_come_and_go_without_an_alarm_and_no_credential_is_kept(monitor, api):
    oauth = {
        "token_url": f"{api.url}/token",
        "client_id": "monitor",
        "client_secret": {"env": "SECRET"},
        "scope": "read",
    }
    expect = [{"status": "2xx"}, {"json": "$.state", "equals": "ok"}]
    with Receiver() as receiver:
        monitor.configure(
            site_table(api.url, profiles=["probe"], oauth=oauth),
            table("[[site.assertion]]", id="orders", request={"path": "/orders"}, expect=expect),
            webhook_table(receiver.url),
            defaults={"headers": {"X-Api-Key": {"env": "KEY"}}},
        )
        monitor.start()
        wait_until(lambda: len(api.tokens) >= 4, "several tokens")
        monitor.wait_for_state("passing", "absent")

        api.issuing = False
        wait_until(lambda: monitor.log.count("cannot get an OAuth token") >= 3, "no token")
        assert receiver.requests == []

        api.issuing = api.broken = True
        wait_until(lambda: receiver.requests, "the alert")
        shown = [
            monitor.run("export", "--reports").stdout,
            monitor.run("validate", "--json").stdout,
        ]
        assert [each["kind"] for each in monitor.json("incidents")] == ["drift"]
        monitor.stop()

    assert {tuple(sent) for path, sent in api.seen if path != "/orders"} == {(None, None)}
    assert all(shown)
    shown += [monitor.log, *(each.body.decode() for each in receiver.requests)]
    shown += [path.read_bytes().decode("latin-1") for path in monitor.folder.glob("*.db*")]
    secrets = [CLIENT_SECRET, API_KEY, *api.tokens]
    assert [secret for secret in secrets for text in shown if secret in text] == []


@pytest.fixture
def nginx(tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    own = authority.issue_cert("127.0.0.1")
    own.private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "nginx.conf").write_text(NGINX % port)

    def issue(days_left):
        now = datetime.now(UTC)
        dates = {"not_before": now - timedelta(90), "not_after": now + timedelta(days_left)}
        issued = authority.issue_cert("monitor.example", common_name="monitor", **dates)
        issued.private_key_and_cert_chain_pem.write_to_path(tmp_path / "next.pem")
        (tmp_path / "next.pem").replace(tmp_path / "client.pem")

    words = [need("nginx"), "-p", tmp_path, "-e", "error.log", "-c", "nginx.conf"]
    with subprocess.Popen(words) as process:
        try:
            wait_until((tmp_path / "nginx.pid").exists, "nginx")
            yield SimpleNamespace(url=f"https://127.0.0.1:{port}", issue=issue)
        finally:
            process.kill()


def test_a_client_certificate_is_sent_and_its_end_is_warned_of_and_no_outage(monitor, nginx):
    nginx.issue(days_left=60)
    with Receiver() as receiver:
        monitor.configure(
            site_table(
                nginx.url, profiles=[], ca_file="ca.pem", client_cert={"cert": "client.pem"}
            ),
            table("[[site.assertion]]", id="home", request={"path": "/"}, expect={"status": 200}),
            webhook_table(receiver.url),
        )
        monitor.start()
        monitor.wait_for_state("passing")

        nginx.issue(days_left=2)
        (warning,) = wait_until(lambda: receiver.requests, "the warning")
        assert b"client_cert (monitor)" in warning.body
        assert b"openssl x509" in warning.body

        nginx.issue(days_left=-1)
        wait_until(lambda: len(receiver.requests) == 2, "the alert")
        assert b"client.pem expired at" in receiver.requests[1].body
        assert {each["kind"] for each in monitor.json("incidents")} == {"expiring", "stale"}

        nginx.issue(days_left=60)
        wait_until(lambda: len(receiver.requests) == 4, "the recoveries")
    assert b"PRIVATE KEY" not in b"".join(p.read_bytes() for p in monitor.folder.glob("*.db*"))
