import os

import pytest
from hypothesis import settings

from tests.support.daemon import Monitor
from tests.support.receiver import Receiver

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path) as made:
        yield made


@pytest.fixture
def receiver():
    with Receiver() as made:
        yield made


def pytest_sessionfinish(session):
    """In CI every program is installed, so a skipped test is a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
