"""Ordinary settings of real nginx that a strict client would take for an outage."""

import socket
import subprocess
import time

import pytest
import trustme

from monitor.profiles.shared import diagnosis
from tests.support.programs import need
from tests.support.wire import fetch

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate server.pem; ssl_certificate_key server.pem;
    %s
    location / { return 200 ok; }
  }
}
"""


@pytest.fixture
def from_nginx(tmp_path):
    authority, started = trustme.CA(), []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")

    def start(settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (tmp_path / "nginx.conf").write_text(CONFIG % (port, settings))
        words = [need("nginx"), "-p", tmp_path, "-e", "error.log", "-c", "nginx.conf"]
        started.append(subprocess.Popen(words))
        while not (tmp_path / "nginx.pid").exists():  # Written once it listens.
            assert started[0].poll() is None
            time.sleep(0.01)
        return fetch(f"https://127.0.0.1:{port}/", site={"ca_file": str(tmp_path / "ca.pem")})

    yield start
    for process in started:
        process.kill()
        process.wait()


async def test_a_header_written_on_two_lines(from_nginx):
    exchange = await from_nginx('add_header Policy "a;\n    b";')
    assert (exchange.body, exchange.header("policy")) == (b"ok", "a; b")


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"])
async def test_one_older_cipher(from_nginx, cipher):
    assert (await from_nginx(f"ssl_protocols TLSv1.2; ssl_ciphers {cipher};")).body == b"ok"


async def test_a_demand_for_a_client_certificate(from_nginx):
    exchange = await from_nginx("ssl_verify_client on; ssl_client_certificate ca.pem;")
    assert "asks for a client certificate" in diagnosis.absent(exchange, "PROBE").observed
