import pytest

from tests.support.sites import probe_routes, serve, surface_routes


@pytest.fixture
def shop():
    """A site that holds under both default profiles."""
    with serve(surface_routes() + probe_routes()) as site:
        yield site
