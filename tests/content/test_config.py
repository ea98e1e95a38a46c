import pytest

from monitor.config.load import load_config
from monitor.errors import OperatorError
from monitor.profiles.content.target import ContentTarget


@pytest.fixture
def site_with(tmp_path):
    def load(keys, defaults=""):
        path = tmp_path / "sites.toml"
        path.write_text(f'{defaults}\n[[site]]\nurl = "shop.example"\n{keys}')
        [site] = load_config(path).sites.values()
        return site

    return load


def test_the_table_turns_the_profile_on_and_inherits_what_it_leaves_out(site_with):
    site = site_with(
        '[site.content]\npin = "/AGENTS.md"', '[defaults.content]\nagents = [" gptbot"]'
    )
    assert "content" in site.profiles
    assert site.target(ContentTarget) == ContentTarget(("GPTBot",), pin=("/AGENTS.md",))


def test_false_turns_off_an_inherited_table(site_with):
    assert "content" not in site_with("content = false", "[defaults.content]").profiles


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('agents = ["GPTBot, CCBot"]', "write one word"),
        ("agents = []", "is empty"),
        ('paths = ["docs"]', 'write it like "/docs/"'),
        ('paths = ["/docs/*"]', "is a pattern"),
        ('pin = ["//other.example/a"]', "is no path on this site"),
        ('pin = ["/../other/a"]', 'has a ".." in it'),
        ('pin = ["/%2e%2e%2Fother"]', 'has a ".." in it'),
        ("links = -1", "from 0 to 5,000"),
        ('try_agents = "yes"', "true or false"),
        ('pins = ["/a"]', 'did you mean "pin"'),
    ],
)
def test_mistakes(site_with, line, message):
    with pytest.raises(OperatorError, match=message):
        site_with(f"[site.content]\n{line}")
