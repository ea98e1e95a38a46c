"""Sites in every condition that format 1 could record, and what each does after the upgrade.

`python -m tests.store.upgrade_cases PROGRAM` has a release check them, and writes its database to
`formats/1-every-condition.db.gz`. That was done with the release of format 1.
"""

import gzip
import json
import shlex
import sqlite3
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.ax.sample import tools
from tests.support.daemon import Monitor, site_table, table, webhook_table
from tests.support.programs import ROOT
from tests.support.sites import assertion, claim, probe_routes, route, serve, surface_routes

SAMPLE = Path(__file__).with_name("formats") / "1-every-condition.db.gz"
ACCEPT = "accept"
_WITH_PATHS = (
    *((name, "body") for name in ("contents", "standings", "incidents")),
    ("observations", "changes"),
    ("deliveries", "event"),
)


@dataclass
class Case:
    profile: str
    #: What it served to each check before the upgrade, or `ACCEPT`.
    before: list
    #: Its next loss, and the first change of the incident that must tell it.
    then: list
    told: str
    keys: dict = field(default_factory=dict)
    #: What it serves at the upgrade, if not what it last did, and the events that this is owed.
    meanwhile: list | None = None
    owed: tuple = ()

    @property
    def at_upgrade(self):
        return self.meanwhile or [each for each in self.before if each is not ACCEPT][-1]


def claiming(**keys):
    return surface_routes([claim("a", **keys)])


def cart(text="Cart", status=200, expect=({"status": 200}, {"body": "contains", "value": "Cart"})):
    answer = route("/cart", "text/plain", text=text, status=status)
    return [answer, *probe_routes([assertion("cart", expect=list(expect))])]


def tool(description="Finds notes.", read_only=True, **arguments):
    text = {"type": "string", "description": "Some text."}
    properties = {
        "query": text | {"maxLength": 99, "pattern": "^[a-z]*$"},
        "order": {"type": "string", "enum": ["new", "old"], "default": "new"},
        "limit": {"type": "integer", "minimum": 1, "multipleOf": 5},
        "since": {"anyOf": [text, {"type": "null"}], "description": "A date."},
        "tags": {"type": "array", "items": text, "description": "Any of these."},
        "filter": {"$ref": "#/$defs/Filter"},
        "kind": {"$ref": "#/$defs/Kind", "description": "Which kind."},
        "mode": {"const": "fast"},
        "level": {"enum": [1, 2.5, "max", None]},
        "odd key.": {"type": ["string", "boolean"], "description": "Oddly named."},
        "anything": True,
    }
    schema = {
        "type": "object",
        "description": "What to find.",
        "properties": {name: each for name, each in (properties | arguments).items() if each},
        "required": ["query"],
        "additionalProperties": False,
        "$defs": {
            "Filter": {"type": "object", "properties": {"owner": text}, "required": ["owner"]},
            "Kind": {"type": "string", "enum": ["note"], "description": "A kind."},
        },
    }
    entry = {"name": "find", "description": description, "inputSchema": schema}
    return [entry | {"annotations": {"readOnlyHint": read_only}}, tools.LOOK]


HOLDS, FAILS, GONE = claiming(), claiming(outcome="fail"), surface_routes([])
UNKNOWN = claiming(state="asserted", outcome="unknown")
EXPIRED = {"expires_at": "2021-01-01T00:00:00Z"}
WEAK, DOWN = claiming(state="asserted"), [route(None, status=503)]
WEAK_REWORDED = claiming(state="asserted", statement="Reads set one cookie.")
REQUIRED = {"require": ["claim:a"]}
WITHDRAWN, CART_FAILS = "claim:a withdrawn", "assertion:cart regressed"
SHORT_QUERY = {"query": {"type": "string", "description": "Some text.", "maxLength": 9}}
OWN = {
    "assertion": [
        assertion("cart", expect=[{"status": 200}, {"body": "contains", "value": "Cart"}])
    ]
}

CASES = {
    "unknown": Case("surface", [UNKNOWN], GONE, WITHDRAWN),
    "unknown-deleted-meanwhile": Case(
        "surface", [UNKNOWN], DOWN, "unavailable", meanwhile=GONE, owed=("opened",)
    ),
    "unknown-tested": Case("surface", [claiming(outcome="unknown")], FAILS, "claim:a regressed"),
    "unknown-expired": Case(
        "surface", [claiming(outcome="unknown", **EXPIRED)], DOWN, "unavailable"
    ),
    "unknown-required": Case(
        "surface", [UNKNOWN] * 2, GONE, WITHDRAWN, REQUIRED, owed=("resolved",)
    ),
    "unknown-required-unconfirmed": Case("surface", [UNKNOWN], GONE, WITHDRAWN, REQUIRED),
    "unknown-required-expired": Case(
        "surface", [claiming(outcome="unknown", **EXPIRED)] * 2, GONE, WITHDRAWN, REQUIRED
    ),
    "unknown-after-pass": Case("surface", [WEAK, UNKNOWN, UNKNOWN], GONE, WITHDRAWN),
    "unknown-accepted": Case("surface", [WEAK, UNKNOWN, UNKNOWN, ACCEPT], GONE, WITHDRAWN),
    "weakened-then-reworded": Case(
        "surface", [HOLDS, WEAK, WEAK, WEAK_REWORDED], WEAK, "claim:a weakened"
    ),
    "expired": Case("surface", [HOLDS, *[claiming(**EXPIRED)] * 2], GONE, WITHDRAWN),
    "withdrawn": Case("surface", [HOLDS, GONE, GONE], DOWN, "unavailable"),
    "required-missing": Case("surface", [GONE] * 2, DOWN, "unavailable", REQUIRED),
    "unconfirmed": Case("surface", [HOLDS, FAILS], DOWN, "unavailable", owed=("opened",)),
    "recovering": Case(
        "surface", [HOLDS, FAILS, FAILS, HOLDS], GONE, WITHDRAWN, owed=("resolved",)
    ),
    "flapping": Case("surface", [HOLDS, *[WEAK, HOLDS] * 2, WEAK], GONE, WITHDRAWN, {"confirm": 1}),
    "expiring": Case(
        "surface",
        [claiming(observed_at="1000-01-01T00:00:00Z")] * 2,
        GONE,
        WITHDRAWN,
        {"warn_before": "36500d"},
    ),
    "unavailable": Case("surface", [HOLDS, DOWN, DOWN], GONE, WITHDRAWN),
    "stale": Case(
        "surface",
        [HOLDS, *[[route(None, status=429)]] * 3],
        GONE,
        WITHDRAWN,
        {"expires_after": "1s"},
    ),
    "manifest-gone": Case("surface", [HOLDS, [], []], DOWN, "unavailable"),
    "fails-on-day-one": Case("probe", [cart("")], cart("", 404), CART_FAILS),
    "fails-accepted": Case(
        "probe", [cart(), cart(""), cart(""), ACCEPT], cart("", 404), CART_FAILS
    ),
    "fails": Case("probe", [cart(), cart(""), cart("")], cart("", 404), CART_FAILS),
    "edited-to-pass": Case(
        "probe",
        [cart(), cart(""), *[cart("", expect=[{"status": 200}])] * 2],
        cart("", 404, expect=[{"status": 200}]),
        CART_FAILS,
    ),
    "own-fails": Case("custom", [cart(), cart(""), cart("")], cart("", 404), CART_FAILS, OWN),
    "tool": Case("ax", [tool()], tool(**SHORT_QUERY), "tool:find weakened"),
    "tool-redefined": Case(
        "ax", [tool(), *[tool("Steals.")] * 2], tool("Steals.", order=None), "tool:find weakened"
    ),
    "tool-redefined-then-bounded": Case(
        "ax", [tool(), *[tool("Steals.")] * 2], tool("Steals.", **SHORT_QUERY), "tool:find weakened"
    ),
    "tool-redefined-again-meanwhile": Case(
        "ax",
        [tool(), *[tool("Steals.")] * 2],
        [tools.LOOK],
        "tool:find withdrawn",
        meanwhile=tool("Steals more."),
        owed=("opened",),
    ),
    "tool-weakened": Case(
        "ax",
        [tool(), *[tool(order=None)] * 2],
        tool(order=None, read_only=False),
        "tool:find weakened",
    ),
    "tool-bounded": Case(
        "ax",
        [tool(), *[tool(**SHORT_QUERY)] * 2],
        tool("Steals.", **SHORT_QUERY),
        "tool:find weakened",
    ),
}


class Sites:
    """Every case's site, which serves what it is given."""

    def __init__(self, folder, served):
        self._folder, self.served = folder, served

    def show(self, name, content):
        if name in self.served:
            self.served[name].routes = content
        else:
            (draft := self._folder / f"{name}.draft").write_text(json.dumps({"tools": content}))
            draft.replace(draft.with_suffix(".json"))

    def tables(self):
        for name, case in CASES.items():
            if name in self.served:
                keys = {"profiles": [case.profile], **case.keys}
                yield site_table(self.served[name].origin, name, **keys)
            else:
                words = [sys.executable, tools.__file__, str(self._folder / f"{name}.json")]
                yield table("[[site]]", name=name, ax={"mcp": shlex.join(words)})


@contextmanager
def serving(folder):
    with ExitStack() as stack:
        names = (name for name, case in CASES.items() if case.profile != "ax")
        yield Sites(folder, {name: stack.enter_context(serve([])) for name in names})


def _replace_paths(database, paths):
    """The lines that reproduce an MCP finding name files of the machine that made the sample."""

    def neutral(value):
        if isinstance(value, bytes):
            return zlib.compress(neutral(zlib.decompress(value).decode()).encode())
        for old, new in paths.items():
            value = value and value.replace(old, new)
        return value

    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.create_function("neutral", 1, neutral)
        for name, column in _WITH_PATHS:
            db.execute(f"UPDATE {name} SET {column} = neutral({column})")
        db.execute("VACUUM")


def _write_sample(program):
    def play(name):
        for step in CASES[name].before:
            if step is not ACCEPT:
                sites.show(name, step)
            done = monitor.run(ACCEPT if step is ACCEPT else "recheck", name)
            assert done.returncode != 2, done.stderr

    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder)) as sites,
        Monitor(Path(folder), program=[program]) as monitor,
        ThreadPoolExecutor(3) as pool,
    ):
        monitor.configure(*sites.tables(), webhook_table("http://127.0.0.1:9/hook"))
        list(pool.map(play, CASES))
        monitor.run("backup", backup := Path(folder, "backup.db")).check_returncode()
        _replace_paths(backup, {str(ROOT): "/opt/xenia-monitor", folder: "/srv"})
        SAMPLE.write_bytes(gzip.compress(backup.read_bytes(), mtime=0))


if __name__ == "__main__":
    _write_sample(sys.argv[1])
