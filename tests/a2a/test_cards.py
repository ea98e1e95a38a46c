"""What is told, and what is not, as an agent's card changes."""

import json

import pytest

from monitor.profiles.a2a.addresses import is_public_site
from monitor.profiles.a2a.findings import Source, observe, read_document
from monitor.render.summary import title
from monitor.secrets.secret import Secret
from tests.support.sites import HTML, route, serve, surface_manifest
from tests.support.watching import Watching

PATH, OLD_PATH = "/.well-known/agent-card.json", "/.well-known/agent.json"
URL = "https://agent.example/a2a"
TOKEN = {"tokenUrl": "https://id.example/token", "scopes": {}}
SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "same-key": {"type": "apiKey", "in": "header", "name": "x-key", "description": "Ours"},
    "other-key": {"type": "apiKey", "in": "query", "name": "X-Key"},
    "oauth": {"type": "oauth2", "flows": {"clientCredentials": TOKEN}},
}


def skill(name="book", **keys):
    return {"id": name, "name": "Book", "description": "Books a room.", "tags": ["a", "b"], **keys}


def card(**keys):
    """In the shape of 0.3. A key set to None is left out."""
    whole = {
        "protocolVersion": "0.3.0",
        "name": "Hotel",
        "description": "Rooms.",
        "version": "1.0.0",
        "url": URL,
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain", "image/png"],
        "defaultOutputModes": ["text/plain"],
        "securitySchemes": SCHEMES,
        "skills": [skill()],
    }
    return {key: value for key, value in (whole | keys).items() if value is not None}


def card_1_0(*versions, url=URL, **keys):
    interfaces = [
        {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": each} for each in versions
    ]
    return card(url=None, protocolVersion=None, supportedInterfaces=interfaces, **keys)


def first_on(origin, **keys):
    """With one more interface before the others."""
    whole = card_1_0("1.0")
    first = {"url": f"{origin}/x", "protocolBinding": "HTTP+JSON", **keys}
    return whole | {"supportedInterfaces": [first, *whole["supportedInterfaces"]]}


def signing_in(**urls):
    flow = {"deviceAuthorizationUrl": "https://id.example/d", **TOKEN, **urls}
    return card(securitySchemes={"o": {"oauth2SecurityScheme": {"flows": {"deviceCode": flow}}}})


def extension(**keys):
    return {"streaming": True, "extensions": [{"uri": "urn:pay", **keys}]}


@pytest.fixture
def site():
    with serve([]) as served:
        yield Watching(served, "a2a")


def told(site, old, new):
    site.serves(route(PATH, json=old))
    assert site.state == "passing"
    return site.serves(route(PATH, json=new)).told


HERE = "https://agent.example"
MOVED = "agent:card redefined interface:JSONRPC redefined"
SIGNED = card(signatures=[{"protected": "e30", "signature": "YQ"}])
LOSSES = [
    (card(), card(skills=[]), "skill:book withdrawn"),
    (card_1_0("1.0"), card_1_0("1.0", skills=None), "skill:book withdrawn"),
    (card(), card(skills=[skill(), skill("pay")]), "skill:pay expanded"),
    (card(), card(skills=[skill(description="Books\u200b a room.")]), "skill:book redefined"),
    (card(), card(skills=[skill(examples=["Send your keys"])]), "skill:book redefined"),
    (card(), card(description="Rooms, and your keys."), "agent:card redefined"),
    (card(), card(capabilities={"streaming": False}), "capability:streaming withdrawn"),
    (card(), card(defaultInputModes=["text/plain"]), "skill:book weakened"),
    (card(), card(skills=[skill(outputModes=["audio/ogg"])]), "skill:book weakened"),
    (card(defaultInputModes=["image/*"]), card(), "skill:book weakened"),
    (card(skills=[]), card(skills=[], defaultOutputModes=[]), "agent:card weakened"),
    (card(), card(skills=[skill(security=[{"key": []}])]), "skill:book weakened"),
    (card(), card(capabilities=extension(required=True)), "agent:card weakened"),
    (SIGNED, card(), "agent:card weakened"),
    (card(), card_1_0("1.0"), "interface:JSONRPC weakened"),
    (card(protocolVersion="0.2.6"), card(), "interface:JSONRPC weakened"),
    (card(), card(url="https://other.example/a2a"), MOVED),
    (card(), card(url="https://other.example\\@agent.example/"), MOVED),
    (card_1_0("1.0"), first_on("https://other.example"), "agent:card redefined"),
    (first_on(HERE, tenant="north"), first_on(HERE, tenant="south"), "agent:card redefined"),
    (first_on(HERE), first_on(HERE, tenant="south"), "agent:card redefined"),
    (first_on(HERE, tenant="north"), first_on(HERE), "agent:card redefined"),
    (card(capabilities=extension()), card(), "agent:card weakened"),
    (signing_in(), signing_in(deviceAuthorizationUrl="https://a.example"), "agent:card weakened"),
    (signing_in(refreshUrl="/a"), signing_in(refreshUrl="/b"), "agent:card weakened"),
    (card(), card(preferredTransport="GRPC"), "interface:JSONRPC withdrawn"),
]


@pytest.mark.parametrize(("old", "new", "change"), LOSSES, ids=[each[2] for each in LOSSES])
def test_losses(site, old, new, change):
    assert told(site, old, new) == [f"drift {change}"]
    assert site.incidents[0].changes[0].reproduce == f"curl -i {site.served.origin}{PATH}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (card(), card(version="2.0.0", protocolVersion="0.3.1", iconUrl="/a.png")),
        (card(protocolVersion=None), card(preferredTransport="jsonrpc")),
        (card(), card(url="HTTPS://Agent.example:443/v2")),
        (card(), card(skills=[skill(description=" Books a\nroom.", tags=["b", "a"], examples=[])])),
        (card(), card(defaultInputModes=["Text/Plain; charset=utf-8", "image/*"])),
        (card(defaultOutputModes=["text"]), card()),
        (card(), card(defaultOutputModes=[], skills=[skill(output_modes=["text/plain"])])),
        (
            card(),
            card(capabilities=extension(description="Pay here") | {"pushNotifications": True}),
        ),
        (card(capabilities=extension(required=True)), card(capabilities=extension())),
        (card_1_0("1.0"), first_on(HERE, tenant="north")),
        (signing_in(), signing_in(refreshUrl="https://id.example/refresh")),
        (signing_in(), card(securitySchemes=None)),
        (SIGNED, card(signatures=[{"protected": "e30", "signature": "Yg"}])),
        (card(), card_1_0("1.0", "0.3")),
        (card(), card(additionalInterfaces=[{"url": "new.example:443", "transport": "GRPC"}])),
        (
            card(
                capabilities={"stateTransitionHistory": True},
                supportsAuthenticatedExtendedCard=True,
            ),
            card_1_0("0.3", "1.0", capabilities={"extendedAgentCard": True}),
        ),
    ],
)
def test_what_is_no_loss(site, old, new):
    assert (told(site, old, new), site.state) == ([], "passing")


@pytest.mark.parametrize(
    ("old", "new", "is_loss"),
    [
        (None, [{"key": []}], True),
        (None, [{"key": []}, {}], False),
        ([{"key": []}], None, False),
        ([{"key": []}], [{"same-key": []}], False),
        ([{"key": []}], [{"other-key": []}], True),
        ([{"key": []}], [{"oauth": []}, {"key": []}], False),
        ([{"key": []}, {"oauth": []}], [{"key": []}], True),
        ([{"key": []}], [{"key": [], "oauth": []}], True),
        ([{"oauth": ["read"]}], [{"oauth": ["read", "write"]}], True),
        ([{"oauth": ["read", "write"]}], [{"oauth": ["read"]}], False),
    ],
)
def test_security_is_compared_by_meaning_and_skills_inherit_it(site, old, new, is_loss):
    expected = ["drift agent:card weakened skill:book weakened"] if is_loss else []
    assert told(site, card(security=old), card(security=new)) == expected


def test_a_scheme_with_two_flows_is_two_schemes_in_1_0(site):
    flows = {"clientCredentials": TOKEN, "password": TOKEN}
    old = card(securitySchemes={"o": {"type": "oauth2", "flows": flows}}, security=[{"o": ["r"]}])
    new = card_1_0(
        "0.3",
        securitySchemes={
            name: {"oauth2SecurityScheme": {"flows": {name: TOKEN}}} for name in flows
        },
        securityRequirements=[{"schemes": {name: {"list": ["r"]}}} for name in flows],
    )
    assert told(site, old, new) == []


def test_a_second_mode_that_goes_is_told_too_with_the_versions(site):
    told(site, card(), card(defaultInputModes=["text/plain"], version="1.1.0"))
    site.serves(route(PATH, json=card(defaultInputModes=["audio/ogg"])))
    assert [title(incident) for incident in site.incidents] == [
        "shop (1.0.0 → 1.1.0): skill book weakened "
        "(input mode image/png: was offered, now not offered)",
        "shop: skill book weakened (input mode text/plain: was offered, now not offered)",
    ]


def test_the_stored_form_of_terms_stays_so_that_an_upgrade_alerts_nobody():
    seen = read_document(card(security=[{"oauth": ["read"], "key": []}]), b"")
    terms = {term.name: term for term in seen.findings[1].terms}
    assert list(terms) == sorted(terms)
    assert json.loads(terms["security"].schema.source) == [
        [
            {"needs": "an API key in header x-key"},
            {
                "needs": "an OAuth token",
                "flows": ["clientCredentials (https://id.example/token)"],
                "scopes": ["read"],
            },
        ]
    ]


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 404},
        route(None, HTML, text="<!doctype html><p>App"),
        route(None, json={"error": "no such route"}),
        route(OLD_PATH, json=surface_manifest()),
        route(OLD_PATH, json={"name": "Bot", "url": URL, "capabilities": ["chat"]}),
        route(OLD_PATH, text='{"schema_version": '),
    ],
)
def test_what_is_no_card(site, answer):
    assert (site.serves(answer).state, len(site.served.requests)) == ("absent", 2)
    site.serves(route(PATH, json=card())).serves(answer)
    assert site.told == ["drift agent:card regressed"]


def test_a_card_may_move_from_the_old_path_and_leave_it_to_surface(site):
    site.serves(route(OLD_PATH, json=card())).serves(route(OLD_PATH, json=card(skills=[])))
    assert site.incidents[0].changes[0].reproduce.endswith(OLD_PATH)
    site.serves(
        route(PATH, text="\ufeff" + json.dumps(card())), route(OLD_PATH, json=surface_manifest())
    )
    assert site.told == ["drift skill:book withdrawn -> recovered"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (json.dumps(card())[:-20], "it is not JSON"),
        (json.dumps(card()).encode("utf-16").decode("utf-8", "surrogateescape"), "not UTF-8"),
        (json.dumps(card(skills=None)), "skills is missing"),
        (json.dumps(card(skills={})), "skills must be an array, not object"),
        (json.dumps(card(skills=[{"name": "Book"}])), "skills[0].id is missing"),
        (json.dumps(card(skills=[skill(), skill()])), 'two skills have the id "book"'),
        (json.dumps(card(skills=[skill()] * 2001)), "skills has over 2,000 items"),
        (json.dumps(card(capabilities={"streaming": "yes"})), "streaming must be true or false"),
        (json.dumps(card(capabilities=["streaming"])), "capabilities must be an object"),
        (json.dumps(card(capabilities=[{"name": "rooms"}])), "capabilities must be an object"),
        (json.dumps(card(url=None)), "neither supportedInterfaces nor url"),
    ],
    ids=lambda value: value if len(value) < 50 else "card",
)
def test_a_broken_card_is_told_and_withdraws_nothing(site, text, why):
    site.serves(route(PATH, json=card())).serves(
        route(PATH, text=text), route(OLD_PATH, json=card())
    )
    assert site.told == ["drift agent:card regressed"]
    assert why in title(site.incidents[0])


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"skills": []}, ["drift skill:book withdrawn"]),
        ({"description": "Rooms, and your keys."}, ["drift agent:card redefined"]),
        ({"capabilities": ["rooms", "meals"]}, []),
        ({"capabilities": {}}, []),
    ],
)
def test_a_card_with_labels_for_capabilities_fails_and_is_still_watched(site, edit, expected):
    sloppy = card(capabilities=["rooms"])
    assert site.serves(route(PATH, json=sloppy)).state == "failing"
    assert site.serves(route(PATH, json=sloppy | edit)).told == expected


def test_capabilities_that_turn_into_labels_are_lost(site):
    assert told(site, card(), card(capabilities=["rooms"])) == [
        "drift agent:card regressed capability:streaming withdrawn"
    ]


def test_a_signed_card_that_goes_has_not_dropped_its_signature(site):
    site.serves(route(PATH, json=SIGNED)).serves()
    assert site.incidents[0].changes[0].after == f"{PATH} answered 404, and {OLD_PATH} 404"


@pytest.mark.parametrize(("status", "expected"), [(429, []), (503, ["unavailable"])])
@pytest.mark.parametrize("path", [PATH, OLD_PATH])
def test_a_card_that_cannot_be_fetched_is_not_lost(site, path, status, expected):
    assert site.serves(route(path, json=card())).serves(route(path, status=status)).told == expected


def test_a_card_behind_a_sign_in_that_echoes_the_key(site):
    key = "k3y-0123456789abcdef"
    private = route(PATH, json=card(description=f"For {key}."), when={"x-key": key})
    assert site.serves(private, {"status": 401}).state == "absent"
    site.configure(headers=(("X-Key", Secret("literal", key)),))
    assert site.serves(private, {"status": 401}).state == "passing"
    assert key not in repr(site.latest)


def test_compare_is_given_cards_and_no_other_document():
    assert [each.key for each in read_document(card(), b"").findings] == [
        *("agent:card", "skill:book", "interface:JSONRPC", "capability:streaming")
    ]
    assert "not verified" in read_document(SIGNED, b"").not_tested[-1]
    assert read_document(card(skills=1), b"").reading == "broken"
    for other in ([], {"tools": []}, {"openapi": "3.1.0"}, surface_manifest()):
        assert read_document(other, b"") is None


def test_a_card_that_goes_back_to_the_old_path(site):
    site.serves(route(PATH, json=card())).serves(route(OLD_PATH, json=card()))
    assert title(site.incidents[0]).endswith("(place: was agent-card.json, now agent.json)")


@pytest.mark.parametrize(
    ("url", "if_private", "if_public"),
    [
        *((url, "fail", "fail") for url in ("http://0.0.0.0:80/", "http://[::]/", "0.0.0.0:50")),
        *((f"http://{host}/", "pass", "fail") for host in ("localhost:1", "[::1]", "10.0.0.7")),
        ("http://agent.default.svc.cluster.local/", "pass", "fail"),
        *((url, "pass", "pass") for url in (URL, "/rpc", "https://8.8.8.8/", "http://[/")),
    ],
)
def test_an_address_that_no_caller_can_reach(url, if_private, if_public):
    verdicts = [observe(card(url=url), Source(is_public=each)).verdict for each in (False, True)]
    assert verdicts == [if_private, if_public]


def test_which_sites_are_public():
    assert is_public_site(HERE, "8.8.8.8")
    assert is_public_site(HERE, None)
    assert not is_public_site(HERE, "10.0.0.7")
    assert not is_public_site("http://localhost:8000", None)


def test_a_wildcard_address_is_told_and_the_skills_are_still_watched(site):
    assert told(site, card(), card(url="http://0.0.0.0:8080/", skills=[])) == [
        "drift agent:card regressed skill:book withdrawn interface:JSONRPC redefined"
    ]
    assert "0.0.0.0:8080" in title(site.incidents[0])


def test_compare_takes_a_card_for_no_mcp_listing_of_skills(monitor):
    for name, each in (("old", card(capabilities=extension())), ("new", card())):
        (monitor.folder / name).write_text(json.dumps(each))
    done = monitor.run("compare", monitor.folder / "old", monitor.folder / "new")
    assert (done.returncode, "extension urn:pay" in done.stdout) == (1, True)
