"""The real `xenia-monitor` process, in a folder of its own.

with Monitor(tmp_path) as monitor:
    monitor.configure(site_table(site.origin), webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")
"""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import closing

import httpx

from monitor.render.documents import watch_json
from monitor.store import watches
from monitor.store.database import read_database
from tests.support.programs import XENIA_MONITOR

FAST = {"interval": 0.3, "retry": 0.1}
#: Most tests script only these, and `all` would slow them down.
PROFILES = ["surface", "probe"]


def wait_until(probe, what="the condition", timeout=120):
    """Poll until `probe` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def table(header, **keys):
    return "\n".join([header, *(f"{key} = {toml(value)}" for key, value in keys.items()), ""])


def site_table(url, name="shop", **keys):
    return table("[[site]]", url=url, name=name, **keys)


def webhook_table(url, name="ops", **keys):
    return table("[[webhook]]", name=name, url=url, **keys)


class Monitor:
    def __init__(self, folder, env=None, program=(XENIA_MONITOR,)):
        self._program = program
        self.folder = folder
        self.config = folder / "sites.toml"
        self.database = folder / "xenia-monitor.db"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {**os.environ, "STATE_DIRECTORY": str(folder), **(env or {})}
        self.process = None
        self._log = folder / "daemon.log"
        self._client = httpx.Client(base_url=self.url, trust_env=False, timeout=30, verify=False)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if self.process and self.process.poll() is None:
            self.stop()
        self._client.close()
        if kind:
            print(self.log)

    def configure(self, *tables, defaults=None, **settings):
        """Write the config. Keywords go in `[monitor]`, and `defaults` over the tests' own.

        `defaults={"profiles": None}` leaves the product's default.
        """
        keys = FAST | {"profiles": PROFILES} | (defaults or {})
        keys = {key: value for key, value in keys.items() if value is not None}
        head = table("[monitor]", **{"listen": f"127.0.0.1:{self.port}", **settings})
        body = [head, table("[defaults]", **keys), *tables]
        self.config.write_text("\n".join(body), encoding="utf-8")

    def start(self, **popen):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._program, "--config", self.config], stderr=log, env=self.env, **popen
            )
        wait_until(self._answers, "the daemon to answer")

    def stop(self, how=signal.SIGTERM):
        """Returns its exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def reload(self):
        """Returns once the daemon has taken or refused the config."""
        before = self.log.count(" reload")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log.count(" reload") > before, "the reload")

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8") if self._log.exists() else ""

    def run(self, *arguments):
        """Run a command against this config."""
        needs_none = arguments[:1] == ("check",) and not self.config.exists()
        option = () if needs_none else ("--config", self.config)
        command = [*self._program, *option, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=self.env, timeout=120)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def get(self, path, **options):
        return self._client.get(path, **options)

    def watches(self):
        """As `status --json`, without the cost of starting a process."""
        with closing(read_database(self.database)) as db:
            return [watch_json(watch, time.time()) for watch in watches.every(db)]

    def wait_for_state(self, *states):
        """Wait until the watches are in just these states."""
        wait_until(lambda: {row["state"] for row in self.watches()} == set(states), str(states))

    def wait_for_checks(self, count=3):
        """Wait until every watch has been checked so many more times."""
        for _ in range(count):
            seen = [row["observation"] for row in self.watches()]
            wait_until(
                lambda seen=seen: all(
                    row["observation"] != old for row, old in zip(self.watches(), seen, strict=True)
                ),
                "another check",
            )

    def _answers(self):
        assert self.process.poll() is None, f"the daemon exited: {self.log}"
        try:
            return self.get("/healthz")
        except httpx.TransportError:
            return None
