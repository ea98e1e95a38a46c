"""An upgrade alerts nobody, keeps the history whole, and the next loss is told."""

import html
import json
import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from monitor.store.database import needs_migration
from monitor.store.lock import daemon_lock
from tests.store.test_formats import holds
from tests.store.upgrade_cases import ENV, FORMAT_2, SAMPLES, history, restore, serving, unpacked
from tests.support.daemon import Monitor, site_table, wait_until, webhook_table
from tests.support.receiver import Receiver
from tests.support.sites import serve

CHECKS = 4
LATEST = "2-every-condition"


def printed_for(sample):
    return json.loads(unpacked(f"{sample}.json"))


def wait_for_checks(monitor):
    """Of every watch but those of a profile that the site does not offer, which are rare."""

    def latest():
        return [row["observation"] for row in monitor.watches() if row["state"] != "absent"]

    for _ in range(CHECKS):
        seen = set(latest())
        wait_until(lambda seen=seen: seen.isdisjoint(latest()), "another check")


@pytest.fixture(scope="module", params=SAMPLES)
def upgrade(request, tmp_path_factory):
    """All incidents by id: before the upgrade, after it, and after each site's next loss."""

    def every():
        return {each["id"]: each for each in monitor.json("incidents", "--all")}

    sample, cases = request.param, SAMPLES[request.param]
    folder = tmp_path_factory.mktemp("upgrade")
    with (
        serving(folder, cases) as sites,
        Receiver() as ops,
        Receiver() as was_down,
        Monitor(folder, ENV) as monitor,
    ):
        restore(sample, monitor.database, sites.served)
        defaults = {"interval": 1, "profiles": None}
        hooks = webhook_table(ops.url), webhook_table(was_down.url, "down")
        monitor.configure(*sites.tables(), *hooks, defaults=defaults)
        for name, case in cases.items():
            sites.show(name, case.at_upgrade)
        before = every()
        monitor.start()
        pages = {id_: monitor.get(f"/incidents/{id_}") for id_ in before}
        wait_for_checks(monitor)
        upgraded = every()
        wait_until(lambda: not monitor.json("deliveries", "--state", "pending"), "the deliveries")
        sent, late = ([each.json for each in hook.requests] for hook in (ops, was_down))
        for name, case in cases.items():
            sites.show(name, case.then)
        wait_for_checks(monitor)
        assert "Traceback" not in monitor.log
        after = every()
    return SimpleNamespace(
        cases=cases,
        before=before,
        upgraded=upgraded,
        after=after,
        pages=pages,
        sent=sent,
        late=late,
    )


def events(name, earlier, later):
    for id_, incident in later.items():
        if incident["site"] and incident["site"]["name"] == name:
            if id_ not in earlier:
                yield "opened", incident
            if incident["resolution"] and not earlier.get(id_, {}).get("resolution"):
                yield "resolved", incident


def named(change):
    return "{kind}:{id} {change}".format(**change)


def test_the_sample_has_open_incidents_of_every_kind(upgrade):
    still_open = [each for each in upgrade.before.values() if not each["resolution"]]
    assert {each["kind"] for each in still_open} == {"drift", "unavailable", "stale", "expiring"}
    assert any(each["flapping"] for each in still_open)


def test_the_upgrade_tells_only_what_the_site_has_done(upgrade):
    told = {name: list(events(name, upgrade.before, upgrade.upgraded)) for name in upgrade.cases}
    wrong = {
        name: [(event, incident["summary"]) for event, incident in told[name]]
        for name, case in upgrade.cases.items()
        if tuple(event for event, _ in told[name]) != case.owed
    }
    assert wrong == {}


def test_the_next_loss_is_told_once(upgrade):
    def told(name):
        return [
            named(each["changes"][0]) if each["changes"] else each["kind"]
            for event, each in events(name, upgrade.upgraded, upgrade.after)
            if event == "opened"
        ]

    assert {n: told(n) for n, case in upgrade.cases.items() if told(n) != [case.told]} == {}


def test_the_page_of_each_old_incident_shows_its_changes(upgrade):
    for id_, incident in upgrade.before.items():
        assert upgrade.pages[id_].status_code == 200
        text = html.unescape(upgrade.pages[id_].text)
        assert [each["id"] for each in incident["changes"] if each["id"] not in text] == []


@pytest.mark.parametrize("upgrade", [LATEST], indirect=True)
def test_a_webhook_hears_nothing_again_and_nothing_that_a_silence_holds(upgrade):
    heard = [(each["data"]["site"]["name"], each["type"]) for each in upgrade.sent]
    owed = [(name, f"incident.{e}") for name, case in FORMAT_2.items() for e in case.owed]
    assert sorted(heard) == sorted(owed)


@pytest.mark.parametrize("upgrade", [LATEST], indirect=True)
def test_what_was_pending_is_delivered_as_it_was_worded(upgrade):
    late = {each["data"]["id"]: each["data"] for each in reversed(upgrade.late)}
    for old in printed_for(LATEST)["incidents"]:
        if old["site"]["name"] != "silenced":
            assert late[old["id"]]["summary"] == old["summary"]
            assert list(map(named, late[old["id"]]["changes"])) == list(map(named, old["changes"]))


@pytest.mark.parametrize("sample", ["1-then-2", LATEST])
def test_history_is_printed_as_it_was(monitor, sample):
    monitor.database.write_bytes(unpacked(f"{sample}.db"))
    monitor.configure(site_table("http://127.0.0.1:9"))
    old, new = printed_for(sample), history(monitor)
    for incident in old["incidents"] if sample != LATEST else ():
        # An open incident is worded from its facts, and format 1 had other words for terms.
        if not (incident["resolution"] or " manifest " in incident["summary"]):
            del incident["summary"]
            for change in (each for each in incident["changes"] if each["kind"] == "tool"):
                del change["before"], change["after"]
    for part, entries in new.items():
        for new_entry, old_entry in zip(entries, old[part], strict=True):
            assert holds(new_entry, old_entry), (new_entry, old_entry)


def test_an_older_lock_file_passes_until_the_next_loss(tmp_path):
    old = printed_for(LATEST)
    with serving(tmp_path, FORMAT_2) as sites, Monitor(tmp_path, ENV) as monitor:
        text = old["lock"]
        for name, origin in old["origins"].items():
            text = text.replace(origin, sites.served[name].origin.replace("://", ":\0"))
        (tmp_path / "xenia-monitor.lock").write_text(text.replace(":\0", "://"), encoding="utf-8")
        monitor.configure(*sites.tables(), defaults={"profiles": None})
        for name, case in FORMAT_2.items():
            sites.show(name, case.before[0])
        unchanged = json.loads(monitor.run("verify", "--json").stdout)
        bare = monitor.run("verify", "bare")
        for name, case in FORMAT_2.items():
            sites.show(name, case.then)
        changed = json.loads(monitor.run("verify", "--json").stdout)

    def lost(verified):
        return {(c["site"], named(c)) for c in verified["changes"] if c["severity"] != "info"}

    # The one that `require` has never found fails in every release.
    assert lost(unchanged) == {("required-missing", "claim:a withdrawn")}
    assert unchanged["unknown"] == []
    assert (bare.returncode, "`xenia-monitor lock` would pin more" in bare.stdout) == (0, True)
    missed = {n for n, case in FORMAT_2.items() if (n, case.told) not in lost(changed)}
    down = {name for name, case in FORMAT_2.items() if case.told == "unavailable"}
    # Until the next `lock`, a bare URL's API and `$.a.*` are not pinned, and a mask is the old one.
    assert missed - down == {"bare", "star", "masks-less-weakened"}
    assert ("masks-less-weakened", "tool:[secret]_notes withdrawn") in lost(changed)


def test_nothing_migrates_the_database_under_a_daemon_of_an_older_release(monitor):
    """Holding the lock stands in for that daemon, whose next write would fail."""
    monitor.configure(site_table("http://127.0.0.1:9"))
    monitor.database.write_bytes(unpacked("1-every-condition.db"))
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


def test_systemd_is_asked_to_wait_for_a_migration(monitor):
    monitor.database.write_bytes(unpacked("2.db"))
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as ear,
        serve([]) as site,
    ):
        monitor.configure(site_table(site.origin))
        ear.bind(str(Path(folder, "notify")))
        ear.settimeout(30)
        monitor.env |= {"NOTIFY_SOCKET": ear.getsockname()}
        monitor.start()
        assert ear.recv(4096).startswith(b"EXTEND_TIMEOUT_USEC=86400000000\n")
