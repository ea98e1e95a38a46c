import sys

import pytest
import trustme

from monitor.config.load import check_secrets
from monitor.errors import OperatorError

SITE = '[[site]]\nurl = "shop.example"\n'
HOOK = SITE + '[[webhook]]\nname = "ops"\nurl = "https://hooks.example"\n'
ASSERTION = '[[site.assertion]]\nid = "a"\nexpect = [{ status = 200 }]\nrequest.path = "/"\n'
#: Every place that takes a secret, and a value that is right there.
PLACES = {
    SITE + "[monitor]\ntoken = @": "t",
    SITE + "[monitor]\nheartbeat = @": "https://beat.example/1",
    SITE + "[monitor]\ncanaries = [@]": "http://[::1]:80/",
    SITE + "[monitor]\nbroker = @": "unix:///run/redis.sock",
    SITE + "proxy = @": "http://me:pw@proxy.example:3128",
    SITE + ASSERTION + "request.headers.Authorization = @": "Bearer a",
    SITE + '[site.ax]\nmcp = "https://shop.example/mcp"\nheaders.Authorization = @': "Bearer a",
    SITE + '[[webhook]]\nname = "ops"\nurl = @': "https://hooks.example/a?b=c",
    SITE + '[[webhook]]\nname = "ops"\nformat = "apprise"\nurl = @': "ntfy://topic",
    HOOK + "secret = @": "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
    HOOK + 'format = "pagerduty"\nrouting_key = @': "abc123",
    HOOK + "headers.X-Key = @": "k",
}
everywhere = pytest.mark.parametrize("place", PLACES, ids=lambda place: place.split("\n")[-1])


def refusal(config):
    with pytest.raises(OperatorError) as caught:
        check_secrets(config)
    return str(caught.value)


@everywhere
def test_a_config_loads_without_its_secrets_and_checks_out_with_them(load, place, monkeypatch):
    config = load(place.replace("@", '{ env = "XENIA_TEST_SECRET" }'))
    assert "XENIA_TEST_SECRET is not set" in refusal(config)
    monkeypatch.setenv("XENIA_TEST_SECRET", PLACES[place] + "\n")
    check_secrets(config)


@everywhere
def test_a_malformed_secret_is_refused_unseen(load, place):
    config = load(place.replace("@", '"hunter2\\r\\nhunter2"'))
    assert "hunter2" not in refusal(config) + repr(config)


@everywhere
@pytest.mark.parametrize(
    "written",
    [
        "2468024680",
        '[["hunter2"]]',
        '{ value = "hunter2" }',
        '{ env = "https://hooks.example/hunter2" }',
        '{ env = "whsec_hunter2" }',
        '{ file = "https://hooks.example/hunter2" }',
    ],
)
def test_a_secret_in_the_wrong_form_is_refused_unseen(error, place, written):
    message = error(place.replace("@", written))
    assert "hunter2" not in message
    assert "2468024680" not in message


@pytest.mark.parametrize(
    "line", ['"https://hooks.example/hunter2" = true', 'headers."Authorization: hunter2" = "a"']
)
def test_a_secret_pasted_as_a_key_is_not_shown(error, line):
    assert "hunter2" not in error(HOOK + line)


@pytest.mark.parametrize("key", ["hunter2", "whsec_", "whsec_not base64"])
def test_a_signing_key_is_whsec_and_base64(load, key):
    assert "openssl rand" in refusal(load(HOOK + f'secret = "{key}"'))


def test_a_systemd_credential_fails_only_when_read(load, write, monkeypatch):
    content = SITE + '[monitor]\ntoken = { file = "$CREDENTIALS_DIRECTORY/token" }'
    assert "$CREDENTIALS_DIRECTORY/token cannot be read" in refusal(load(content))
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(write("creds/token", "t\n").parent))
    assert load(content).settings.token.reveal() == "t"


@pytest.mark.parametrize(
    "key",
    [
        'headers.X-Key = { file = "$CREDENTIALS_DIRECTORY/new" }',
        'ca_file = "${CREDENTIALS_DIRECTORY}/new"',
        'client_cert = { cert = "client.pem", key = "$CREDENTIALS_DIRECTORY/new" }',
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_a_credential_that_systemd_has_not_loaded_asks_for_a_restart(
    load, write, monkeypatch, key, is_first
):
    if not is_first:
        monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(write("creds/old", "t").parent))
    said = refusal(load(f'[[site]]\nurl = "a.example"\nprofiles = ["openapi"]\n{key}'))
    assert "add its LoadCredential= to the unit, and restart the service" in said
    assert ("$CREDENTIALS_DIRECTORY is not set" in said) == is_first


def test_any_other_unset_variable_in_a_path_is_named(load):
    content = SITE + '[monitor]\ntoken = { file = "$NO_SUCH_FOLDER/token" }'
    assert "$NO_SUCH_FOLDER is not set; set it" in refusal(load(content))


def test_a_ca_file_must_hold_a_certificate(load, write):
    config = load(SITE + 'ca_file = "ca.pem"')
    assert "cannot be read" in refusal(config)
    write("ca.pem", "hello")
    assert "holds no certificate" in refusal(config)
    write("ca.pem", trustme.CA().cert_pem.bytes())
    check_secrets(config)


def test_with_a_broker_only_the_daemons_own_secrets_are_tried(load):
    config = load(f"""
        monitor.broker = "redis://localhost"
        {SITE}
        proxy = {{ env = "XENIA_TEST_PROXY" }}
        ca_file = "on-the-worker.pem"
        ax = {{ mcp = "server", env = {{ KEY = {{ env = "XENIA_TEST_KEY" }} }} }}
    """)
    (line,) = refusal(config).split("\n")
    assert "XENIA_TEST_KEY" in line


def test_a_secret_that_many_sites_share_is_reported_once(load):
    config = load(f'defaults.proxy = "socks5://p.example"\n{SITE}[[site]]\nurl = "b.example"')
    assert len(refusal(config).split("\n")) == 1


def test_apprise_needs_its_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "xenia-monitor[apprise]" in refusal(load(HOOK + 'format = "apprise"'))
