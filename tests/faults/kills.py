"""The fault run: the daemon is killed again and again while sites and the receiver misbehave.

A seed fixes the sites' scripts and the kind and length of each life. Just where in the daemon's
work a kill lands is up to the machine.
"""

import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from monitor.store import outbox
from monitor.store.database import StoreError, open_database, read_database
from tests.faults.judge import Record
from tests.faults.scripts import HANGING, ON_STDIO, REFUSING, SCRIPTS, STALE
from tests.faults.world import Actor, staged, tls_trusted_by
from tests.support.daemon import Monitor, wait_until, webhook_table
from tests.support.programs import XENIA_MONITOR
from tests.support.receiver import DROP, HANG, Receiver

MOODS = (200, 200, 200, 500, HANG, DROP)


def fault_run(folder, seed, kills, on_kill=lambda: None, *, hangs=True):
    """Returns the record of it, for the judge. A server that `hangs` adds about a minute."""
    random = Random(seed)
    schemes = {"http": None, "https": tls_trusted_by(folder / "ca.pem")}
    actors = [
        Actor(f"{profile}-{scheme}", profile, 2 + (m + n) % 2, Random(f"{seed} {m} {n}"), tls)
        for m, profile in enumerate(SCRIPTS)
        for n, (scheme, tls) in enumerate(schemes.items())
    ]
    servers = {"mcp-refusing": REFUSING, "mcp-stdio": ON_STDIO}
    servers |= {"mcp-hanging": HANGING} if hangs else {}
    kinds = (*_KILLS, _kill_late) if hangs else _KILLS
    actors += [
        Actor(name, "mcp", 2, Random(f"{seed} {name}"), script=script)
        for name, script in servers.items()
    ]
    damage = []
    with staged(actors), Receiver() as receiver, Monitor(folder) as monitor:
        monitor.configure(
            *(each.table(each.name, confirm=each.confirm) for each in actors),
            webhook_table(receiver.url),
            defaults={"interval": 0.1, "retry": 0.1},
            keep=5,
            ca_file="ca.pem",
        )
        for number in range(kills):
            if number <= kills // 10:
                _kill_in_first_migration(monitor, random)
            else:
                random.choice(kinds)(monitor, receiver, random)
            assert monitor.stop(signal.SIGKILL) == -signal.SIGKILL, "the daemon ended by itself"
            damage += damage_to(monitor.database)
            for each in actors:
                each.daemon_was_killed()
            _accept_what_waits(monitor, actors)
            on_kill()
        _let_it_settle(monitor, receiver, actors)
        if tracebacks := monitor.log.count("Traceback"):
            damage.append(f"the log has {tracebacks} tracebacks")
        return Record(
            [spell for each in actors for spell in each.spells],
            monitor.json("incidents", "--all"),
            receiver.requests,
            damage + damage_to(monitor.database),
        )


def damage_to(database):
    """Judged on a copy, so that the next daemon finds the files just as the kill left them."""
    with tempfile.TemporaryDirectory() as folder:
        for file in _files_of(database):
            shutil.copy(file, folder)
        try:
            with closing(open_database(Path(folder, database.name))) as db:
                checks = ("PRAGMA integrity_check", "PRAGMA foreign_key_check")
                return [row for check in checks for row in db.execute(check) if row != ("ok",)]
        except StoreError as error:
            return [error]


def _files_of(database):
    return list(database.parent.glob(f"{database.name}*"))


def _launch(monitor):
    command = [XENIA_MONITOR, "--config", monitor.config]
    monitor.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=monitor.env)


def _spin_until(condition, seconds):
    """Looks often enough to catch a moment that lasts a millisecond."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.0002)


def _kill_in_first_migration(monitor, random):
    for file in _files_of(monitor.database):
        file.unlink()
    _launch(monitor)
    _spin_until(monitor.database.exists, 45)
    time.sleep(random.uniform(0, 0.15) ** 2)


def _kill_in_start_up(monitor, _, random):
    _launch(monitor)
    time.sleep(random.uniform(0, 1))


def _kill_at_work(monitor, receiver, random):
    monitor.start()
    for _ in range(2):
        _set_mood(receiver, random.choice(MOODS))
        time.sleep(random.uniform(0, 1))


def _kill_in_delivery(monitor, receiver, random):
    """The receiver has taken an event, and the daemon may not have noted that yet."""
    _kill_at_work(monitor, receiver, random)
    receiver.mend()
    count = len(receiver.requests)
    _spin_until(lambda: len(receiver.requests) > count, 2)


def _kill_late(monitor, receiver, random):
    """A check of a server that hangs takes longer than most lives."""
    _kill_at_work(monitor, receiver, random)
    time.sleep(random.uniform(3, 9))


_KILLS = (*(_kill_in_start_up, _kill_in_delivery) * 2, *[_kill_at_work] * 5)


def _set_mood(receiver, mood):
    if mood == 200:
        receiver.mend()
    receiver.status = mood


def _accept_what_waits(monitor, actors):
    for each in actors:
        if each.awaits_acceptance:
            monitor.json("accept", each.name)
            each.was_accepted()


_RARE_PARTS = (
    lambda spell: spell.accepted,
    lambda spell: spell.flaps,
    lambda spell: spell.must_be_told and spell.condition == STALE,
    lambda spell: spell.must_be_told and spell.is_unreviewed and spell.served == 1,
)


def _let_it_settle(monitor, receiver, actors):
    def pending():
        with closing(read_database(monitor.database)) as db:
            return outbox.pending_counts(db)

    def had_a_lasting_fault(actor):
        return any(spell.must_be_told for spell in actor.spells)

    def all_at_rest():
        _accept_what_waits(monitor, actors)
        return all(each.at_rest for each in actors)

    def has_played_every_part():
        _accept_what_waits(monitor, actors)
        spells = [spell for each in actors for spell in each.spells]
        rare = all(any(map(is_part, spells)) for is_part in _RARE_PARTS)
        hung = all(had_a_lasting_fault(each) for each in actors if each.script is HANGING)
        return rare and hung and sum(map(had_a_lasting_fault, actors)) >= len(actors) / 2

    receiver.mend()
    monitor.start()
    wait_until(has_played_every_part, "faults", 120)
    for each in actors:
        each.retiring = True
    wait_until(all_at_rest, "every site to be checked", 120)
    with suppress(AssertionError):  # The judge says which never came.
        wait_until(lambda: not pending())
    assert monitor.stop() == 0
