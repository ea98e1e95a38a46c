from contextlib import closing

import pytest

from tests.alerts.kit import Desk
from tests.support.receiver import Receiver


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path / "xenia-monitor.db")) as made:
        yield made


@pytest.fixture
def receiver():
    with Receiver() as made:
        yield made
