import pytest

from monitor.model.site import Site
from monitor.render.reproduce import with_access
from monitor.secrets.secret import Secret

SITE = Site("shop", "https://shop.example", headers=(("X-Key", Secret("env", "KEY")),))


@pytest.mark.parametrize(
    ("url", "signs_in", "sent"),
    [
        ("https://shop.example/a", True, True),
        ("https://shop.example/a", False, False),
        ("https://shop.example.evil.example/a", True, False),
        ("https://shop.example@evil.example/a", True, False),
        ("https://evil.example/https://shop.example/", True, False),
        ("--url evil.example", True, False),
    ],
)
def test_a_line_sends_credentials_to_the_sites_origin_alone(url, signs_in, sent):
    assert ("KEY" in with_access(f"curl -i {url}", SITE, signs_in)) is sent
