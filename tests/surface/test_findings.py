import json
import time

import pytest

from monitor.checking.recheck import recheck
from monitor.model import frozen
from monitor.model.observation import Cause, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.site import Site
from monitor.model.terms import Rule
from monitor.net import Network
from monitor.profiles.surface.run import check
from monitor.text.times import DAY, rfc3339
from tests.support import sites
from tests.support.sites import HTML, JSON, PROBLEM, SURFACE_MANIFEST, claim, resource, route
from tests.support.sites import surface_routes as conformant

NOW = 1_800_000_000.0
MANIFEST = json.dumps(sites.surface_manifest())


async def observe(routes):
    async with sites.Site(routes) as served:
        return await look(served)


async def look(served, now=NOW):
    return await recheck(Network(), Site("shop", served.origin), "surface", lambda: now)


def by_key(seen):
    findings = {finding.key: finding for finding in seen.findings}
    assert len(findings) == len(seen.findings)
    return findings


def not_passing(seen):
    return {key: f.outcome for key, f in by_key(seen).items() if f.outcome is not Outcome.PASS}


async def test_a_conformant_site_has_its_claims_resources_and_checks():
    seen = await observe(conformant([claim("a", scope=["z", "b"])]))
    found = by_key(seen)
    assert (seen.verdict, seen.reading, len(found)) == (Verdict.PASS, ManifestStatus.WHOLE, 26)
    declared = found["claim:a"]
    assert (declared.ok, declared.declared, declared.observed) == (
        True,
        True,
        "declared pass, tested",
    )
    assert declared.reproduce.endswith(SURFACE_MANIFEST)
    assert [(term.rule, term.name) for term in declared.terms] == [
        (Rule.FLOOR, "evidence state"),
        (Rule.PROMISE, 'scope "b"'),
        (Rule.PROMISE, 'scope "z"'),
        (Rule.WORDING, "statement"),
    ]
    promised = [term.name for term in found["resource:home"].terms if term.rule is Rule.PROMISE]
    assert promised == ["href", f"representation {JSON}", f"representation {HTML}"]
    own = found["check:R.HOME.JSON"]
    assert (own.parent, own.listed) == ("resource:home", False)
    assert seen.not_tested[-1] == "prices"
    report = seen.report.document()
    assert (report["observed_at"], report["expires_at"]) == (rfc3339(NOW), rfc3339(NOW + DAY))


@pytest.mark.parametrize(
    "members",
    [
        {"detail": "No {path} at TIME"},
        {"type": "urn:error:{path}:TIME", "instance": "{path}"},
        {"type": "http://errors.example/?at=TIME"},
    ],
)
async def test_an_unchanged_site_gives_the_same_findings_and_report_shape(members):
    def routes():
        wrong = json.dumps(conformant()[-1]["json"] | members).replace("TIME", str(time.time_ns()))
        return [
            route("/", accept=JSON, json={"schema_version": "1", "at": time.time()}),
            route(None, PROBLEM, accept=PROBLEM, status=404, text=wrong),
            *conformant(),
        ]

    async with sites.Site(routes()) as served:
        first = await look(served)
        served.routes = routes()
        second = await look(served, NOW + 60)
    assert (first.findings, first.report.shape) == (second.findings, second.report.shape)
    requested = served.origin + served.requests[-1].path
    assert second.report.document()["claims"][-1]["scope"] == [requested]
    assert served.requests[9].path != served.requests[-1].path


async def test_renewed_evidence_changes_only_the_lifetime():
    async with sites.Site(conformant([claim("a", expires_at=NOW + 1)])) as served:
        before = await look(served)
        served.routes = conformant([claim("a", observed_at=NOW, expires_at=NOW + DAY)])
        after = await look(served)
    assert before.findings == after.findings
    assert [(each.id, each.starts, each.ends) for each in after.lifetimes] == [
        ("a", NOW, NOW + DAY)
    ]


async def test_a_claim_expires_with_the_last_evidence_of_the_kind_that_it_needs():
    attested = claim("a", state="attested", expires_at=NOW - 5)
    attested["evidence"] += claim("a", state="attested", expires_at=NOW)["evidence"]
    attested["evidence"] += claim("a")["evidence"]
    async with sites.Site(conformant([attested, claim("b", state="asserted")])) as served:
        before, after = await look(served, NOW - 1), await look(served, NOW)
    assert by_key(before)["claim:a"].ok
    expired = by_key(after)["claim:a"]
    assert (expired.outcome, expired.expired) == (Outcome.PASS, True)
    assert "signature or receipt" in expired.fix
    assert by_key(after)["claim:b"].ok


async def test_the_furthest_dates_can_be_printed():
    far = claim("a", observed_at="0000-01-01T00:00:00Z", expires_at="9999-12-31T23:59:60.9Z")
    (lifetime,) = (await observe(conformant([far]))).lifetimes
    assert (rfc3339(lifetime.starts)[:4], rfc3339(lifetime.ends)[:4]) == ("0001", "9999")


async def test_a_resource_answers_only_for_its_own_checks():
    routes = conformant(resources=[resource("a"), resource("a.b")])
    seen = await observe([route("/a.b", accept=JSON, json={}), *routes])
    assert not_passing(seen) == {"resource:a.b": Outcome.FAIL, "check:R.A.B.JSON": Outcome.FAIL}
    assert by_key(seen)["resource:a.b"].because == ("check:R.A.B.JSON",)


@pytest.mark.parametrize(
    ("answer", "reading", "cause", "words"),
    [
        ({"fault": "hang-up"}, ManifestStatus.DOWN, Cause.REFUSED, "no response"),
        ({"status": 503, "text": MANIFEST}, ManifestStatus.DOWN, Cause.STATUS, "status 503"),
        (
            {"status": 403, "headers": [["cf-mitigated", "challenge"]]},
            ManifestStatus.DOWN,
            Cause.BLOCKED,
            "bot",
        ),
        ({"status": 429}, ManifestStatus.UNJUDGED, None, "rate limit"),
        ({"text": MANIFEST, "fault": "truncate"}, ManifestStatus.UNJUDGED, None, "no whole body"),
        ({"status": 403}, ManifestStatus.ABSENT, None, "status 403"),
        (
            {"status": 404, "json": conformant()[-1]["json"]},
            ManifestStatus.ABSENT,
            None,
            "status 404",
        ),
        (
            {"text": "<html>xenia-surface/0.1", "pad_to": 99_999},
            ManifestStatus.ABSENT,
            None,
            "single-page",
        ),
        ({"json": {"name": "x", "skills": []}}, ManifestStatus.ABSENT, None, "A2A"),
        ({"text": MANIFEST[:-1]}, ManifestStatus.BROKEN, None, "not JSON"),
        ({"text": MANIFEST, "headers": []}, ManifestStatus.BROKEN, None, "no Content-Type"),
        (
            {"text": MANIFEST.replace("surface-v0.1.0-rc.1", "main")},
            ManifestStatus.BROKEN,
            None,
            "a branch",
        ),
        (
            {"text": MANIFEST.replace('"prices"', "[" * 30_000 + "]" * 30_000)},
            ManifestStatus.BROKEN,
            None,
            "not_covered[0]",
        ),
    ],
)
async def test_the_manifests_answer_decides_the_reading(answer, reading, cause, words):
    seen = await observe([route(SURFACE_MANIFEST, **answer)])
    assert (seen.reading, seen.cause) == (reading, cause)
    assert words in seen.note
    assert {finding.kind for finding in seen.findings} == {"check"}


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"status": 500}, Verdict.FAIL),
        ({"fault": "hang-up"}, Verdict.UNKNOWN),
        ({"fault": "truncate", "json": {"schema_version": "1"}}, Verdict.UNKNOWN),
    ],
)
async def test_a_broken_endpoint_of_a_site_that_is_up_is_a_failed_finding(answer, verdict):
    seen = await observe([route("/", accept=JSON, **answer), *conformant()])
    assert seen.verdict is verdict
    assert "resource:home" in not_passing(seen)
    assert set(not_passing(seen).values()) == {Outcome.FAIL}


@pytest.mark.parametrize(("status", "outcome"), [(429, Outcome.UNKNOWN), (503, Outcome.FAIL)])
async def test_a_rate_limit_keeps_the_standards_verdict_but_loses_nothing(status, outcome):
    limited = route("/", accept=JSON, status=status, headers=[["Retry-After", "90"]])
    seen = await observe([limited, *conformant()])
    assert (seen.verdict, seen.retry_after) == (Verdict.FAIL, 90)
    touched = ("resource:home", "check:R.HOME.JSON", "check:R.HOME.JSON_VARY")
    assert not_passing(seen) == dict.fromkeys(touched, outcome)


async def test_what_only_the_runs_deadline_stopped_is_unknown():
    async with sites.Site([route("/", delay=60), *conformant()]) as served:
        async with Network().session(Site("shop", served.origin)) as session:
            seen = await check(Site("shop", served.origin), session, NOW, seconds=3)
        assert len(served.requests) < 10
    assert (seen.verdict, seen.reading) == (Verdict.UNKNOWN, ManifestStatus.WHOLE)
    assert list(not_passing(seen).values()) == [Outcome.UNKNOWN] * 21


@pytest.mark.parametrize(("accept", "html_only"), [(HTML, True), (JSON, False)])
async def test_vary_missing_on_the_html_answer_only_is_named(accept, html_only):
    bare = route(
        "/", accept=accept, headers=[["Content-Type", accept]], json={"schema_version": "1"}
    )
    found = by_key(await observe([bare, *conformant()]))["resource:home"]
    assert found.observed == "no Vary header"
    assert ("HTML answer only" in found.fix) == html_only


async def test_a_deeply_nested_representation_is_still_json():
    text = '{"schema_version": "1", "a": ' + "[" * 100_000 + "]" * 100_000 + "}"
    seen = await observe([route("/", accept=JSON, text=text), *conformant()])
    assert seen.verdict is Verdict.PASS


async def test_a_sites_odd_text_survives_storing():
    odd = "\ud800\x1b[2J\"'<b>\0NaN"
    seen = await observe(conformant([claim("a", statement=odd, scope=[odd])]))
    stored = frozen.decode(frozen.encode(seen), Observation)
    assert stored == seen
    assert stored.report.document()["declared_claims"][0]["statement"] == odd


async def test_plain_http_off_loopback_is_absent_and_says_why():
    async def resolver(*_):
        return ["127.0.0.1"]

    async with sites.Site(conformant()) as served:
        site = Site("shop", f"http://shop.test:{served.port}", allow_networks=("127.0.0.1/32",))
        seen = await recheck(Network(resolver=resolver), site, "surface")
    assert (seen.verdict, seen.reading) == (Verdict.FAIL, ManifestStatus.ABSENT)
    assert "HTTPS" in seen.note
