"""A database of every format opens whole.

`formats/N.db.gz` is a backup made by the release that introduced format N. `N.json.gz` is what
that release printed for it with `incidents --all --json` and `export --reports`. Never edit either.
"""

import gzip
import json
from pathlib import Path

import pytest

from monitor.store.migrations import KNOWN
from tests.support.daemon import site_table, webhook_table

FORMATS = Path(__file__).with_name("formats")


def holds(new, old):
    """Whether `new` has all that `old` had. Later releases may add keys."""
    if isinstance(old, dict):
        # A fix is worded when it is shown, and `details` now has the finding as a whole too.
        same = (key for key in old if key not in ("fix", "details"))
        is_kept = all(any(holds(n, o) for n in new["details"]) for o in old.get("details", ()))
        return old.keys() <= new.keys() and is_kept and all(holds(new[k], old[k]) for k in same)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("version", range(1, len(KNOWN) + 1))
def test_history_incidents_baselines_and_deliveries_all_carry_over(monitor, receiver, version):
    monitor.database.write_bytes(gzip.decompress((FORMATS / f"{version}.db.gz").read_bytes()))
    before = json.loads(gzip.decompress((FORMATS / f"{version}.json.gz").read_bytes()))
    monitor.configure(
        site_table(before["url"], labels={"team": "payments"}), webhook_table(receiver.url)
    )

    exported = list(map(json.loads, monitor.run("export", "--reports").stdout.splitlines()))
    assert holds(exported, before["observations"])
    assert holds(monitor.json("incidents", "--all"), before["incidents"])
    assert len(monitor.json("deliveries", "--state", "pending")) == 3

    accepted = monitor.json("accept", "shop")["accepted"]
    assert [change["id"] for change in accepted] == ["checkout", "cart"]
