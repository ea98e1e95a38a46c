import pytest

from tests.ax.sample.api import Api
from tests.ax.sample.web import serving
from tests.ax.sample.world import World


@pytest.fixture
def world(tmp_path):
    with serving(Api()) as server:
        yield World(tmp_path, server)
