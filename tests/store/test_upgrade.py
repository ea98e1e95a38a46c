"""An upgrade from format 1 alerts nobody, and the next loss is told."""

import gzip
import sqlite3
import zlib
from contextlib import closing

import pytest

from monitor.store.database import needs_migration
from monitor.store.lock import daemon_lock
from tests.store.upgrade_cases import CASES, SAMPLE, serving
from tests.support.daemon import Monitor, site_table, webhook_table
from tests.support.receiver import Receiver

CHECKS = 5


def restore(database, served):
    """The sample, with each site's origin changed to the port that it has today."""
    database.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE sites SET key = 'was ' || key WHERE url IS NOT NULL")
        for id_, name, old, body in db.execute(
            "SELECT watches.id, name, url, body FROM sites JOIN watches ON sites.id = site_id"
            " JOIN standings ON watch_id = watches.id WHERE url IS NOT NULL"
        ).fetchall():
            new = served[name].origin
            body = zlib.compress(zlib.decompress(body).replace(old.encode(), new.encode()))
            db.execute("UPDATE standings SET body = ? WHERE watch_id = ?", [body, id_])
            db.execute("UPDATE sites SET key = :u, url = :u WHERE name = :n", {"u": new, "n": name})


@pytest.fixture(scope="module")
def incidents(tmp_path_factory):
    """All incidents by id: before the upgrade, after it, and after each site's next loss."""

    def every():
        return {each["id"]: each for each in monitor.json("incidents", "--all")}

    folder = tmp_path_factory.mktemp("upgrade")
    with serving(folder) as sites, Receiver() as receiver, Monitor(folder) as monitor:
        restore(monitor.database, sites.served)
        monitor.configure(*sites.tables(), webhook_table(receiver.url), defaults={"interval": 1})
        for name, case in CASES.items():
            sites.show(name, case.at_upgrade)
        before = every()
        monitor.start()
        monitor.wait_for_checks(CHECKS)
        upgraded = every()
        for name, case in CASES.items():
            sites.show(name, case.then)
        monitor.wait_for_checks(CHECKS)
        assert "Traceback" not in monitor.log
        return before, upgraded, every()


def events(name, earlier, later):
    for id_, incident in later.items():
        if incident["site"] and incident["site"]["name"] == name:
            if id_ not in earlier:
                yield "opened", incident
            if incident["resolution"] and not earlier.get(id_, {}).get("resolution"):
                yield "resolved", incident


def test_the_sample_has_open_incidents_of_every_kind(incidents):
    still_open = [each for each in incidents[0].values() if not each["resolution"]]
    assert {each["kind"] for each in still_open} == {"drift", "unavailable", "stale", "expiring"}
    assert any(each["flapping"] for each in still_open)


@pytest.mark.parametrize("name", CASES)
def test_the_upgrade_tells_only_what_the_site_has_done(incidents, name):
    assert tuple(event for event, _ in events(name, *incidents[:2])) == CASES[name].owed


@pytest.mark.parametrize("name", CASES)
def test_the_next_loss_is_told_once(incidents, name):
    [incident] = [each for event, each in events(name, *incidents[1:]) if event == "opened"]
    told = ["{kind}:{id} {change}".format(**each) for each in incident["changes"]]
    assert (told or [incident["kind"]])[0] == CASES[name].told


def test_nothing_migrates_the_database_under_a_daemon_of_an_older_release(monitor):
    """Holding the lock stands in for that daemon, whose next write would fail."""
    monitor.configure(site_table("http://127.0.0.1:9"))
    monitor.database.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    with daemon_lock(monitor.database):
        for words, reason in (
            (["status"], "restart the daemon first"),
            (["recheck", "shop"], "restart the daemon first"),
            (["backup", monitor.folder / "copy.db"], "restart the daemon first"),
            (["--once"], "already running"),
            ([], "already running"),
        ):
            refused = monitor.run(*words)
            assert (refused.returncode, reason in refused.stderr) == (2, True), refused.stderr
            assert needs_migration(monitor.database), words
    assert monitor.run("incidents").returncode == 0
    assert not needs_migration(monitor.database)
