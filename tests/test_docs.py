"""The manual keeps up with the program. Config keys and metrics have tests of their own."""

import re

import click
import pytest

from monitor.cli.catalog import COMMANDS
from monitor.cli.root import root
from monitor.model.acceptance import Decision
from monitor.model.change import ChangeType
from monitor.model.observation import Cause, ManifestStatus
from monitor.model.status import CheckHealth, WatchState
from tests.support.programs import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")])
#: Commands whose flags are listed with their topic.
ELSEWHERE = {"xray": "ax.md", "worker": "workers.md"}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(path):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_documented(name):
    [row] = re.findall(
        rf"^\| `{name}[ `].*", page("commands.md").partition("## JSON")[0], re.MULTILINE
    )
    text = page(ELSEWHERE[name]) if name in ELSEWHERE else row
    command = root.get_command(click.Context(root), name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    flags = {option.opts[0] for option in options} - {"--config"}
    assert {flag for flag in flags if flag not in text} == set()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (WatchState, "drift.md"),
        (Cause, "drift.md"),
        (set(ChangeType), "drift.md"),
        (ManifestStatus, "commands.md"),
        (CheckHealth, "commands.md"),
        (Decision, "commands.md"),
    ],
)
def test_every_word_that_json_can_hold_is_explained(words, name):
    assert {word for word in words if f"`{word}`" not in page(name)} == set()


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [path.name for path in PAGES[2:] if f"(docs/{path.name})" not in readme] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path))
    targets = [(path.parent / (file or path.name), anchor) for file, anchor in links]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [anchor for file, anchor in targets if anchor and anchor not in anchors(file)] == []
