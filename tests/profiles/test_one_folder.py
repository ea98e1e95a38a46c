"""A profile is one folder: a new one works everywhere, and nothing outside names the old ones."""

import ast
import json
import re
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from monitor.profiles import PROFILES
from tests.support.daemon import Monitor, site_table, wait_until, webhook_table
from tests.support.programs import ROOT
from tests.support.sites import route, serve
from tests.support.toy.check import ENDLESS
from tests.worker.conftest import Server

PROGRAM = (sys.executable, "-m", "tests.support.toy")
KEY = "open-sesame-0123456789"
TABLE = {"path": "/box.json", "key": {"env": "TOY_KEY"}}
HTML = {"Accept": "text/html"}


def box(**gadgets):
    return [route("/box.json", json=gadgets, when={"x-key": KEY}), route(None, status=401)]


def taking(length):
    size = {"type": "string", "maxLength": length}
    return {"text": "Lights.", "input": {"type": "object", "properties": {"size": size}}}


@pytest.fixture
def monitor(tmp_path):
    with Monitor(tmp_path, {"TOY_KEY": KEY, "PYTHONPATH": str(ROOT)}, PROGRAM) as made:
        yield made
    assert "Traceback" not in made.log


@pytest.fixture
def shop():
    with serve(box(lamp=taking(9), horn={})) as site:
        yield site


def toy_site(shop, **keys):
    return site_table(shop.origin, profiles=["toy"], toy=TABLE, **keys)


@pytest.mark.parametrize("on_a_worker", [False, True])
def test_a_new_profile_is_checked_told_and_shown(monitor, shop, receiver, on_a_worker):
    with ExitStack() as stack:
        settings = {}
        if on_a_worker:
            settings["broker"] = stack.enter_context(closing(Server(monitor.folder))).url
        site = toy_site(shop, require=["gadget:lamp"])
        monitor.configure(site, webhook_table(receiver.url), **settings)
        if on_a_worker:
            command = [*PROGRAM, "worker", "--config", monitor.config]
            stack.callback(stack.enter_context(subprocess.Popen(command, env=monitor.env)).kill)
            del monitor.env["TOY_KEY"]
        monitor.start()
        monitor.wait_for_state("passing")
        shop.routes = box(lamp=taking(3), horn={})

        def told():
            return [each["data"] for each in receiver.events() if each["data"]["kind"] == "drift"]

        [incident] = wait_until(told)
        assert (incident["profile"], incident["severity"]) == ("toy", "critical")
        assert incident["summary"].startswith("shop: gadget lamp weakened")
        assert len(incident["changes"][0]["examples"][0]["value"]["size"]) > 3

        metrics = monitor.get("/metrics").text
        assert re.search(r'profile="toy".*kind="gadget".*\} 1', metrics)
        [watch] = monitor.get("/api/sites/shop").json()["watches"]
        assert (watch["profile"], watch["state"]) == ("toy", "drifted")
        paths = (
            "/sites/shop",
            f"/incidents/{incident['id']}",
            f"/observations/{watch['observation']}",
        )
        pages = [monitor.get(path, headers=HTML).text for path in paths]
        assert all("lamp" in page for page in pages)
        assert "Toy Box" in pages[0]
        assert monitor.stop() == 0

    stored = b"".join(file.read_bytes() for file in monitor.folder.glob("xenia-monitor.db*"))
    assert KEY not in "".join([metrics, *pages, monitor.log, stored.decode("latin-1")])


def test_its_table_and_its_secret_are_checked_at_start(monitor, shop):
    monitor.configure(site_table(shop.origin, toy={"pth": "/"}))
    assert 'did you mean "path"' in monitor.run("--once").stderr
    monitor.configure(toy_site(shop))
    del monitor.env["TOY_KEY"]
    assert re.search("toy: key.*TOY_KEY", monitor.run("--once").stderr)


def test_check_runs_it_with_the_table_of_a_named_config(monitor, shop):
    monitor.configure(toy_site(shop))
    done = monitor.run("check", shop.origin, "--profile", "toy", "--json")
    assert done.returncode == 0, done.stderr
    assert [each["id"] for each in json.loads(done.stdout)["findings"]] == ["lamp", "horn"]
    assert "lamp" in monitor.run("check", shop.origin, "--profile", "toy").stdout

    command = [*PROGRAM, "check", shop.origin, "--profile", "toy"]
    done = subprocess.run(command, capture_output=True, text=True, env=monitor.env)
    assert done.returncode == 2
    assert "[site.toy]" in done.stderr


def test_a_comparison_that_runs_out_of_time_hides_nothing(monitor, shop, receiver):
    monitor.configure(toy_site(shop, expires_after="3s"), webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")
    shop.routes = box(lamp={"text": "Lights.", "input": ENDLESS})
    told = {each["data"]["kind"]: each["data"] for each in receiver.wait_for(2, timeout=90)}
    assert "gadget horn withdrawn" in told["drift"]["summary"]
    assert re.search("gadget:lamp.*CPU time", told["stale"]["detail"])

    shop.routes = box(lamp=taking(3))
    *_, last = receiver.wait_for(3, "incident.opened")
    assert "gadget lamp weakened" in last["data"]["summary"]


#: Migrations, the default profiles, our own surface, the demo, and one profile's command or option.
EXCEPTIONS = (
    "profiles/",
    "store/migrations/",
    "model/site.py",
    "web/surface.py",
    "web/openapi.py",
    "demo/",
    "cli/demo.py",
    "cli/xray.py",
    "cli/compare.py",
)
#: These kinds are also everyday words, which count only in a comparison or as `kind:id`.
EVERYDAY = {
    "check",
    "command",
    "server",
    "document",
    "link",
    "agent",
    "access",
    "content",
    "resource",
    "webhook",
    "client",
    "unread",
}


def names():
    return {*PROFILES, *(kind.name for each in PROFILES.values() for kind in each.kinds)}


def strings_in(tree):
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {node.value for node in nodes if isinstance(node.value, str)}


def names_in(source):
    """The profiles and kinds that code spells out as a string, alone or as `kind:id`."""
    tree = ast.parse(source)
    strings = strings_in(tree)
    compared = (strings_in(node) for node in ast.walk(tree) if isinstance(node, ast.Compare))
    prefixes = {found[1] for each in strings if (found := re.fullmatch(r"(\w+):\S*", each))}
    return names() & (strings - EVERYDAY).union(prefixes, *compared)


def test_nothing_outside_names_a_profile_or_a_kind():
    guilty = 'f("ax", "command"); k == "check" or k.startswith("tool:")'
    assert names_in(guilty) == {"ax", "check", "tool"}
    package = ROOT / "monitor"
    files = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
    outside = (name for name in files if not name.startswith(EXCEPTIONS))
    found = {name: names_in(files[name].read_text("utf-8")) for name in outside}
    assert {name: words for name, words in found.items() if words} == {}


def test_no_page_chooses_by_a_profile_or_a_kind():
    choice = re.compile(rf"""(?:[=!]=|\bin)\s*[(\[]?["'](?:{"|".join(names())})["':]""")
    pages = list((ROOT / "monitor/web/templates").glob("*.html"))
    assert pages
    assert [page.name for page in pages if choice.search(page.read_text("utf-8"))] == []
