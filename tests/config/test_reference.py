"""The shipped configs and the manual stay true to the code."""

import re
import tomllib
from pathlib import Path

import pytest

from monitor.config.credentials import client_cert_readers, oauth_readers
from monitor.config.keys import homes
from monitor.config.load import check_secrets, load_config
from monitor.config.maintenance import maintenance_readers
from monitor.config.match import match_readers
from monitor.config.roster import site_file_readers, watchlist_readers
from monitor.config.settings import settings_readers
from monitor.config.sites import shared_readers, site_readers
from monitor.config.webhooks import webhook_readers
from monitor.model.change import LOSSES
from monitor.model.config import Settings
from monitor.model.webhook import Match
from monitor.profiles import PROFILES
from monitor.profiles.ax.config import ax_readers
from monitor.profiles.content.config import content_readers
from monitor.profiles.custom.config import affordance_readers, assertion_readers, request_readers
from monitor.profiles.mcp.config import mcp_readers
from monitor.profiles.openapi.config import openapi_readers

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/config.md").read_text()
EXAMPLE = (ROOT / "config/example.toml").read_text()
#: By the manual's heading. Second spellings of a key are left out.
KEYS = {
    "The top of the file": {"include"},
    "`[monitor]`": set(settings_readers(ROOT)),
    "`[[site]]`": set(site_readers(ROOT)),
    "`oauth`": set(oauth_readers(ROOT)),
    "`client_cert`": set(client_cert_readers(ROOT)),
    "`[[site.assertion]]`": set(assertion_readers()),
    "`request`": set(request_readers(ROOT, None)),
    "`[[site.affordance]]`": set(affordance_readers()),
    "`[site.ax]`": set(ax_readers(ROOT)) - {"failure-copy-allow"},
    "`[site.openapi]`": set(openapi_readers(None)),
    "`[site.mcp]`": set(mcp_readers(ROOT)),
    "`[[mcp_servers]]`": set(site_file_readers(ROOT, PROFILES["mcp"].table.file))
    - set(shared_readers(ROOT)),
    "`[site.content]`": set(content_readers()),
    "`[[watchlist]]`": set(watchlist_readers(ROOT)) - set(shared_readers(ROOT)),
    "`[[webhook]]`": set(webhook_readers(ROOT)) - {"secrets"},
    "`match`": set(match_readers()) & set(Match.__struct_fields__),
    "`[[maintenance]]`": set(maintenance_readers()),
}
ALL_KEYS = set().union(*KEYS.values())
#: Those that only a call has. They are listed in the page on MCP.
CALL_KEYS = {"tool", "arguments"}


def uncommented_example():
    return re.sub(r"^# (?=\w+ = |\[\[|\[site\.)", "", EXAMPLE, flags=re.MULTILINE)


def keys_in(*tables):
    return {key for table in tables for key in table}


@pytest.mark.parametrize("heading", KEYS)
def test_the_manual_has_a_row_for_each_key_and_no_other(heading):
    section = MANUAL.split(f"# {heading}\n")[1]
    table = section.split("| Key | Default | Meaning |\n")[1].split("\n\n")[0]
    first_cells = " ".join(row.split("|")[1] for row in table.splitlines())
    assert set(re.findall(r"`(\w+)`", first_cells)) == KEYS[heading]


def test_the_example_shows_each_key_in_its_table():
    example = tomllib.loads(uncommented_example())
    _, custom, program, *servers = example["site"]
    shown = {
        "The top of the file": set(example),
        "`[monitor]`": set(example["monitor"]),
        "`[[site]]`": keys_in(example["defaults"], *example["site"], *example["watchlist"]),
        "`oauth`": set(custom["oauth"]),
        "`client_cert`": set(custom["client_cert"]),
        "`[[site.assertion]]`": keys_in(*custom["assertion"]),
        "`request`": set(custom["assertion"][0]["request"]),
        "`[[site.affordance]]`": keys_in(*custom["affordance"]),
        "`[site.ax]`": set(program["ax"]),
        "`[site.openapi]`": set(custom["openapi"]),
        "`[site.mcp]`": keys_in(*(each["mcp"] for each in servers)),
        "`[[mcp_servers]]`": keys_in(*example["mcp_servers"]),
        "`[site.content]`": set(example["site"][0]["content"]),
        "`[[watchlist]]`": keys_in(*example["watchlist"]),
        "`[[webhook]]`": keys_in(*example["webhook"]),
        "`match`": set(example["webhook"][0]["match"]),
        "`[[maintenance]]`": keys_in(*example["maintenance"]),
    }
    assert {key for heading in KEYS for key in KEYS[heading] - shown[heading]} == set()


def test_the_example_loads_with_every_key_uncommented(load, write):
    write(".mcp.json", '{"mcpServers": {"scratch-1": {"command": "true"}}}')
    write("partners.csv", "partner.example")
    content = uncommented_example().replace('"mcp-server-time"', '"https://clock.example/mcp"')
    assert len(load(content).sites) == 6


def test_the_example_is_valid_as_shipped():
    config = load_config(ROOT / "config/example.toml")
    check_secrets(config)
    assert [site.name for site in config.sites.values()] == ["shop", "api.example", "clock"]


def test_the_first_config_watches_the_monitor_itself():
    config = load_config(ROOT / "config/sites.toml")
    (site,) = config.sites.values()
    assert site.url == "http://{}:{}".format(*config.settings.listen)
    assert site.profiles == ("surface", "probe")


@pytest.mark.parametrize("block", re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
def test_the_manuals_examples_load(load, block):
    assert len(load(block).sites) == 1


@pytest.mark.parametrize("name", PROFILES)
def test_the_manual_lists_each_profiles_kinds(name):
    table = MANUAL.split("| Profile | Kinds |\n")[1].split("\n\n")[0]
    [kinds] = re.findall(rf"^\|[^|]*`{name}`[^|]*\|(.*)", table, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", kinds)) == {kind.name for kind in PROFILES[name].kinds}


def test_the_manual_lists_each_change_that_a_match_takes():
    [row] = re.findall(r"^\| `change` \|.*", MANUAL, re.MULTILINE)
    assert [change for change in LOSSES if f"`{change}`" not in row] == []


def test_every_setting_has_a_key():
    assert KEYS["`[monitor]`"] == set(Settings.__struct_fields__)


def test_a_stray_key_can_always_be_sent_home():
    assert set(homes()) - {"failure-copy-allow"} - CALL_KEYS == ALL_KEYS - {"site", "profile"}
