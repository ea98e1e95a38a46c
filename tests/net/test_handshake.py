"""Servers whose TLS is unusual: old ciphers, client certificates, HTTP/2 alone, ending chains."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from monitor.model.observation import Cause
from monitor.model.site import Site
from monitor.net import Network
from tests.support.wire import Wire, answer, blocking_server, fetch, server_context

NOW = datetime.now(UTC).replace(microsecond=0)
DAY = timedelta(days=1)
HTTP2_SETTINGS = b"\0\0\x06\x04\0\0\0\0\0" + b"\0\x03\0\0\0\x64"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def site(authority):
    with authority.cert_pem.tempfile() as path:
        yield {"ca_file": path}


@pytest.fixture
def context(authority):
    return server_context(authority.issue_cert("127.0.0.1"))


def over_tls(context, reply):
    def serve(plain):
        with context.wrap_socket(plain, server_side=True) as tls:
            if tls.recv(65536):
                tls.sendall(reply)

    return blocking_server(serve)


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA", "AES128-SHA"])
async def test_every_default_cipher_of_openssl_is_offered(authority, site, cipher):
    context = server_context(authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA))
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    async with Wire(tls=context) as wire:
        assert (await fetch(wire.url, site=site)).body == b"ok"


async def test_no_common_cipher_is_not_blamed_on_the_tls_version(context, site):
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("ECDHE-ECDSA-CAMELLIA128-SHA256")
    with over_tls(context, answer()) as port:
        failure = (await fetch(f"https://127.0.0.1:{port}", site=site)).failure
    assert "cipher" in failure.fix


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
async def test_a_server_that_wants_a_client_certificate_is_said_to(context, site, version):
    context.maximum_version, context.verify_mode = version, ssl.CERT_REQUIRED
    async with Wire(tls=context) as without_alerts:
        with over_tls(context, answer()) as port:
            for url in (without_alerts.url, f"https://127.0.0.1:{port}"):
                failure = (await fetch(url, site=site)).failure
                assert failure.cause is Cause.TLS
                assert "asks for a client certificate" in failure.detail


async def test_a_server_that_merely_invites_a_client_certificate_is_read(context, site):
    context.verify_mode = ssl.CERT_OPTIONAL
    async with Wire(tls=context) as wire:
        assert (await fetch(wire.url, site=site)).body == b"ok"


@pytest.mark.parametrize("reply", [HTTP2_SETTINGS, b""])
async def test_a_server_that_speaks_only_http2_is_said_to(context, site, reply):
    context.set_alpn_protocols(["h2"])
    with over_tls(context, reply) as port:
        failure = (await fetch(f"https://127.0.0.1:{port}", site=site)).failure
    assert "only HTTP/2" in failure.detail


async def test_so_is_one_without_tls_that_speaks_first():
    with blocking_server(lambda plain: (plain.sendall(HTTP2_SETTINGS), plain.recv(999))) as port:
        assert "only HTTP/2" in (await fetch(f"http://127.0.0.1:{port}")).failure.detail


async def test_a_server_that_speaks_both_and_hangs_up_has_just_hung_up(context, site):
    context.set_alpn_protocols(["h2", "http/1.1"])
    with over_tls(context, b"") as port:
        failure = (await fetch(f"https://127.0.0.1:{port}", site=site)).failure
    assert failure.detail == "the connection was closed with no response"


def issue(name, ends, issuer=None):
    """A key and its certificate: an authority's, or the server's if `name` is None."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name or "server")])
    signer, issuer_name = (issuer[0], issuer[1].subject) if issuer else (key, subject)
    builder = x509.CertificateBuilder(
        issuer_name, subject, key.public_key(), x509.random_serial_number(), NOW - 900 * DAY, ends
    ).add_extension(x509.BasicConstraints(ca=name is not None, path_length=None), critical=True)
    if name is None:
        address = x509.IPAddress(ip_address("127.0.0.1"))
        builder = builder.add_extension(x509.SubjectAlternativeName([address]), critical=False)
    return key, builder.sign(signer, hashes.SHA256())


async def check_chain(folder, root=99, intermediate=99, leaf=99):
    """Fetch from a server whose certificates end in so many days."""
    top = issue("Shop Root", NOW + root * DAY)
    middle = issue("Shop CA 2", NOW + intermediate * DAY, top)
    key, own = issue(None, NOW + leaf * DAY, middle)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "chain").write_bytes(private + own.public_bytes(pem) + middle[1].public_bytes(pem))
    (folder / "root").write_bytes(top[1].public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "chain")
    async with (
        Wire(tls=context) as wire,
        Network().session(Site("site", wire.url, ca_file=str(folder / "root"))) as session,
    ):
        return await session.fetch(wire.url, timeout=30, limit=9), session.certificates


async def test_every_certificate_of_the_chain_is_reported_by_name(tmp_path):
    _, certificates = await check_chain(tmp_path, root=50, intermediate=2, leaf=80)
    assert {each.id: (each.ends - NOW.timestamp()) / 86400 for each in certificates} == {
        "127.0.0.1": 80,
        "127.0.0.1 (intermediate Shop CA 2)": 2,
        "127.0.0.1 (root Shop Root)": 50,
    }


@pytest.mark.parametrize(
    ("ended", "blamed"),
    [
        (["intermediate"], 'intermediate certificate "Shop CA 2" in the TLS chain'),
        (["root"], 'trusted certificate "Shop Root" in the TLS chain'),
        (["leaf"], "TLS certificate"),
        (["leaf", "intermediate"], "TLS certificate"),
    ],
)
async def test_the_certificate_that_has_ended_is_the_one_blamed(tmp_path, ended, blamed):
    exchange, _ = await check_chain(tmp_path, **dict.fromkeys(ended, -1))
    assert exchange.failure.detail == f"the {blamed} of 127.0.0.1 has expired"
