"""With `keep`, a large document that is edited often does not fill the disk."""

import time
from contextlib import closing

from monitor.store.database import open_database
from monitor.store.pruning import prune
from tests.support.daemon import site_table
from tests.support.sites import route, serve


def edition(*fields):
    properties = {name: {"type": "string"} for name in fields}
    schema = {"type": "object", "properties": properties, "required": fields}
    answer = {"description": "An order", "content": {"application/json": {"schema": schema}}}
    document = {
        "openapi": "3.0.3",
        "info": {"title": "Shop", "version": "1"},
        "paths": {"/order": {"get": {"responses": {"200": answer}}}},
    }
    return [route("/openapi.json", json=document)]


def test_only_recent_checks_and_those_of_incidents_keep_their_documents(monitor):
    def documents_after_pruning(before):
        with closing(open_database(monitor.database)) as db:
            assert prune(db, before, 0, 100) is None
            return db["documents"].count

    with serve([]) as shop:
        monitor.configure(site_table(shop.origin, profiles=["openapi"], confirm=1))
        times = []
        # The fourth breaks the third, and the fifth mends that.
        for fields in ("a", "ab", "abc", "bc", "abcd", "abcde", "abcdef"):
            times.append(time.time())
            shop.routes = edition(*fields)
            monitor.run("recheck", "shop")
    broken = monitor.run("diff", 3, 4).stdout
    assert "response 200 a: removed" in broken

    assert documents_after_pruning(times[1]) == 6
    assert documents_after_pruning(time.time()) == 4

    assert monitor.run("diff", 3, 4).stdout == broken
    harmless = monitor.run("diff", 1, 2)
    assert "changed" not in harmless.stdout
    assert "has been pruned" in harmless.stderr
