import pytest

from monitor.profiles import PROFILES
from tests.support import toy


@pytest.fixture(autouse=True, scope="module")
def toy_profile():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PROFILES, "toy", toy.PROFILE)
        yield
