import json
import os
import subprocess
from contextlib import ExitStack, closing

import pytest
import redis

from tests.support.daemon import Monitor, free_port, wait_until, webhook_table
from tests.support.programs import XENIA_MONITOR, need
from tests.support.sites import probe_routes, serve


class Server:
    """A real redis-server that keeps nothing, behind a password."""

    password = "hunter2-of-the-broker"

    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, protocol=2)
        self.start()

    def start(self):
        options = {"port": self.port, "bind": "127.0.0.1", "save": "", "requirepass": self.password}
        flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        self.process = subprocess.Popen(
            [need("redis-server"), *flags], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        wait_until(self._answers, "the broker")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.client.close()
        self.kill()

    def jobs(self, queue="default"):
        return [json.loads(item[b"data"]) for _, item in self.client.xrange(f"xenia:jobs:{queue}")]

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class Worker:
    def __init__(self, config, arguments, env, log):
        self._log = log
        with log.open("wb") as stderr:
            command = [XENIA_MONITOR, "worker", "--config", config, *arguments]
            self.process = subprocess.Popen(command, stderr=stderr, env={**os.environ, **env})

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.log, f"the worker to log {text!r}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        print(self.log)


@pytest.fixture
def broker(tmp_path):
    with closing(Server(tmp_path)) as server:
        yield server


@pytest.fixture
def site():
    with serve(probe_routes()) as site:
        yield site


@pytest.fixture
def monitor(tmp_path, broker):
    with Monitor(tmp_path) as monitor:
        yield monitor
    print(monitor.log)
    assert "Traceback" not in monitor.log
    assert broker.password not in monitor.log


@pytest.fixture
def configure(monitor, broker, receiver):
    def configure(*tables, **defaults):
        defaults = {"profiles": ["probe"], **defaults}
        monitor.configure(
            *tables, webhook_table(receiver.url), defaults=defaults, broker=broker.url
        )

    return configure


@pytest.fixture
def start_worker(tmp_path, monitor, broker):
    workers = []
    with ExitStack() as stack:

        def start(*arguments, config=monitor.config, env=None):
            worker = Worker(config, arguments, env or {}, tmp_path / f"worker{len(workers)}.log")
            workers.append(stack.enter_context(closing(worker)))
            worker.wait_for("connected to the broker")
            return worker

        yield start
    for worker in workers:
        assert "Traceback" not in worker.log
        assert broker.password not in worker.log
