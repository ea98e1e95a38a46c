from contextlib import closing

import pytest

from tests.alerts.kit import Harness


@pytest.fixture
def harness(tmp_path):
    with closing(Harness(tmp_path / "xenia-monitor.db")) as made:
        yield made
