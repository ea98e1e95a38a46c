from contextlib import closing

import pytest

from tests.alerts.kit import Desk


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path / "xenia-monitor.db")) as made:
        yield made
