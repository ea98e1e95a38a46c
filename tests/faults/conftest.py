import pytest

from tests.support.sites import probe_routes, serve


@pytest.fixture
def shop():
    with serve(probe_routes()) as made:
        yield made
