import pytest

from monitor.config.load import load_with_notes
from monitor.model.silence import Maintenance
from monitor.model.webhook import Match, Rate, Webhook
from monitor.secrets.secret import Secret

SITE = '[[site]]\nurl = "shop.example"\n'
HOOK = '[[webhook]]\nname = "ops"\nurl = { env = "OPS" }\n'
WINDOW = '[[maintenance]]\nduration = "2h"\n'


@pytest.fixture
def webhook(load):
    return lambda keys: load(SITE + HOOK + keys).webhooks[0]


def test_a_webhook_needs_only_a_name_and_a_url(webhook):
    assert webhook("") == Webhook("ops", Secret("env", "OPS"))


def test_pagerduty_needs_no_url(load):
    config = load(SITE + '[[webhook]]\nname = "p"\nformat = "pagerduty"\nrouting_key = "k"')
    assert config.webhooks[0].url.reveal() == "https://events.pagerduty.com/v2/enqueue"


@pytest.mark.parametrize("key", ["secret", "secrets"])
def test_signing_keys_are_one_or_several(webhook, key):
    assert webhook(f'{key} = "a"').secrets == (Secret("literal", "a"),)
    assert len(webhook(f'{key} = ["a", {{ env = "B" }}]').secrets) == 2


@pytest.mark.parametrize(
    ("keys", "rate"),
    [
        ('format = "slack"', Rate(10, 60)),
        ('format = "alertmanager"', None),
        ('format = "teams"\nrate = 0', None),
        ('format = "discord"\nrate = false', None),
        ("rate = 5", Rate(5, 60)),
        ('rate = "10/min"', Rate(10, 60)),
        ('rate = "3/5s"', Rate(3, 5)),
        ('rate = "20 per hour"', Rate(20, 3600)),
    ],
)
def test_rates(webhook, keys, rate):
    assert webhook(keys).rate == rate


def test_match_takes_singular_or_plural_and_one_or_many(webhook):
    found = webhook("""[webhook.match]
        sites = ["HTTPS://Shop.example/", "api-*"]
        labels = { team = "a", tier = [1, 2] }
        profile = ["probe"]
        kinds = "drift"
        severity = "Critical"
    """)
    labels = {"team": ("a",), "tier": ("1", "2")}
    sites = ("https://shop.example", "api-*")
    assert found.match == Match(sites, labels, ("probe",), ("drift",), ("critical",))


def test_a_match_that_names_no_site_is_mentioned(write):
    sites = 'match.site = ["shop.example", "https://shop.example/", "a*", "shpo"]'
    _, (note,) = load_with_notes(write("sites.toml", SITE + HOOK + sites))
    assert note.startswith('[[webhook]] "ops": match: "shpo" is no site')


def test_a_window_is_normalised(load):
    config = load(SITE + WINDOW + 'cron = "@Daily"\ntimezone = "europe/berlin"\nmatch.site = "a"')
    assert config.maintenance == (Maintenance("0 0 * * *", 7200, "Europe/Berlin", Match(("a",))),)


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (HOOK + HOOK, "also the name of sites.toml: line 3"),
        ('[[webhook]]\nname = "a"', "url is missing"),
        ('[[webhook]]\nurl = "https://a.example"', "name is missing"),
        (HOOK + 'format = "slak"', 'did you mean "slack"?'),
        (HOOK + 'format = "pagerduty"', "routing_key is missing"),
        (HOOK + 'routing_key = "k"', "is for PagerDuty"),
        (HOOK + 'format = "alertmanager"\nrate = 5', "must hear each incident"),
        (HOOK + 'format = "apprise"\nheaders.A = "b"', "from its URL"),
        (HOOK + "rate = -1", "is not a rate"),
        (HOOK + 'match.kind = "drifted"', 'did you mean "drift"?'),
        (HOOK + "match.site = []", "empty list"),
        (HOOK + 'match = { site = "a", sites = "b" }', "keep one"),
        (HOOK + 'severity = "critical"', "move it to match"),
        (WINDOW, "cron is missing"),
        (WINDOW + 'cron = "0 0 0 * * *"', "five fields"),
        (WINDOW + 'cron = "0 25 * * *"', "bad hour"),
        (WINDOW + 'cron = "0 0 30 2 *"', "bad day-of-month"),
        (WINDOW + 'cron = "@daily"\ntimezone = "Berlin"', 'did you mean "Europe/Berlin"?'),
        (WINDOW + 'cron = "@daily"\ntimezone = "../etc"', "IANA name"),
    ],
)
def test_a_mistake_names_its_fix(error, content, fix):
    assert fix in error(SITE + content)


def test_text_in_place_of_a_table_is_shown_a_table_that_would_do(errors):
    site = '[[site]]\nurl = "a.example"\n[[site.assertion]]\nid = "a"\nexpect.status = 200\n'
    request, match = errors(f'{site}request = "/"\n[[webhook]]\nname = "a"\nurl = "b"\nmatch = "c"')
    assert request.endswith('such as { path = "/health" }')
    assert match.endswith('such as { site = "shop" }')
