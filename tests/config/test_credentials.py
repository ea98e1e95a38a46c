import pytest
import trustme

from monitor.checking.remote.messages import digest_of
from monitor.config.load import check_secrets, load_with_notes
from monitor.config.secrets import check_worker_secrets
from monitor.errors import OperatorError

ASSERTION = 'assertion = [{ id = "a", request = { path = "/" }, expect = { status = 200 } }]\n'
SITE = f'[[site]]\nurl = "api.example"\n{ASSERTION}'
OAUTH = 'oauth = { token_url = "https://id.example/t", client_id = "me", client_secret = "s" }\n'
DEFAULTS = f'[defaults]\nheaders = {{ X-Key = "k" }}\nclient_cert = "c.pem"\n{OAUTH}timeout = 3\n'


def test_a_site_inherits_credentials_and_can_turn_them_off(site):
    assert all(getattr(site(DEFAULTS + SITE), key) for key in ("headers", "oauth", "client_cert"))
    off = "headers = false\noauth = false\nclient_cert = false\n"
    assert site(DEFAULTS + SITE + off).credentials is None


def test_a_bare_url_is_sent_no_default_credentials_until_its_profiles_are_named(write, site):
    bare = DEFAULTS + '[[site]]\nurl = "vendor.example"\n'
    config, (note,) = load_with_notes(write("sites.toml", bare))
    assert [each.credentials for each in config.sites.values()] == [None]
    assert "does not get client_cert, headers, oauth from [defaults]" in note
    assert site(bare + 'profiles = ["all"]').oauth
    assert site(bare + "[site.openapi]").oauth


def test_a_watchlist_gets_only_the_credentials_that_it_sets_itself(write, site):
    write("list.txt", "stranger.example")
    watchlist = f'{DEFAULTS}[[watchlist]]\nfile = "list.txt"\n{ASSERTION}'
    config, (note,) = load_with_notes(write("sites.toml", watchlist))
    (row,) = config.sites.values()
    assert (row.credentials, row.timeout) == (None, 3)
    assert "do not get client_cert, headers, oauth from [defaults]" in note
    trusted = site(watchlist + OAUTH)
    assert (trusted.oauth.client_id, trusted.headers, trusted.client_cert) == ("me", (), None)


def test_a_sites_own_token_outranks_an_inherited_authorization_header(site):
    found = site('[defaults]\nheaders = { Authorization = "a", X-Team = "b" }\n' + SITE + OAUTH)
    assert [name for name, _ in found.headers] == ["X-Team"]


def test_credentials_that_no_profile_sends_are_mentioned(write):
    config = f'[[site]]\nurl = "a.example"\nprofiles = ["probe"]\n{OAUTH}'
    _, (note,) = load_with_notes(write("sites.toml", config))
    assert "no profile here uses oauth" in note


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (OAUTH.replace(', client_secret = "s"', ""), "oauth: client_secret is missing"),
        (OAUTH.replace("https://", ""), "token_url: is not a URL"),
        (OAUTH.replace("https://", "https://me:hunter2@"), "holds a user name"),
        (OAUTH.replace(" }", ', scopes = "a" }'), 'did you mean "scope"'),
        (OAUTH + 'headers = { Authorization = "hunter2" }', "and so does headers"),
        ('client_cert = { key = "k.pem" }', "cert is missing"),
    ],
)
def test_a_mistake_is_named(error, keys, words):
    message = error(SITE + keys)
    assert words in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('headers = { X-Key = { env = "NOT_SET" } }', "headers: X-Key: the environment"),
        (OAUTH.replace('"s"', '{ file = "gone" }'), "oauth: client_secret: the secret file"),
        ('client_cert = "gone.pem"', "client_cert: cannot read"),
        ('client_cert = { cert = "a.pem", key = "b.pem" }', "no certificate with its key"),
    ],
)
def test_credentials_are_tried_at_start_by_whoever_sends_them(load, write, keys, words):
    for name in ("a.pem", "b.pem"):
        write(name, trustme.CA().issue_cert("me.example").private_key_and_cert_chain_pem.bytes())
    with pytest.raises(OperatorError, match=words):
        check_secrets(load(SITE + keys))
    with_workers = load('[monitor]\nbroker = "redis://127.0.0.1"\n' + SITE + keys)
    check_secrets(with_workers)
    with pytest.raises(OperatorError, match=words):
        check_worker_secrets(with_workers, ["default"])


def test_a_workers_secrets_and_paths_may_differ_but_nothing_else(site):
    def digest(old="", new=""):
        return digest_of(site(DEFAULTS.replace(old, new) + SITE))

    for old, new in [('"k"', '{ env = "K" }'), ('"s"', '"other"'), ("c.pem", "/etc/d.pem")]:
        assert digest(old, new) == digest()
    for old, new in [
        ("X-Key", "X-Id"),
        ("id.example", "b.example"),
        ("3", "4"),
        ('"c.pem"', "false"),
    ]:
        assert digest(old, new) != digest()
