import pytest

from tests.support.daemon import Monitor
from tests.support.receiver import Receiver
from tests.support.sites import probe_routes, serve, surface_routes


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path) as running:
        yield running


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def shop():
    """A site that holds under both default profiles."""
    with serve(surface_routes() + probe_routes()) as site:
        yield site
