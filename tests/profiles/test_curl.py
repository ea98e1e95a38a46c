import subprocess

import pytest

from monitor.profiles.shared.curl import curl
from tests.support.programs import need
from tests.support.sites import serve


def sent(tmp_path, path="/", **request):
    """The request that a shell really makes of the line."""
    need("curl")
    with serve([{"text": "ok"}]) as site:
        line = curl(site.origin + path, **request)
        assert line.isprintable()
        subprocess.run(["sh", "-c", line], cwd=tmp_path, check=True, capture_output=True)
    assert not list(tmp_path.iterdir())
    (only,) = site.requests
    return only


def test_the_simple_case_reads_simply():
    assert curl("https://shop.example/cart") == "curl -i https://shop.example/cart"


@pytest.mark.parametrize(
    "body", ["@file", "it's $(touch x) `touch y`", "-a\n\0%s\\n\x1b[2J\n", "", "caf\xe9\u202e"]
)
def test_a_body_arrives_byte_for_byte(tmp_path, body):
    request = sent(tmp_path, method="PUT", body=body)
    assert (request.method, request.body) == ("PUT", body.encode())


def test_a_url_is_one_request_and_no_command(tmp_path):
    request = sent(tmp_path, "/{a,b}[1-3]';touch x;'\n\ud800")
    assert request.path == "/{a,b}[1-3]';touch%20x;'%0A%EF%BF%BD"


def test_a_header_stays_one_header_and_names_no_file(tmp_path):
    headers = sent(tmp_path, headers={"A": "1\r\nB: 2\ud800", "Empty": "", "@file": "x"}).headers
    assert (headers["a"], headers["empty"], headers["%40file"]) == (r"1\r\nB: 2\ud800", "", "x")
    assert "b" not in headers


def test_head_does_not_wait_for_a_body(tmp_path):
    assert sent(tmp_path, method="HEAD").method == "HEAD"


@pytest.mark.parametrize("url", ["-o/tmp/x", "file:///x"])
def test_what_is_no_web_url_is_neither_an_option_nor_a_file(url):
    assert curl(url) == f"curl -i --proto =http,https --url {url}"
