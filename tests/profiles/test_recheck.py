import errno

import pytest

from monitor.checking.recheck import recheck
from monitor.model.observation import ManifestStatus, Verdict
from monitor.model.site import Site
from monitor.net import Network
from tests.support import sites


async def test_an_observation_has_the_clocks_time_and_the_address_that_answered():
    async with sites.Site(sites.surface_routes()) as served:
        seen = await recheck(Network(), Site("shop", served.origin), "surface", lambda: 1e9)
    assert (seen.verdict, seen.observed_at, seen.address) == (Verdict.PASS, 1e9, "127.0.0.1")


@pytest.mark.parametrize(
    ("error", "words", "traceback"),
    [
        (ZeroDivisionError("hunter2"), "ZeroDivisionError", True),
        (OSError(errno.EMFILE, "hunter2"), "file descriptors", False),
    ],
)
async def test_our_own_fault_is_an_unseen_observation_and_a_log_line(
    caplog, error, words, traceback
):
    async def dialer(*_, **__):
        raise error

    seen = await recheck(Network(dialer=dialer), Site("shop", "http://127.0.0.1:9"), "surface")
    assert (seen.verdict, seen.reading, seen.findings) == (
        Verdict.UNKNOWN,
        ManifestStatus.UNSEEN,
        (),
    )
    assert words in seen.note
    assert "hunter2" not in seen.note
    (record,) = caplog.records
    assert ("Traceback" in record.message) == traceback
