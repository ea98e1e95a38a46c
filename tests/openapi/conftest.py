import pytest

from monitor.process import offload
from monitor.profiles.openapi import loading
from monitor.profiles.shared.cache import Cache
from tests.openapi.kit import Watched
from tests.support.sites import serve


@pytest.fixture
def api(monkeypatch):
    # A later test's site may get the same port.
    monkeypatch.setattr(loading, "_cache", Cache(megabytes=64))
    with serve([]) as server:
        yield Watched(server)


@pytest.fixture
def children(monkeypatch):
    """The function of each call that is made in a child process."""
    started, real = [], offload.call

    async def call(function, *arguments, **options):
        started.append(function.rpartition(":")[2])
        return await real(function, *arguments, **options)

    monkeypatch.setattr(offload, "call", call)
    return started
