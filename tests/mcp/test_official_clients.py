"""`check:listing` fails for exactly the lists that an official client refuses, or takes in part."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest
from mcp import Client
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCResponse

from monitor.mcp import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Entries
from monitor.mcp.paging import read_list
from monitor.profiles.mcp import validity
from monitor.secrets.masking import Mask
from tests.mcp.scripted import CACHEABLE, STATELESS
from tests.support.programs import need

TYPESCRIPT = Path(__file__).with_name("typescript")
GONE = object()
STRING = {"type": "string"}
ENTRIES = {
    TOOLS: {"name": "a", "inputSchema": {"type": "object"}},
    PROMPTS: {"name": "a"},
    RESOURCES: {"name": "a", "uri": "file:///a"},
    TEMPLATES: {"name": "a", "uriTemplate": "file:///{a}"},
}
CALLS = {
    TOOLS: "list_tools",
    PROMPTS: "list_prompts",
    RESOURCES: "list_resources",
    TEMPLATES: "list_resource_templates",
}


def of(**properties):
    return {"type": "object", "properties": properties}


def header(name, type_="string"):
    return {"type": type_, "x-mcp-header": name}


def icon(**fields):
    return {"icons": [{"src": "https://a.example/a.png"} | fields]}


OF_ANY_ENTRY = [
    {},
    {"name": GONE},
    {"title": None},
    {"description": 1},
    {"_meta": []},
    {"unknown": None},
    {"icons": [{}]},
    icon(sizes="48x48"),
    icon(sizes=[48]),
    icon(sizes=["any"], mimeType="image/png", theme="dark"),
    icon(theme="blue"),
    icon(mimeType=1),
]
OUTPUTS = [
    {"type": "array"},
    {},
    of(a=True),
    of() | {"required": "a"},
    of() | {"$schema": "http://json-schema.org/draft-04/schema#"},
    of() | {"$schema": 1},
    of(a={"$ref": "#/$defs/A"}),
    of(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": STRING}},
    of(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": {"items": {"$ref": "#/$defs/B"}}}},
    of(a={"$ref": "#/x/A"}) | {"x": {"A": {"items": {"$ref": "#/x/B"}}}},
    of(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": True}},
    of() | {"$defs": {"Unused": {"$ref": "#/$defs/B"}}},
    of(a={"$ref": "#"}),
    of(a={"$ref": "#a"}, b={"$anchor": "a", "type": "string"}),
    of(a={"$ref": "https://a.example/a.json"}),
    of(a={"$ref": "http://json-schema.org/draft-07/schema#"}),
    of(a={"default": {"$ref": "#/nowhere"}}),
    of(**{"$ref": STRING}),
    of(a={"type": "array", "prefixItems": [{"$ref": "#/nowhere"}]}),
    of(a={"type": "array", "items": [STRING]}),
    of(a={"anyOf": [STRING, {"$ref": "#/nowhere"}]}),
    of(a={"anyOf": []}),
    of(a={"anyOf": STRING}),
    of(a={"type": "int"}),
    of(a={"type": ["string", "null"]}),
    of(a={"type": "number", "minimum": 0, "exclusiveMinimum": True}),
    of(a={"type": "number", "maximum": "5"}),
    of(a={"type": "string", "minLength": -1}),
    of(a={"type": "string", "required": True}),
    of(a={"type": "object", "required": True}),
    of(a={"type": "object", "required": ["b", "b"]}),
    of(a={"type": "string", "description": None, "examples": "a"}),
    of(a={"type": "string", "format": "unheard-of"}),
    of(a={"type": "string", "nullable": True}),
    of(a={"nullable": True}),
    of(a={"enum": []}),
    of(a={"enum": "a"}),
    of(a={"id": "a", "type": "string"}),
    *(
        of(a={"type": "string", "pattern": each})
        for each in (
            *(r"^(?!a)\p{L}[\w\-.]+\/\d{2,}(?<b>c)\k<b>$", r"[^\]{}]\u00e9\\_", "(?:a|b)*?"),
            *(r"^https\:", r"a\-b", r"\Aa\Z", "(?P<a>b)", "(?i)a", "(a", "[a", r"[\w-.]", "a{b}"),
        )
    ),
]
INPUTS = [
    GONE,
    {},
    {"type": "array"},
    of(a=True),
    of(a=1),
    of() | {"properties": []},
    of() | {"required": [1]},
    of() | {"required": None},
    of() | {"$schema": 1},
    of(a={"$ref": "#/nowhere"}),
    of(a=header("Region"), b=of(c=header("Zone", "integer")), d=header("Dry", "boolean")),
    of(a=header("Region"), b=header("region")),
    of(a=header("two words")),
    of(a=header("")),
    of(a=header(1)),
    of(a=header("A", "number")),
    of(a=header("A", ["string", "null"])),
    of(a={"type": "array", "items": header("A")}),
    of(a={"anyOf": [header("A")]}),
    of(a={"default": header("two words")}),
    of() | {"x-mcp-header": "A"},
]
OF_RESOURCES = [
    {"mimeType": 1},
    {"annotations": {"audience": ["user"], "priority": 1, "lastModified": "2026-01-01T00:00:00Z"}},
    {"annotations": {"audience": ["everyone"]}},
    {"annotations": {"priority": 2}},
    {"annotations": {"lastModified": "2026-01-01T00:00:00"}},
    {"annotations": {"lastModified": "2026-01-01T00:00:00.5+01:00"}},
]
OF_ENTRIES = {
    TOOLS: [
        *({"inputSchema": each} for each in INPUTS),
        *({"outputSchema": each} for each in OUTPUTS),
        {"outputSchema": None},
        {"annotations": {"readOnlyHint": "true"}},
        {"annotations": {"readOnlyHint": True, "other": 1}},
        {"execution": {"taskSupport": "never"}},
    ],
    PROMPTS: [
        {"arguments": None},
        {"arguments": [{}]},
        {"arguments": [{"name": "a", "required": "yes"}]},
        {"arguments": [{"name": "a", "title": 1}]},
    ],
    RESOURCES: [*OF_RESOURCES, {"uri": GONE}, {"uri": "no uri"}, {"size": "1"}, {"size": 1.5}],
    TEMPLATES: [*OF_RESOURCES, {"uriTemplate": GONE}],
}
OF_PAGES = [
    {"nextCursor": None},
    *({key: value} for key in CACHEABLE for value in (GONE, None, "other")),
    {"ttlMs": -1},
    {"ttlMs": 1.5},
    {"ttlMs": 60_000, "cacheScope": "public"},
]


def cases():
    for kind, entry in ENTRIES.items():
        for stateless in (False, True):
            edits = [({}, each) for each in OF_ANY_ENTRY + OF_ENTRIES[kind]]
            edits += [
                (each, {}) for each in (*OF_PAGES, {kind.key: None}) if kind in (TOOLS, PROMPTS)
            ]
            for of_page, of_entry in edits:
                page = {kind.key: [edited(entry, of_entry)]} | (CACHEABLE if stateless else {})
                said = json.dumps(of_page or of_entry, default=lambda _: "(gone)")
                name = f"{'stateless' if stateless else 'handshake'} {kind.method} {said}"
                yield name, case(kind, edited(page, of_page), stateless)


def edited(fields, edits):
    return {key: value for key, value in (fields | edits).items() if value is not GONE}


def case(kind, page, stateless):
    about = {"capabilities": {kind.capability: {}}, "serverInfo": {"name": "a", "version": "1"}}
    results = {
        "initialize": about | {"protocolVersion": "2025-06-18"},
        "server/discover": about | CACHEABLE | {"supportedVersions": [STATELESS]},
        kind.method: page,
    }
    return {"results": results, "method": kind.method, "key": kind.key, "stateless": stateless}


def kind_of(each):
    return next(kind for kind in ENTRIES if kind.method == each["method"])


@asynccontextmanager
async def serving(results):
    to_client, incoming = anyio.create_memory_object_stream(10)
    outgoing, from_client = anyio.create_memory_object_stream(10)

    async def answer():
        async for sent in from_client:
            if (id_ := getattr(sent.message, "id", None)) is not None:
                reply = JSONRPCResponse(jsonrpc="2.0", id=id_, result=results[sent.message.method])
                await to_client.send(SessionMessage(reply))

    task = asyncio.create_task(answer())
    with to_client, incoming, outgoing, from_client:
        yield incoming, outgoing
        task.cancel()


async def python_refusal(each):
    mode = "auto" if each["stateless"] else "legacy"
    async with Client(serving(each["results"]), mode=mode) as client:
        try:
            listed = await getattr(client, CALLS[kind_of(each)])()
        except Exception as error:
            return str(error)
    return "" if listed.model_dump(by_alias=True)[each["key"]] else "drops an entry"


def typescript_refusals(all_cases):
    node = need("node")
    if not (TYPESCRIPT / "node_modules").is_dir():
        pytest.skip(f"the TypeScript clients are not installed: run `npm ci` in {TYPESCRIPT}")
    done = subprocess.run(
        [node, TYPESCRIPT / "list.js"],
        input=json.dumps(all_cases),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


async def our_refusal(each):
    """The page is read as from a server, with no connection to wait for."""

    async def request(method, params):
        return each["results"][method]

    async def compute(work):
        return work()

    budget = SimpleNamespace(renew=lambda: None, compute=compute)
    client = SimpleNamespace(request=request, budget=budget, mask=Mask(()), is_full=True)
    kind = kind_of(each)
    lists = {other: Entries() for other in ENTRIES} | {kind: await read_list(client, kind)}
    found = validity.finding(lists, STATELESS if each["stateless"] else "2025-06-18")
    return "" if found.ok else found.observed


async def test_we_refuse_the_lists_that_an_official_client_refuses():
    all_cases = dict(cases())
    theirs, disagreements, refused = typescript_refusals(all_cases), [], 0
    for name, each in all_cases.items():
        theirs[name]["Python"] = await python_refusal(each)
        ours = await our_refusal(each)
        refused += bool(ours)
        if bool(ours) != any(theirs[name].values()):
            disagreements.append((name, ours, theirs[name]))
    assert not disagreements
    assert 100 < refused < len(all_cases) - 100
