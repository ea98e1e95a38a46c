"""The three sample targets together, with the files that describe them."""

import json
import sys
from pathlib import Path

from monitor import process
from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.ax.check import check
from monitor.profiles.ax.result import report
from monitor.profiles.ax.run import run_checks
from monitor.profiles.ax.target import AxTarget
from tests.ax.sample import api, notes

HERE = Path(__file__).parent
PYTHON = f'"{sys.executable}" -S -E'
NOTES = f'{PYTHON} "{HERE / "notes.py"}"'
NOW = 1_800_000_000.0


def components(broken):
    def unless(claim, good, bad):
        return bad if claim in broken else good

    entries = [
        {"id": "room", "kind": "read", "twin": "notes show <room>", "fields": ["title", "people"]},
        {
            "id": "captions",
            "kind": "read",
            "consent": "listening",
            "fields": ["speaker"],
            "twin": "transcript <room> all",
            "push": "stream <room>",
            "trigger": "--on mention",
        },
        {
            "id": unless("ui.reserved-person-only", "post", "shareScreen"),
            "kind": "action",
            "effect": unless("ui.twin-effect-matches", "others", "private"),
            "twin": unless("ui.twin-exists", "send <room> <text>", "shout <room>"),
        },
        {"id": "unmute", "kind": "action", "personOnly": "Theirs", "refuseAs": "notes unmute"},
        {
            "id": "leave",
            "kind": "action",
            "effect": "private",
            "scope": "self",
            "twin": "leave --agent <agent>",
        },
    ]
    return [{"component": "room", **entry} for entry in entries] + [{"kind": "decoration"}]


async def in_process(program, timeout):
    """Runs the sample CLI as a function, since a process for each call of each switch is dear."""
    code, out, err = notes.main(program.argv[4:], program.env)
    return process.ProcessResult.from_exit_code(code)._replace(
        stdout=out.encode(), stderr=err.encode()
    )


class World:
    def __init__(self, folder, server):
        self.folder, self.server, self.api = folder, server, server.answer
        self.home = folder / "home"

    def file(self, name, document):
        """Written whole, since a daemon may be reading."""
        (draft := self.folder / f"{name}.new").write_text(json.dumps(document))
        return str(draft.replace(self.folder / name))

    def cli(self, *broken, **env):
        env = {"BREAK": ",".join(broken), **env}
        return {
            "cli": NOTES,
            "name": "notes",
            "env": tuple(env.items()),
            "state": ("log --json",),
            "events": "log --json",
        }

    def http(self, *broken, **manifest):
        self.api.broken = set(broken)
        routes = self.file("routes.json", {**api.MANIFEST, **manifest})
        return {"http": f"{self.server.url}/", "routes": routes}

    def mcp(self, *broken, **settings):
        path = self.file("tools.json", {"broken": broken, **settings})
        return {"mcp": f'{PYTHON} "{HERE / "tools.py"}" "{path}"'}

    def proof(self):
        return {"home": str(self.home), "mock": f"{self.server.url}/mock app.mock=true"}

    def inventory(self, *broken):
        lists = {"cli": list(notes.USAGES), "http": api.ROUTES, "mcp": ["look", "send"]}
        lists = {key: names[f"{key}.inventory" in broken :] for key, names in lists.items()}
        return {"inventory": self.file("inventory.json", {**lists, "ui": components(broken)})}

    def everything(self, *broken):
        targets = self.cli(*broken) | self.http(*broken) | self.mcp(*broken)
        return targets | self.inventory(*broken) | self.proof() | {"call_tools": True}

    def cli_calls(self):
        return _json_lines(self.home / "calls.jsonl")

    def mcp_messages(self):
        return _json_lines(self.folder / "tools.heard")


def _json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


async def result_of(inputs, runner=in_process, **options):
    async with Network().trusted() as session:
        return await run_checks(AxTarget(**inputs), session, runner, **options)


async def report_of(inputs, runner=in_process):
    return report(await result_of(inputs, runner), NOW)


async def observation_of(inputs, now=NOW):
    site = Site("sample", profiles=("ax",), targets={"ax": AxTarget(**inputs)})
    async with Network().session(site) as session:
        return await check(site, session, now)


def claims_with(document, verdict):
    return {row["claim"] for row in document["results"] if row["verdict"] == verdict}
