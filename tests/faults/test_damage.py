"""A row that cannot be read, and a database that is deleted, replaced or emptied."""

import sqlite3
from contextlib import closing

import pytest

from monitor.store import damage, scrub
from monitor.store.database import open_database
from tests.faults.kit import BROKEN_CART, WHOLE, heard, query, wait_for_health, wait_to_hear, watch
from tests.openapi.kit import published, returns
from tests.support.daemon import site_table, wait_until, webhook_table
from tests.support.sites import probe_routes, serve
from tests.support.story import Story, claim, seen

COLUMNS = ["standings.body", "watches.status", "incidents.body", "contents.body"]
GOOD, BAD = seen(claim()), seen(claim(outcome="fail"))


def flip_a_bit(connection, column, row=1, bit=0x80):
    """In the first byte of a text, and in the middle of what is compressed."""
    table, name = column.split(".")
    read = f"SELECT CAST({name} AS BLOB), typeof({name}) FROM {table} WHERE rowid = ?"
    stored, kind = connection.execute(read, [row]).fetchone()
    changed = bytearray(stored)
    changed[len(changed) // 2 if kind == "blob" else 0] ^= bit
    write = f"UPDATE {table} SET {name} = CAST(? AS {kind}) WHERE rowid = ?"
    connection.execute(write, [bytes(changed), row])
    return bytes(changed)


def damage_file(database, *columns):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        for column in columns:
            flip_a_bit(connection, column)


def check_both_once(monitor, shop, other, receiver):
    monitor.configure(
        site_table(shop.origin, profiles=["probe"]),
        site_table(other.origin, "other", profiles=["probe"]),
        webhook_table(receiver.url),
    )
    assert monitor.run("--once").returncode == 0


def summaries(receiver):
    return [e["data"]["summary"] for e in receiver.events() if e["data"]["kind"] == "monitor"]


@pytest.mark.parametrize("bit", [0x01, 0x80], ids=["still UTF-8", "not UTF-8"])
@pytest.mark.parametrize("column", COLUMNS)
def test_a_damaged_row_is_kept_and_reported_once_and_later_losses_are_told(column, bit):
    story = Story().confirms(GOOD).confirms(BAD).confirms(GOOD)
    original = flip_a_bit(story.db.conn, column, bit=bit)
    assert len(scrub.find_damage(story.db)) == 1
    assert damage.unreported(story.db) == []

    story.confirms(GOOD).confirms(BAD)
    for step in scrub.steps():
        step(story.db, 0)

    assert story.told[1:] == ["drift claim:a regressed"]
    [found] = damage.unreported(story.db)
    assert "shop" in found.problem
    assert story.db.execute("SELECT original FROM damage").fetchall() == [(original,)]
    assert scrub.find_damage(story.db) == []


def test_a_damaged_status_keeps_the_baseline():
    story = Story().confirms(GOOD)
    flip_a_bit(story.db.conn, "watches.status")
    assert story.confirms(seen()).told == ["drift claim:a withdrawn"]


def test_a_loss_whose_incident_is_damaged_gets_a_new_one():
    story = Story().confirms(GOOD).confirms(BAD)
    flip_a_bit(story.db.conn, "incidents.body")
    assert story.sees(BAD).told == ["drift -> removed", "drift claim:a regressed"]


def test_damaged_standings_harm_only_their_own_watch(monitor, shop, receiver, tmp_path):
    with serve(probe_routes()) as other:
        check_both_once(monitor, shop, other, receiver)
        damage_file(monitor.database, "standings.body")
        refused = monitor.run("backup", tmp_path / "copy.db")
        assert refused.returncode == 2
        assert "the baseline of shop (probe) cannot be read" in refused.stderr
        assert not (tmp_path / "copy.db").exists()

        other.routes = BROKEN_CART
        monitor.start()
        wait_to_hear(receiver, "monitor opened", "drift opened")
        monitor.wait_for_state("passing", "drifted")
    assert "shop (probe)" in summaries(receiver)[0]
    wait_for_health(monitor, 200)
    assert monitor.run("backup", tmp_path / "copy.db").returncode == 0


def test_commands_pages_and_alerts_go_on_with_every_kind_of_row_damaged(monitor, shop, receiver):
    watch(monitor, shop, receiver)
    receiver.fail()
    shop.routes = BROKEN_CART
    wait_until(lambda: receiver.requests, "a pending delivery")
    monitor.stop()
    number = receiver.requests[0].json["data"]["id"]
    others = ["deliveries.event", "watches.gauges", "sites.labels"]
    damage_file(monitor.database, *COLUMNS, *others)

    for command in ("status", "incidents", "deliveries", "why shop", "history shop", "show 1"):
        done = monitor.run(*command.split())
        assert "Traceback" not in done.stderr, command
        assert done.stdout, command

    shop.routes = WHOLE
    receiver.mend()
    monitor.start()
    wait_to_hear(receiver, "monitor opened", "drift opened", "drift resolved")
    drift = [each["data"] for each in receiver.events() if each["data"]["kind"] == "drift"]
    assert [each["id"] for each in drift] == [number, number]
    for path in ("/", "/sites/shop", "/incidents", "/incidents/1", "/observations/1", "/metrics"):
        assert monitor.get(path).status_code == 200, path
    assert "Traceback" not in monitor.log


def test_damaged_words_and_times_stop_no_command_page_or_alert(monitor, shop, receiver):
    watch(monitor, shop, receiver)
    receiver.fail()
    shop.routes = BROKEN_CART
    wait_until(lambda: receiver.requests, "a pending delivery")
    assert monitor.run("silence", "shop").returncode == 0
    monitor.stop()
    words = ["observations.verdict", "observations.reading", "deliveries.state"]
    damage_file(monitor.database, *words)
    with closing(sqlite3.connect(monitor.database, isolation_level=None)) as connection:
        connection.executescript(
            """UPDATE periods SET health = 'ield';
            UPDATE observations SET observed_at = 1e163, content_id = 4097 WHERE id = 1;
            UPDATE silences SET ends_at = 1e163"""
        )

    for command in ("deliveries", "silences", "why shop", "history shop", "show 1", "export"):
        done = monitor.run(*command.split())
        assert "Traceback" not in done.stderr, command
        assert done.stdout, command

    receiver.mend()
    monitor.start()
    wait_to_hear(receiver, "monitor opened", "drift opened")
    assert "the state of delivery 1" in summaries(receiver)[0]
    for path in ("/", "/sites/shop", "/incidents/1", "/observations/1"):
        assert monitor.get(path, headers={"Accept": "text/html"}).status_code == 200, path
    assert "Traceback" not in monitor.log


@pytest.mark.parametrize("changes_at_once", [False, True])
def test_a_damaged_document_is_told_and_its_watch_goes_on(monitor, shop, receiver, changes_at_once):
    before, after = ([published({"/a": returns({"type": each})})] for each in ("object", "string"))
    shop.routes = before
    monitor.configure(site_table(shop.origin, profiles=["openapi"]), webhook_table(receiver.url))
    assert monitor.run("--once").returncode == 0
    damage_file(monitor.database, "documents.body")
    refused = monitor.run("backup", monitor.folder / "copy.db")
    assert "a stored document of shop (openapi) cannot be read" in refused.stderr

    shop.routes = after if changes_at_once else before
    monitor.start()
    wait_to_hear(receiver, "monitor opened")
    monitor.wait_for_checks(2)
    shop.routes = after
    wait_to_hear(receiver, "drift opened")
    [drift] = [each["data"] for each in receiver.events() if each["data"]["kind"] == "drift"]
    assert ("is damaged" in str(drift)) == changes_at_once
    assert monitor.run("accept", "shop").returncode == 0
    monitor.wait_for_state("passing")
    assert "Traceback" not in monitor.log


@pytest.mark.parametrize("column", ["deliveries.state", "watches.pool"])
def test_a_row_that_disagrees_with_its_index_stops_no_other_site(monitor, shop, receiver, column):
    with serve(probe_routes()) as other:
        check_both_once(monitor, shop, other, receiver)
        receiver.fail()
        shop.routes = BROKEN_CART
        monitor.run("--once")
        receiver.mend()
        with closing(sqlite3.connect(monitor.database, isolation_level=None)) as connection:
            connection.executescript("UPDATE deliveries SET next_attempt_at = 0; VACUUM")
        # In the file, since SQL would change the index too. Each column follows its neighbour.
        [(pool,)] = query(monitor.database, "SELECT DISTINCT pool FROM watches")
        before, word = ("probe", pool) if column == "watches.pool" else ("opened", "pending")
        stored = bytearray(monitor.database.read_bytes())
        stored[stored.rindex((before + word).encode()) + len(before)] ^= 1
        monitor.database.write_bytes(stored)
        refused = monitor.run("backup", monitor.folder / "copy.db")
        assert f"{monitor.database} is damaged" in refused.stderr

        other.routes = BROKEN_CART
        monitor.start()
        wait_until(lambda: heard(receiver).count("drift opened") == 2, "both losses")
        wait_to_hear(receiver, "monitor opened")
    assert "disagreed with its index" in summaries(receiver)[0]


def delete(monitor):
    monitor.database.unlink()


def empty(monitor):
    monitor.database.write_bytes(b"")


def swap(monitor):
    other = monitor.folder / "other.db"
    open_database(other).close()
    other.replace(monitor.database)


def overwrite(monitor):
    assert monitor.run("backup", monitor.folder / "copy.db").returncode == 0
    # `cp` truncates first, and the daemon may look just then and rightly say "emptied".
    with monitor.database.open("r+b") as file:
        file.write((monitor.folder / "copy.db").read_bytes())


@pytest.mark.parametrize(
    ("fault", "word"),
    [(delete, "deleted"), (empty, "emptied"), (swap, "replaced"), (overwrite, "overwritten")],
)
def test_a_database_that_is_taken_from_under_the_daemon_is_told(
    monitor, shop, receiver, fault, word
):
    watch(monitor, shop, receiver, {"interval": "1h"})
    fault(monitor)
    wait_until(lambda: any(word in each for each in summaries(receiver)), word)
    assert monitor.get("/healthz").status_code == 503
    assert monitor.stop() == 0


@pytest.mark.parametrize("fault", [delete, empty, swap])
def test_history_that_went_while_the_daemon_was_stopped_is_told(monitor, shop, receiver, fault):
    watch(monitor, shop, receiver)
    monitor.stop()
    assert heard(receiver) == []
    fault(monitor)
    monitor.start()
    wait_to_hear(receiver, "monitor opened")
    assert "history and baselines are gone" in summaries(receiver)[0]
    assert "unhealthy" in monitor.log


def test_once_says_that_history_is_gone_and_only_once(monitor, shop):
    monitor.configure(site_table(shop.origin, profiles=["probe"]))
    assert "are gone" not in monitor.run("--once").stderr
    empty(monitor)
    assert "are gone" in monitor.run("--once").stderr
    assert "are gone" not in monitor.run("--once").stderr
    assert query(monitor.database, "SELECT count(*) FROM damage") == [(1,)]
