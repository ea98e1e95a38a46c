"""`status` answers from the database alone when it can, and says the same either way."""

import pytest

from monitor.cli import session
from tests.support.daemon import free_port, site_table, table
from tests.support.sites import probe_routes, serve, surface_routes


@pytest.fixture
def checked(monitor, monkeypatch):
    """A site that passes, one that is down, and a row that offers nothing."""
    monkeypatch.setattr(session, "config_path", lambda: monitor.config)
    monkeypatch.setenv("STATE_DIRECTORY", str(monitor.folder))
    with serve(surface_routes() + probe_routes()) as shop, serve([]) as bare:
        (monitor.folder / "list.txt").write_text(bare.origin)
        (monitor.folder / "a.conf").write_text(
            site_table(f"http://127.0.0.1:{free_port()}", "down")
        )
        monitor.configure(
            site_table(shop.origin),
            table("[[watchlist]]", file="list.txt"),
            defaults={"interval": "1h"},
            include="*.conf",
            database="state.db",
        )
        monitor.run("--once")
    assert session.database_if_config_unchanged() == monitor.folder / "state.db"
    return monitor


def test_both_ways_agree(checked):
    def ask():
        states = ("--state", "unavailable", "--state", "absent")
        return (
            checked.run("status", "--summary").stdout,
            checked.json("status", "--summary"),
            checked.json("status", "--summary", *states),
            checked.json("status", *states),
            [line.split()[:3] for line in checked.run("status", *states[:2]).stdout.splitlines()],
        )

    quick = ask()
    checked.config.write_text(checked.config.read_text() + "# edited\n")
    assert session.database_if_config_unchanged() is None
    assert ask() == quick
    assert quick[0].endswith("\n1 open incident.\n")
    assert {row["state"] for row in quick[1]} == {"unavailable", "passing", "absent"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "http://127.0.0.1:9"),
        ("a.conf", site_table("http://127.0.0.1:9", "new")),
        ("b.conf", site_table("http://127.0.0.1:9", "new")),
    ],
    ids=["a watchlist", "an included file", "a new file that a pattern matches"],
)
def test_an_edit_shows_before_any_reload(checked, name, text):
    (checked.folder / name).write_text(text)
    assert len(checked.json("status", "--state", "pending")) == 2


def test_a_file_that_is_gone_is_still_a_mistake(checked):
    (checked.folder / "list.txt").unlink()
    done = checked.run("status", "--summary")
    assert done.returncode == 2
    assert "list.txt: cannot be read" in done.stderr
