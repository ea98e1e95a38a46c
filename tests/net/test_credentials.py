import asyncio
import json
import logging
import ssl
from base64 import b64encode

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from monitor.model.credentials import ClientCertificate, Credentials, OAuthClient
from monitor.model.frozen import encode
from monitor.model.site import Site
from monitor.net import LocalFault, Network, transport
from monitor.net.tokens import TokenCache
from monitor.profiles.custom.check import check as check_custom
from monitor.profiles.custom.target import Assertion, CustomTarget
from monitor.secrets.secret import Secret
from tests.support.wire import Wire, answer, redirect, server_context

SECRET = Secret("literal", "hunter2+x")
BASIC = "Basic " + b64encode(b"monitor:hunter2%2Bx").decode()


def issuing(accepts=BASIC, **fields):
    """A token endpoint whose tokens are `qz7token1`, `qz7token2` and so on."""
    issued = []

    async def script(request, *_):
        if accepts not in request:
            return answer(b'{"error": "invalid_client"}', 401)
        issued.append(f"qz7token{len(issued) + 1}")
        return answer(json.dumps({"access_token": issued[-1], **fields}).encode())

    return script


def through(issuer, **more):
    return Credentials(oauth=OAuthClient(f"{issuer.url}/token", "monitor", SECRET, "a b"), **more)


async def check(url, credentials, network=None, ca_file=None, asking=None, **options):
    site = Site("site", url, ca_file=ca_file)
    async with (network or Network()).session(site, credentials) as session:
        client = session.client(timeout=30, limit=1000, redirects=3)
        return await transport.fetch(client, asking or url, **options)


def tokens_in(wire):
    return [request.partition("Bearer qz7token")[2][:1] for request in wire.requests]


@pytest.mark.parametrize("fields", [{"expires_in": 600}, {"expires_in": "600"}, {}])
async def test_checks_share_one_token_whether_in_turn_or_at_once(fields):
    network = Network()
    async with Wire(issuing(**fields)) as issuer, Wire() as api:
        await asyncio.gather(*(check(api.url, through(issuer), network) for _ in range(3)))
        await check(api.url, through(issuer), network)
    assert tokens_in(api) == ["1"] * 4
    (request,) = issuer.requests
    assert request.endswith("\r\n\r\ngrant_type=client_credentials&scope=a+b")


async def test_a_server_that_wants_the_secret_in_the_body_gets_it_there():
    async with Wire(issuing("client_secret=hunter2%2Bx")) as issuer, Wire() as api:
        await check(api.url, through(issuer))
    assert tokens_in(api) == ["1"]


@pytest.mark.parametrize(("life", "renewed_at"), [(3600, 3540), (2, 1)])
async def test_a_token_is_renewed_shortly_before_it_ends_and_used_until_then(life, renewed_at):
    now, answers = 0, ["first", None, None, "second"]
    cache, client = TokenCache(lambda: now), OAuthClient("", "", SECRET)

    async def request():
        if token := answers.pop(0):
            return token, life
        raise LocalFault("down")

    assert await cache.get(client, request) == "first"
    now = renewed_at - 0.1
    assert (await cache.get(client, request), len(answers)) == ("first", 3)
    now = renewed_at
    assert (await cache.get(client, request), len(answers)) == ("first", 2)
    now = life
    with pytest.raises(LocalFault):
        await cache.get(client, request)
    assert await cache.get(client, request) == "second"


@pytest.mark.parametrize(("good", "status"), [("qz7token2", 200), ("none", 401)])
@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_401_gets_one_new_token_and_one_more_try(good, status, method):
    async def script(request, *_):
        return answer(b"", 200 if good in request else 401)

    async with Wire(issuing()) as issuer, Wire(script) as api:
        assert (await check(api.url, through(issuer), method=method)).status == status
    assert tokens_in(api) == ["1", "2"]


async def test_a_write_that_was_taken_is_not_repeated_for_a_401_after_its_redirect():
    async def script(request, *_):
        return redirect("/done", 303) if request.startswith("POST") else answer(b"", 401)

    async with Wire(issuing()) as issuer, Wire(script) as api:
        await check(api.url, through(issuer), method="POST")
    assert [request.split()[0] for request in api.requests] == ["POST", "GET"]


async def test_credentials_follow_a_redirect_within_their_origin_and_go_nowhere_else():
    async with Wire(issuing()) as issuer, Wire(answer(b"", 401)) as other:

        async def script(request, *_):
            return redirect(other.url if request.startswith("GET /b") else "/b")

        credentials = through(issuer, headers=(("X-Key", SECRET),))
        async with Wire(script) as api:
            await check(api.url, credentials)
            await check(api.url, credentials, asking=other.url)
    assert (tokens_in(api), tokens_in(other)) == (["1", "1"], ["", ""])
    assert all("X-Key: hunter2" in request for request in api.requests)
    assert not any("hunter2" in request for request in other.requests)


async def test_a_requests_own_headers_take_the_place_of_the_sites():
    own = {"x-key": "mine", "Authorization": "Bearer mine"}
    async with Wire(issuing()) as issuer, Wire() as api:
        await check(api.url, through(issuer, headers=(("X-Key", SECRET),)), secret_headers=own)
    assert (issuer.requests, api.requests[0].count("mine")) == ([], 2)
    assert "hunter2" not in api.requests[0]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (answer(b'{"error": "invalid_scope", "error_description": "hunter2"}', 400), "check scope"),
        (answer(b'{"error": "hunter2"}', 401), "answered 401; check client_id"),
        (answer(b"hunter2", 503), "answered 503; see that server's log"),
        (answer(b"hunter2", 429), "answered 429; .* rate limit"),
        (answer(b'{"error": "invalid_request"}', 429), "answered 429; .* rate limit"),
        (redirect("/elsewhere", 307), "answered 307"),
        (answer(b"<html>"), "without an access_token"),
        (answer(b'{"access_token": "a\\r\\nb"}'), "without an access_token"),
        (b"220 mail is ready\r\n", "not valid HTTP"),
    ],
)
async def test_no_token_is_our_own_fault_with_its_reason_and_no_secret(reply, words, caplog):
    caplog.set_level(logging.DEBUG)
    async with Wire(reply) as issuer, Wire() as api:
        with pytest.raises(LocalFault, match=words) as raised:
            await check(api.url, through(issuer))
    assert "hunter2" not in f"{raised.value} {caplog.text}"
    assert api.requests == []


async def test_an_unreadable_header_is_our_own_fault():
    async with Wire() as api:
        with pytest.raises(LocalFault, match="XENIA_TEST_UNSET is not set"):
            await check(api.url, Credentials((("X-Key", Secret("env", "XENIA_TEST_UNSET")),)))


async def test_a_token_that_the_site_echoes_is_kept_out_of_the_observation():
    target = CustomTarget(assertions=(Assertion("a", "/", ({"json": "$.you", "equals": "me"},)),))
    async with Wire(issuing()) as issuer, Wire(answer(b'{"you": "qz7token1"}')) as api:
        site = Site("site", api.url, targets={"custom": target})
        async with Network().session(site, through(issuer)) as session:
            stored = encode(await check_custom(site, session, 0))
    assert "withheld" in stored
    assert "qz7token" not in stored


@pytest.fixture
def mutual(tmp_path):
    """A server context that demands a client certificate, its CA file, and our credentials."""
    authority = trustme.CA()
    ours = authority.issue_cert("monitor.example")
    authority.cert_pem.write_to_path(tmp_path / "ca")
    ours.cert_chain_pems[0].write_to_path(tmp_path / "cert")
    ours.private_key_pem.write_to_path(tmp_path / "key")
    context = server_context(authority.issue_cert("127.0.0.1"))
    context.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(context)
    files = ClientCertificate(str(tmp_path / "cert"), str(tmp_path / "key"))
    return context, str(tmp_path / "ca"), Credentials(client_cert=files)


async def test_a_client_certificate_is_shown_to_its_origin_alone(mutual):
    context, ca_file, credentials = mutual
    async with Wire(tls=context) as other, Wire(redirect(other.url), context) as api:
        exchange = await check(api.url, credentials, ca_file=ca_file)
    assert (len(api.requests), other.requests) == (1, [])
    assert "asks for a client certificate" in exchange.failure.detail


async def test_a_client_certificate_that_is_refused_is_said_to_be(mutual, tmp_path):
    context, ca_file, _ = mutual
    stranger = trustme.CA().issue_cert("monitor.example")
    stranger.private_key_and_cert_chain_pem.write_to_path(tmp_path / "both")
    credentials = Credentials(client_cert=ClientCertificate(str(tmp_path / "both")))
    async with Wire(tls=context) as api:
        exchange = await check(api.url, credentials, ca_file=ca_file)
    assert "was sent our client certificate" in exchange.failure.detail


async def test_an_unusable_key_is_our_own_fault_until_it_is_mended(mutual, tmp_path):
    context, ca_file, credentials = mutual
    path, network = tmp_path / "key", Network()
    good = path.read_bytes()
    encrypted = serialization.load_pem_private_key(good, None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"word"),
    )
    async with Wire(tls=context) as api:
        for content, words in [(b"text", "as PEM"), (encrypted, "without a passphrase")]:
            path.write_bytes(content)
            with pytest.raises(LocalFault, match=words):
                await check(api.url, credentials, network, ca_file)
        path.write_bytes(good)
        assert (await check(api.url, credentials, network, ca_file)).body == b"ok"
