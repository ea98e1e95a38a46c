import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.profiles.shared.schemas import PackagedSchema
from monitor.profiles.surface import timestamps
from monitor.profiles.surface.urls import is_url, origin_of, path_of
from monitor.profiles.surface.validation import manifest_violations, schema_violations
from tests.support.sites import claim, problem, surface_manifest

ORIGIN = "https://shop.example"
FORMATS = {"url": is_url, "timestamp": timestamps.is_timestamp}


def filled(document):
    return json.loads(json.dumps(document).replace("{origin}", ORIGIN))


VALID = {
    "manifest": filled(surface_manifest([claim("a"), claim("b", state="attested")])),
    "problem": filled(problem(404, "gone", "up", ORIGIN) | {"docs": [ORIGIN, f"{ORIGIN}/2"]}),
}
UNCACHED = {
    kind: PackagedSchema(
        "monitor.profiles.surface", "surface.schema.json", definition=kind, formats=FORMATS
    )
    for kind in VALID
}


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://SHOP.example:0443/a?b#c", ORIGIN),
        ("https://shop.example:", ORIGIN),
        ("https://sh%6fp.example:65535", f"{ORIGIN}:65535"),
        ("https://b%C3%BCcher.example", "https://xn--bcher-kva.example"),
        ("https://xn--bcher-kva.example", "https://xn--bcher-kva.example"),
        ("https://0x7f.1", "https://127.0.0.1"),
        ("https://[0:0::1]/", "https://[::1]"),
        ("http://localhost:80/", "http://localhost"),
        *(
            (url, None)
            for url in (
                *(
                    "HTTPS://a",
                    "http://a.example",
                    "http://localhost.example",
                    "http://localhost?x",
                ),
                *("https://", "https://u@a", "https://a:65536", "https://a:b", "https://[a]"),
                *("https://a/[", "https://a/#b#", "https://a/%2", "https://a/\n", "https://a/\xe9"),
                *("https://1.2.3.256", "https://a.1", "https://a%20b", "https://xn--a"),
            )
        ),
    ],
)
def test_urls_are_read_as_a_browser_reads_them(url, origin):
    assert origin_of(url) == origin


@pytest.mark.parametrize(
    ("written", "requested"),
    [("", "/"), ("/a/./b/%2E%2e/c", "/a/c"), ("/a/b/..", "/a/"), ("//a", "//a")],
)
def test_an_href_is_requested_as_a_browser_would(written, requested):
    assert path_of(ORIGIN + written) == requested


@pytest.mark.parametrize(
    ("observed", "expires", "valid"),
    [
        ("2026-06-30T23:59:59.9999Z", "2026-06-30T23:59:60Z", True),
        ("2026-06-30T23:59:60.5Z", "2026-07-01T00:00:00Z", True),
        ("2026-01-01T00:00:00Z", "2026-01-01T00:00:00.0000000000000000001Z", True),
        ("0000-02-29T00:00:00Z", "9999-12-31T23:59:60Z", True),
        ("2026-01-01T00:00:00.1Z", "2026-01-01T00:00:00.10Z", False),
        ("2026-01-01T00:00:00Z", "2100-02-29T00:00:00Z", False),
        ("2026-01-01T00:00:00Z", "2027-01-01T12:00:60Z", False),
        ("2026-01-01T00:00:00Z", "2027-01-01T00:00:00Z\n", False),
    ],
)
def test_evidence_expires_on_a_real_date_after_it_was_observed(observed, expires, valid):
    manifest = filled(surface_manifest([claim("a", observed_at=observed, expires_at=expires)]))
    assert (not manifest_violations(manifest, ORIGIN)) == valid


def test_a_manifest_known_to_be_valid_is_not_so_for_another_origin():
    assert not manifest_violations(VALID["manifest"], ORIGIN)
    found = manifest_violations(VALID["manifest"], "https://other.example")
    assert [each.where for each in found] == ["service.canonical_url", "resources[0].href"]


@pytest.mark.parametrize("kind", VALID)
def test_remembering_a_valid_document_never_excuses_one_like_it(kind):
    assert not schema_violations(kind, VALID[kind])
    document = copy.deepcopy(VALID[kind])
    for parent, key in places(document):
        was = parent[key]
        text = was if isinstance(was, str) else ""
        alike = (" " * len(text), f"{text}?", text.upper(), ORIGIN, "x" * 2001, len(text))
        for parent[key] in (*alike, True, 0, [was], [len(text)], [True]):
            assert schema_violations(kind, document) == UNCACHED[kind].violations(document)
        parent[key] = was


@settings(max_examples=200)
@given(st.data())
def test_any_edit_of_a_manifest_gets_a_printable_judgement(data):
    manifest = copy.deepcopy(VALID["manifest"])
    members = list(places(manifest))
    parent, key = members[data.draw(st.integers(0, len(members) - 1))]
    others = [copy.deepcopy(holder[name]) for holder, name in members]
    parent[key] = data.draw(st.sampled_from(others) | st.text() | st.floats() | st.none())
    assert all(str(each).isprintable() for each in manifest_violations(manifest, ORIGIN))
