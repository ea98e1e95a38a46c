"""The daemon, `--once`, `verify` and `compare` give the same changes for the same story."""

import json
import sys
from contextlib import ExitStack

from click.testing import CliRunner

from monitor.cli.accept import accept
from monitor.cli.compare import compare
from tests.ax.sample.tools import Tools
from tests.stories import failing_comparison
from tests.stories.documents import PROFILES, story, tool
from tests.support.daemon import Monitor, site_table, table
from tests.support.sites import route, serve

SEEDS, LENGTH = range(6), 2
PATHS = {"openapi": "/openapi.json", "a2a": "/.well-known/agent-card.json"}


def routes(profile, document):
    def respond(request):
        server = Tools(document["tools"])
        server.ready = True
        reply = server.reply(json.loads(request.body))
        if reply and "result" in reply:
            reply["result"].pop("nextCursor", None)  # Official clients refuse a null.
        return route(None, json=reply) if reply else {"status": 202}

    if profile == "mcp":
        return [{"method": "POST", "respond": respond}, {"status": 405}]
    return [route(PATHS[profile], json=document)]


def table_of(name, profile, origin):
    if profile == "mcp":
        return table("[[site]]", name=name, profiles=["mcp"], mcp={"url": f"{origin}/mcp"})
    return site_table(origin, name, profiles=[profile])


def cause_ids(changes):
    return {detail["id"] for change in changes for detail in change.get("details", ())}


def edit_ids(changes):
    return {
        d["id"] for change in changes for d in change.get("details", ()) if d["change"] == "edited"
    }


def facts(changes):
    return sorted(
        (c["kind"], c["id"], c["change"], c["severity"], sorted(cause_ids([c]) - edit_ids([c])))
        for c in changes
        if c["severity"] != "info"
    )


def harmless(changes):
    return sorted((c["kind"], c["id"], c["change"]) for c in changes if c["severity"] == "info")


class Stage:
    """The sites of some stories, watched by a daemon, by `--once` and with a lock file."""

    def __init__(self, stack, folder, stories, **options):
        """`stories` has the profile and the versions of each site, by its name."""
        self._folder, self._stories = folder, stories
        self._served = {name: stack.enter_context(serve([])) for name in stories}
        tables = [table_of(n, stories[n][0], site.origin) for n, site in self._served.items()]
        for name in ("daemon", "once"):
            (folder / name).mkdir()
        self.daemon = stack.enter_context(Monitor(folder / "daemon", **options))
        self.once = Monitor(folder / "once", **options)
        stack.enter_context(self.once)
        for monitor in (self.daemon, self.once):
            monitor.configure(*tables, defaults={"interval": 0.5, "retry": 0.05})
        self.show(0)
        assert self.once.run("--once").returncode == 0
        self.once.run("lock").check_returncode()
        self._run_daemon(1)

    def show(self, step):
        for name, (profile, versions) in self._stories.items():
            self._served[name].routes = routes(profile, versions[step])
            (self._folder / f"{name}.{step}.json").write_text(json.dumps(versions[step]))

    def files(self, name, step):
        return [str(self._folder / f"{name}.{each}.json") for each in (step - 1, step)]

    def changes(self):
        """By way of checking, and then by site."""
        self._run_daemon(3)
        self.once.run("--once")
        verified = json.loads(self.once.run("verify", "--json").stdout)["changes"]
        found = {"verify": {n: [c for c in verified if c["site"] == n] for n in self._stories}}
        for way, monitor in (("daemon", self.daemon), ("--once", self.once)):
            found[way] = {name: [] for name in self._stories}
            for incident in monitor.json("incidents"):
                found[way][incident["site"]["name"]] += incident["changes"]
        return found

    def accept(self, names):
        for monitor in (self.daemon, self.once):
            for name in names:
                words = [name, "--config", str(monitor.config)]
                done = CliRunner().invoke(accept, words, env=monitor.env)
                assert done.exit_code == 0, done.output
        self.once.run("lock").check_returncode()

    def _run_daemon(self, checks):
        """Only for so long, so that it takes no CPU from the others."""
        self.daemon.start()
        self.daemon.wait_for_checks(checks)
        assert self.daemon.stop() == 0


def test_every_way_of_checking_gives_the_same_changes(tmp_path):
    stories = {f"{p}-{seed}": (p, story(p, seed, LENGTH)) for p in PROFILES for seed in SEEDS}
    seen = set()
    with ExitStack() as stack:
        stage = Stage(stack, tmp_path, stories)
        for step in range(1, LENGTH + 1):
            stage.show(step)
            found = stage.changes()
            for name, (profile, _) in stories.items():
                done = CliRunner().invoke(compare, [*stage.files(name, step), "--json"])
                compared = json.loads(done.stdout)["changes"]
                for way, changes in found.items():
                    assert facts(changes[name]) == facts(compared), (way, name, step)
                    # An edit leaves an open incident once the baseline has taken it.
                    assert edit_ids(changes[name]) <= edit_ids(compared), (way, name, step)
                assert harmless(found["verify"][name]) == harmless(compared), (name, step)
                seen |= {(profile, each["change"]) for each in compared}
            if step < LENGTH:
                stage.accept([name for name in stories if found["daemon"][name]])
    assert seen >= {(p, each) for p in PROFILES for each in ("withdrawn", "weakened")}
    assert seen >= {("mcp", "redefined"), ("mcp", "expanded"), ("openapi", "deprecated")}


def test_a_comparison_that_fails_hides_no_withdrawal(tmp_path):
    narrowed = tool("kept")
    narrowed["inputSchema"]["required"].append("size")
    versions = [{"tools": [tool("kept"), tool("gone")]}, {"tools": [narrowed]}]
    program = (sys.executable, "-P", failing_comparison.__file__)
    with ExitStack() as stack:
        stage = Stage(stack, tmp_path, {"notes": ("mcp", versions)}, program=program)
        stage.show(1)
        found = [changes["notes"] for changes in stage.changes().values()]
        compared = stage.once.run("compare", *stage.files("notes", 1), "--json")
    assert compared.returncode == 1
    [told] = facts(json.loads(compared.stdout)["changes"])
    assert told[:4] == ("tool", "gone", "withdrawn", "critical")
    assert list(map(facts, found)) == [[told]] * 3
