import pytest

from tests.support.daemon import Monitor
from tests.support.receiver import Receiver
from tests.support.sites import probe_routes, serve


@pytest.fixture
def shop():
    with serve(probe_routes()) as made:
        yield made


@pytest.fixture
def receiver():
    with Receiver() as made:
        yield made


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path) as made:
        yield made
