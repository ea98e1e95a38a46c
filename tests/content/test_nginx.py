"""Documentation under a path, behind a real cache that ignores `Accept`."""

import socket
import subprocess
import time
from types import SimpleNamespace

import httpx
import pytest

from tests.support.programs import need
from tests.support.watching import Watching

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  types { text/html html; text/markdown md; text/plain txt; }
  proxy_cache_path cache keys_zone=pages:1m;
  map $http_accept $index { ~text/markdown index.md; default index.html; }
  server {
    listen 127.0.0.1:%(front)d;
    location / { proxy_pass http://127.0.0.1:%(back)d; proxy_cache pages; proxy_cache_valid 1h; }
  }
  server { listen 127.0.0.1:%(back)d; root www; index $index; }
}
"""


@pytest.fixture
def docs(tmp_path):
    def deploy(base="/tides", head="", text="Tides."):
        pages = {"index.md": f"# {text}", "guide.md": f"# Guide\n{text}"}
        pages["index.html"] = f"<!doctype html>{head}<h1>{text}</h1>"
        pages["llms.txt"] = f"# Tides\n- [Guide]({origin}{base}/guide.md)"
        for name, content in pages.items():
            (tmp_path / "www/tides" / name).write_text(content)
        for entry in (tmp_path / "cache").iterdir():
            entry.unlink()
        return site

    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        ports = {"front": a.getsockname()[1], "back": b.getsockname()[1]}
    origin = f"http://127.0.0.1:{ports['front']}"
    site = Watching(SimpleNamespace(origin=f"{origin}/tides", requests=[]), "content")
    (tmp_path / "www/tides").mkdir(parents=True)
    (tmp_path / "nginx.conf").write_text(CONFIG % ports)
    nginx = subprocess.Popen([need("nginx"), "-p", tmp_path, "-e", "error.log", "-c", "nginx.conf"])
    try:
        while not (tmp_path / "nginx.pid").exists():  # Written once it listens.
            assert nginx.poll() is None
            time.sleep(0.01)
        deploy().serves()
        yield deploy
    finally:
        nginx.kill()
        nginx.wait()


def test_a_rebuild_is_quiet_and_we_leave_html_in_the_cache(docs):
    site = docs(text="Tides, anew.").serves()
    assert (site.told, site.state) == ([], "passing")
    assert httpx.get(f"{site.site.url}/", trust_env=False).headers["content-type"] == "text/html"


def test_a_wrong_base_url(docs):
    site = docs(base="").serves()
    assert site.told == [f"drift link:{site.site.origin}/guide.md regressed"]


def test_noindex(docs):
    site = docs(head='<meta name="robots" content="noindex">').serves()
    assert site.told == ["drift signal:index withdrawn"]


def test_markdown_that_is_cached_for_browsers(docs):
    site = docs()
    httpx.get(f"{site.site.url}/", headers={"Accept": "text/markdown"}, trust_env=False)
    assert site.serves().told == ["drift document:html withdrawn"]
