import pytest

from tests.content.kit import asking
from tests.support.sites import serve
from tests.support.watching import Watching


@pytest.fixture
def site():
    with serve([]) as served:
        yield Watching(served, "content", **asking())
