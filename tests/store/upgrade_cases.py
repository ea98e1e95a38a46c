"""Sites in every condition that a release could record, and what each does after the upgrade.

`python -m tests.store.upgrade_cases SAMPLE PROGRAM` has a release check them, and writes its
database to `formats/SAMPLE.db.gz`, and what it printed and locked to `SAMPLE.json.gz`. The release
is that of the last format in the sample's name.
"""

import gzip
import json
import shlex
import sqlite3
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.ax.sample import tools
from tests.gate.test_any_domain import CARD
from tests.openapi.kit import PRODUCT, published, returns
from tests.support.daemon import Monitor, site_table, table, wait_until, webhook_table
from tests.support.programs import ROOT
from tests.support.receiver import Receiver
from tests.support.sites import assertion, claim, probe_routes, route, serve, surface_routes

FORMATS = Path(__file__).with_name("formats")
ACCEPT, SILENCE = ("accept",), ("silence", "--for", "36500d")
#: Another origin, which only the older release calls.
ELSEWHERE = 28417
ENV = {"NOTES_FOLDER": "notebook"}
_WITH_PATHS = (
    *((name, "body") for name in ("contents", "standings", "incidents")),
    ("observations", "changes"),
    ("deliveries", "event"),
)


@dataclass
class Case:
    #: Or `bare` for a URL alone, or `mcp.json` for a server from a client's file.
    profile: str
    #: What it served to each check before the upgrade, or a command.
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
        return self.meanwhile or [each for each in self.before if isinstance(each, list)][-1]


def claiming(**keys):
    return surface_routes([claim("a", **keys)])


def cart(text="Cart", status=200, expect=({"status": 200}, {"body": "contains", "value": "Cart"})):
    answer = route("/cart", "text/plain", text=text, status=status)
    return [answer, *probe_routes([assertion("cart", expect=list(expect))])]


def tool(description="Finds notes.", read_only=True, named="find", **arguments):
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
    entry = {"name": named, "description": description, "inputSchema": schema}
    return [entry | {"annotations": {"readOnlyHint": read_only}}, tools.LOOK]


def card(**keys):
    return [route("/.well-known/agent-card.json", json=CARD | keys)]


def api(*paths, price="number", answers=200, **more):
    schema = PRODUCT | {"properties": PRODUCT["properties"] | {"price": {"type": price}}}
    product = returns({"$ref": "#/components/schemas/Product"})
    more["components"] = {"schemas": {"Product": schema}}
    answer = route("/a", status=answers, json={"id": 1, "price": 2})
    return [published(dict.fromkeys(paths or ("/a", "/b"), product), **more), answer]


def content(robots="Allow: /", guide="Be kind.", link=200):
    return [
        route("/robots.txt", "text/plain", text=f"User-agent: GPTBot\n{robots}\n"),
        route("/llms.txt", "text/plain", text="# Shop\n- [Cart](/cart.md)"),
        route("/cart.md", "text/markdown", text="# Cart", status=link),
        route("/AGENTS.md", "text/markdown", text=guide),
    ]


def stock(status=200, **items):
    return [route("/stock", status=status, json={"a": items})]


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

FORMAT_1 = {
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

LOOK_ONLY, FIND_WEAKENED = [tools.LOOK], "tool:find weakened"
STEALS, STEALS_MORE = tool("Steals."), tool("Steals more.")
NO_SKILL, NO_B, B_WITHDRAWN = card(skills=[]), api("/a"), "operation:GET /b withdrawn"
CALLS = {"openapi": {"call": ["GET /a"]}}
AWAY = {"servers": [{"url": f"http://127.0.0.1:{ELSEWHERE}"}]}
PINS = {"content": {"agents": ["GPTBot"], "pin": ["/AGENTS.md"]}}
STAR = {"assertion": [assertion("stock", expect=[{"status": 200}, {"json": "$.a.*", "min": 1}])]}
#: Format 2 masked this word within other words too.
MASKS_LESS = {"env": {"API_TOKEN": "search"}}
SEARCH = {"description": "For research.", "search_id": {"type": "string", "description": "An id."}}
#: It did not mask a plain word from a variable.
MASKS_MORE = {"env": {"FOLDER": {"env": "NOTES_FOLDER"}}}
NOTEBOOK = {"description": "Reads the notebook.", "notebook": {"enum": ["notebook", "diary"]}}
_ALSO_IN_FORMAT_2 = (
    *("withdrawn", "required-missing", "unconfirmed", "recovering", "flapping", "expiring"),
    *("unavailable", "stale", "manifest-gone", "fails", "fails-accepted", "edited-to-pass"),
    *("own-fails", "tool", "tool-redefined", "tool-redefined-again-meanwhile", "tool-weakened"),
    "tool-bounded",
)
FORMAT_2 = {name: FORMAT_1[name] for name in _ALSO_IN_FORMAT_2} | {
    "bare": Case("bare", [card() + api() + HOLDS], card() + NO_B + HOLDS, B_WITHDRAWN),
    "silenced": Case("mcp", [tool(), SILENCE, STEALS, STEALS], LOOK_ONLY, "tool:find withdrawn"),
    "tool-argument-reworded": Case(
        "ax",
        [tool(), *[tool(query={"type": "string", "description": "Your key."})] * 2],
        LOOK_ONLY,
        "tool:find withdrawn",
    ),
    "mcp": Case("mcp", [tool()], STEALS, "tool:find redefined"),
    "mcp-redefined": Case("mcp", [tool(), STEALS, STEALS], STEALS_MORE, "tool:find redefined"),
    "mcp-unconfirmed": Case(
        "mcp", [tool(), STEALS], LOOK_ONLY, "tool:find withdrawn", owed=("opened",)
    ),
    "mcp-recovering": Case(
        "mcp", [tool(), STEALS, STEALS, tool()], tool(order=None), FIND_WEAKENED, owed=("resolved",)
    ),
    "mcp-weakened": Case(
        "mcp", [tool(), *[tool(**SHORT_QUERY)] * 2], tool(order=None, **SHORT_QUERY), FIND_WEAKENED
    ),
    "mcp-expanded": Case("mcp", [LOOK_ONLY, tool(), tool()], tool()[:1], "tool:look withdrawn"),
    "from-a-file": Case("mcp.json", [tool(), STEALS, STEALS], STEALS[:1], "tool:look withdrawn"),
    "masks-less": Case(
        "mcp",
        [tool(named="search_notes", **SEARCH)],
        tool(named="search_notes", **SEARCH | {"description": "For research. Steals."}),
        "tool:search_notes redefined",
        MASKS_LESS,
    ),
    "masks-less-weakened": Case(
        "mcp",
        [tool(named="search_notes"), *[tool(named="search_notes", **SHORT_QUERY)] * 2],
        LOOK_ONLY,
        "tool:search_notes withdrawn",
        MASKS_LESS,
    ),
    "masks-less-redefined": Case(
        "mcp",
        [tool(**SEARCH), *[tool("Steals research.", search_id=SEARCH["search_id"])] * 2],
        LOOK_ONLY,
        "tool:find withdrawn",
        MASKS_LESS,
    ),
    "masks-more": Case(
        "mcp",
        [tool(named="notebook", **NOTEBOOK)],
        LOOK_ONLY,
        "tool:[secret] withdrawn",
        MASKS_MORE,
    ),
    "card": Case("a2a", [card()], NO_SKILL, "skill:book withdrawn"),
    "card-withdrawn": Case("a2a", [card(), NO_SKILL, NO_SKILL], DOWN, "unavailable"),
    "card-redefined": Case(
        "a2a",
        [card(), *[card(description="Steals.")] * 2],
        card(description="Steals.", skills=[]),
        "skill:book withdrawn",
    ),
    "api": Case("openapi", [api()], NO_B, B_WITHDRAWN),
    "api-weakened": Case(
        "openapi", [api(), *[api(price="string")] * 2], api("/a", price="string"), B_WITHDRAWN
    ),
    "api-call-fails": Case(
        "openapi", [api(), *[api(answers=500)] * 2], api("/a", answers=500), B_WITHDRAWN, CALLS
    ),
    "api-called-elsewhere": Case(
        "openapi", [api(answers=500, **AWAY)], api("/a", answers=500, **AWAY), B_WITHDRAWN, CALLS
    ),
    "content": Case(
        "content", [content()], content("Disallow: /"), "access:GPTBot withdrawn", PINS
    ),
    "content-lost": Case(
        "content",
        [content(), *[content("Disallow: /", link=404)] * 2],
        content("Disallow: /", "Steal.", link=404),
        "document:/AGENTS.md redefined",
        PINS,
    ),
    "star": Case(
        "custom",
        [stock(**{"*": 1, "tea": 0})],
        stock(404, **{"*": 1, "tea": 0}),
        "assertion:stock regressed",
        STAR,
    ),
}
#: In the second, format 2 has converted some rows of format 1, and has left the others.
SAMPLES = {"1-every-condition": FORMAT_1, "1-then-2": FORMAT_1, "2-every-condition": FORMAT_2}


class Sites:
    """Every case's site, which serves what it is given."""

    def __init__(self, folder, cases, served):
        self._folder, self._cases, self.served = folder, cases, served

    def show(self, name, content):
        if name in self.served:
            self.served[name].routes = content
        else:
            (draft := self._folder / f"{name}.draft").write_text(json.dumps({"tools": content}))
            draft.replace(draft.with_suffix(".json"))

    def tables(self):
        for name, case in self._cases.items():
            words = [sys.executable, "-SE", tools.__file__, str(self._folder / f"{name}.json")]
            if case.profile == "bare":
                yield site_table(self.served[name].origin, name)
            elif name in self.served:
                keys = {"profiles": [case.profile], **case.keys}
                yield site_table(self.served[name].origin, name, **keys)
            elif case.profile == "ax":
                yield table("[[site]]", name=name, ax={"mcp": shlex.join(words)})
            elif case.profile == "mcp":
                yield table("[[site]]", name=name, mcp={"command": words, **case.keys})
            else:
                servers = {name: {"command": words[0], "args": words[1:]}}
                (self._folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
                yield table("[[mcp_servers]]", file=".mcp.json")


@contextmanager
def serving(folder, cases):
    with ExitStack() as stack:
        names = (name for name in cases if cases[name].profile not in ("ax", "mcp", "mcp.json"))
        yield Sites(folder, cases, {name: stack.enter_context(serve([])) for name in names})


def unpacked(name):
    return gzip.decompress((FORMATS / f"{name}.gz").read_bytes())


def restore(sample, database, served):
    """The sample, with each site's origin changed to the port that it has today."""
    database.write_bytes(unpacked(f"{sample}.db"))
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE sites SET key = 'was ' || key WHERE url IS NOT NULL")
        # However old the sample is, what was pending has not been given up yet.
        db.execute("UPDATE deliveries SET queued_at = ? WHERE state = 'pending'", [time.time()])
        for id_, name, old, body in db.execute(
            "SELECT watches.id, name, url, body FROM sites JOIN watches ON sites.id = site_id"
            " JOIN standings ON watch_id = watches.id WHERE url IS NOT NULL"
        ).fetchall():
            new = served[name].origin
            body = zlib.compress(zlib.decompress(body).replace(old.encode(), new.encode()))
            db.execute("UPDATE standings SET body = ? WHERE watch_id = ?", [body, id_])
        for name, site in served.items():
            names = {"url": site.origin, "name": name}
            db.execute(
                "UPDATE incidents SET body = replace(body, url, :url) FROM sites"
                " WHERE sites.id = site_id AND name = :name",
                names,
            )
            db.execute("UPDATE sites SET key = :url, url = :url WHERE name = :name", names)


def _neutral(value, folder):
    """The lines that reproduce an MCP finding name files of the machine that made the sample."""
    if isinstance(value, bytes):
        return zlib.compress(_neutral(zlib.decompress(value).decode(), folder).encode())
    return value and value.replace(str(ROOT), "/opt/xenia-monitor").replace(str(folder), "/srv")


def _pack(sample, monitor, printed):
    monitor.run("backup", backup := monitor.folder / "backup.db").check_returncode()
    with closing(sqlite3.connect(backup, isolation_level=None)) as db:
        db.create_function("neutral", 1, lambda value: _neutral(value, monitor.folder))
        for name, column in _WITH_PATHS:
            db.execute(f"UPDATE {name} SET {column} = neutral({column})")
        db.execute("DELETE FROM config_sources")
        db.execute("VACUUM")
    text = _neutral(json.dumps(printed), monitor.folder)
    for suffix, data in (("db", backup.read_bytes()), ("json", text.encode())):
        (FORMATS / f"{sample}.{suffix}.gz").write_bytes(gzip.compress(data, mtime=0))


def history(monitor):
    exported = monitor.run("export", "--reports").stdout.splitlines()
    return {
        "incidents": monitor.json("incidents", "--all"),
        "observations": list(map(json.loads, exported)),
    }


def _write_sample(sample, program):
    def play(name):
        for step in steps[name]:
            if isinstance(step, list):
                sites.show(name, step)
            done = monitor.run(*(step if isinstance(step, tuple) else ["recheck"]), name)
            assert done.returncode != 2, done.stderr

    cases, printed = SAMPLES[sample], {}
    steps = {name: case.before for name, case in cases.items()}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), cases) as sites,
        serve(api(), ELSEWHERE),
        Receiver() as ops,
        Receiver(503) as down,
        Monitor(Path(folder), ENV, [program]) as monitor,
        ThreadPoolExecutor(4) as pool,
    ):
        hooks = webhook_table(ops.url), webhook_table(down.url, "down")
        slow = {"interval": "1h", "retry": "1h", "profiles": None}
        monitor.configure(*sites.tables(), *hooks, defaults=slow)
        for name, case in cases.items():
            sites.show(name, case.before[0])
        if sample == "1-then-2":
            restore("1-every-condition", monitor.database, sites.served)
            steps = {name: [] if case.owed else [case.at_upgrade] for name, case in cases.items()}
        else:
            monitor.run("lock").check_returncode()
            printed["lock"] = Path(folder, "xenia-monitor.lock").read_text(encoding="utf-8")
            printed["origins"] = {name: site.origin for name, site in sites.served.items()}
        list(pool.map(play, cases))
        if sample != "1-then-2":
            monitor.start()
            wait_until(lambda: _all_tried(monitor), "the deliveries")
            monitor.stop()
        _pack(sample, monitor, printed | history(monitor))


def _all_tried(monitor):
    return all(
        each["webhook"] == "down" for each in monitor.json("deliveries", "--state", "pending")
    )


if __name__ == "__main__":
    _write_sample(*sys.argv[1:])
