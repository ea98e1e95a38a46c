"""Parts that cannot be read, in a lock file and in an MCP listing."""

import json

from tests.gate.test_compare import api, compare, tool  # noqa: F401
from tests.support.daemon import site_table
from tests.support.sites import route, serve


def served(name):
    return [route("/openapi.json", json=api(name))]


def test_verify_fails_only_for_a_part_that_the_lock_does_not_record(monitor):
    path = monitor.folder / "xenia-monitor.lock"
    with serve(served({"type": "string"})) as site:
        monitor.configure(site_table(site.origin, profiles=["openapi"]))
        monitor.run("lock")
        readable = path.read_text()
        site.routes = served({"$ref": "#/components/schemas/Gone"})
        done = monitor.run("verify")
        assert (done.returncode, "Not read: $ref #/components/schemas/Gone" in done.stdout) == (
            3,
            True,
        )
        path.unlink()
        assert "Gone" in monitor.run("lock").stdout
        assert monitor.run("verify").returncode == 0

        def as_released(text):
            lock = json.loads(text)
            for each in lock["sites"].values():
                each["profiles"]["openapi"].pop("unread", None)
                del each["profiles"]["openapi"]["revision"]
            path.write_text(json.dumps(lock | {"format": 1}))
            return monitor.run("verify").returncode

        assert (as_released(path.read_text()), as_released(readable)) == (0, 3)


def test_a_reference_out_of_a_tools_schema_is_named(compare):  # noqa: F811
    done = compare([tool()], [tool(text={"$ref": "old"})], "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["changes"]) == (3, [])
    assert [each["what"] for each in report["unread"]] == ["tool add $ref old"]


def test_locking_again_keeps_what_was_last_read_of_an_unread_part(monitor):
    path = monitor.folder / "xenia-monitor.lock"
    with serve(served({"type": "string"})) as site:
        monitor.configure(site_table(site.origin, profiles=["openapi"]))
        monitor.run("lock")
        unread = api({"$ref": "#/components/schemas/Gone"})
        unread["paths"]["/a"] = {"$ref": "#/components/pathItems/Gone"}
        site.routes = [route("/openapi.json", json=unread)]
        monitor.run("lock")
        first = path.read_text()
        monitor.run("lock")
        assert (path.read_text(), monitor.run("verify").returncode) == (first, 0)
        site.routes = served({"type": "integer"})
        assert "3 operations weakened" in monitor.run("verify").stdout
