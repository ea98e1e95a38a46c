import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.faults.kills import damage_to
from tests.faults.kit import BROKEN_CART, DRIFT, WHOLE, heard, query, wait_to_hear, watch
from tests.support.daemon import wait_until


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "copy.db"


@pytest.fixture
def stopped(monitor, shop, receiver):
    watch(monitor, shop, receiver)
    monitor.stop()
    return monitor


@pytest.mark.parametrize("ended_by", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_daemon_carries_on_from_a_copy_made_while_it_ran(monitor, shop, receiver, copy, ended_by):
    """A killed daemon leaves its write-ahead log, which does not belong with the copy."""
    watch(monitor, shop, receiver, {"interval": 0.1})
    receiver.fail()
    shop.routes = BROKEN_CART
    wait_until(lambda: receiver.requests, "a pending delivery")
    assert monitor.run("backup", copy).returncode == 0
    assert list(copy.parent.iterdir()) == [copy]
    assert damage_to(copy) == []
    first = monitor.run("show", 1, "--json").stdout
    saved = query(copy, "SELECT id, observed_at FROM observations")
    monitor.wait_for_checks()
    monitor.stop(ended_by)
    [later] = query(monitor.database, "SELECT max(observed_at) FROM observations")

    shutil.copy(copy, monitor.database)
    shop.routes = WHOLE
    receiver.mend()
    monitor.start()

    wait_to_hear(receiver, "drift resolved")
    assert heard(receiver) == DRIFT
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 2
    assert (
        query(monitor.database, "SELECT id, observed_at FROM observations")[: len(saved)] == saved
    )
    assert later not in query(monitor.database, "SELECT observed_at FROM observations")
    assert monitor.run("show", 1, "--json").stdout == first != ""
    assert monitor.stop() == 0
    assert damage_to(monitor.database) == []


@pytest.mark.parametrize("command", ["status --summary", "history shop", "silence shop"])
def test_no_command_plays_a_dead_daemons_log_into_a_copy(monitor, shop, receiver, copy, command):
    watch(monitor, shop, receiver, {"interval": 0.1})
    monitor.run("backup", copy)
    monitor.wait_for_checks()
    monitor.stop(signal.SIGKILL)
    shutil.copy(copy, monitor.database)

    assert monitor.run(*command.split()).returncode == 0
    history = "SELECT id FROM observations"
    assert query(monitor.database, history) == query(copy, history)
    assert damage_to(monitor.database) == []


def test_a_copy_is_no_more_public_than_the_database(stopped, copy):
    stopped.database.chmod(0o600)
    assert stopped.run("backup", copy).returncode == 0
    assert copy.stat().st_mode & 0o777 == 0o600


def test_only_force_replaces_a_file_and_a_link_stays_a_link(stopped, copy):
    copy.write_text("old")
    link = copy.with_name("latest.db")
    link.symlink_to(copy)
    assert "--force" in stopped.run("backup", link).stderr
    assert copy.read_text() == "old"
    assert stopped.run("backup", link, "--force").returncode == 0
    assert link.is_symlink()
    assert query(copy, "SELECT name FROM sites") == [("shop",)]


def test_a_damaged_database_does_not_replace_a_good_copy(stopped, copy):
    stopped.run("backup", copy)
    good = copy.read_bytes()
    [(page,)] = query(copy, "SELECT rootpage FROM sqlite_schema WHERE name = 'observations'")
    with stopped.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    done = stopped.run("backup", copy, "--force")
    assert done.returncode == 2
    assert f"{stopped.database} is damaged" in done.stderr
    assert copy.read_bytes() == good
    assert list(copy.parent.iterdir()) == [copy]


def test_not_even_force_replaces_what_is_in_use(monitor, shop, receiver, copy):
    watch(monitor, shop, receiver)
    pipe = copy.with_name("pipe")
    os.mkfifo(pipe)
    with closing(sqlite3.connect(copy)) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        own = [Path(f"{monitor.database}{suffix}") for suffix in ("", "-wal", "-shm", ".lock")]
        for target in (*own, copy, pipe):
            before = target.stat().st_ino
            done = monitor.run("backup", target, "--force")
            assert done.returncode == 2, target
            assert "name another file" in done.stderr
            assert target.stat().st_ino == before


def test_a_missing_folder_is_one_line_of_error(stopped, copy):
    done = stopped.run("backup", copy / "copy.db")
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "check its folder" in line
