"""Fuzzing each parser, and the comparison of schemas, under caps on memory and CPU time.

    python -m tests.faults.fuzz --seed 7 --rounds 5000 [TARGET ...]

A target may refuse its input with an `OperatorError`. Any other error is a fault, as is a round
that passes a cap. Each round has a seed of its own, which `--first` can go straight to.
"""

import argparse
import gzip
import json
import resource
import signal
import sys
import tempfile
import traceback
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from random import Random

from monitor import schemas
from monitor.drift.judge import JudgeState, judge
from monitor.errors import OperatorError
from monitor.gate import documents, lock_file
from monitor.gate.memory import day_one
from monitor.mcp.events import EventParser
from monitor.mcp.jsonrpc import messages_in
from monitor.mcp.transport import Budget
from monitor.model.budget import CheckBudget
from monitor.model.frozen import encode
from monitor.model.site import Site
from monitor.model.watch import CheckResult
from monitor.net.response import Response
from monitor.profiles import PROFILES
from monitor.profiles.content import bodies, links, pages, robots, signals
from monitor.profiles.mcp import client_files
from monitor.profiles.openapi import parsing
from monitor.render.documents import changes_json
from monitor.render.summary import what_changed
from monitor.render.text_diff import sides, word_diff
from monitor.schemas.load import reading
from monitor.text.linked_files import Files
from tests.faults.mutations import mutated, spliced
from tests.support.judging import losses

MEMORY_BYTES = 2**30
ROUND_SECONDS = 10
ORIGIN = "https://shop.example"

SCHEMA = {
    "type": "object",
    "required": ["id"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "integer", "minimum": 1, "multipleOf": 2, "description": "Which one."},
        "name": {"type": ["string", "null"], "pattern": "^[a-z]+$", "maxLength": 9},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": True},
        "next": {"oneOf": [{"$ref": "#/$defs/node"}, {"type": "string", "format": "date"}]},
    },
    "$defs": {"node": {"allOf": [{"type": "object"}, {"properties": {"up": {"$ref": "#"}}}]}},
}
KEYWORDS = (
    *("$ref", "$id", "$anchor", "$schema", "type", "enum", "const", "not", "if", "then", "else"),
    *("allOf", "anyOf", "oneOf", "items", "prefixItems", "contains", "minItems", "maxItems"),
    *("minLength", "pattern", "format", "minimum", "maximum", "exclusiveMinimum", "multipleOf"),
    *("required", "properties", "patternProperties", "propertyNames", "minProperties"),
    *("dependentRequired", "dependencies", "unevaluatedProperties", "discriminator", "nullable"),
    *("readOnly", "default", "example", "examples", "content", "schema", "style", "in", "security"),
)
LIKELY = (
    *("#", "#/$defs/node", "#/paths", "#/components/schemas/Item", "other.json#/a", "http://["),
    *("string", "array", "number", "(a+)+$", "(", "a{99999}", "path", "header", "body"),
    *(1e-320, -1e308, 10**9, float("inf"), float("nan"), {"$ref": "#"}, [{"$ref": "#"}], ["id"]),
)
ITEM = {"$ref": "#/components/schemas/Item"}
ID = {"name": "id", "in": "path", "required": True, "example": 2, "schema": {"type": "integer"}}
BODY = {"description": "An item.", "content": {"application/json": {"schema": ITEM}}}
FLOWS = {"clientCredentials": {"tokenUrl": f"{ORIGIN}/token", "scopes": {"read": "Read."}}}
SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "oauth": {"type": "oauth2", "flows": FLOWS},
}
SECURITY = [{"key": []}, {"oauth": ["read"]}]
PROPERTIES = SCHEMA["properties"] | {"next": ITEM}
OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "Shop", "version": "1"},
    "servers": [{"url": "/{v}", "variables": {"v": {"default": "v1"}}}],
    "security": SECURITY,
    "paths": {
        "/items/{id}": {
            "parameters": [ID, {"name": "q", "in": "query", "required": True, "schema": ITEM}],
            "get": {"summary": "Read.", "responses": {"200": BODY, "4XX": BODY}},
            "put": {"requestBody": BODY, "deprecated": True, "responses": {"default": BODY}},
        }
    },
    "components": {"schemas": {"Item": {"properties": PROPERTIES}}, "securitySchemes": SCHEMES},
}
_OLD_PARAMETERS = [
    {"name": "item", "in": "body", "schema": {"$ref": "#/definitions/Item"}},
    {"name": "ids", "in": "query", "type": "array", "items": {}, "collectionFormat": "csv"},
]
SWAGGER = {
    "swagger": "2.0",
    "host": "shop.example",
    "basePath": "/v1",
    "produces": ["application/json"],
    "paths": {"/a": {"get": {"parameters": _OLD_PARAMETERS, "responses": {"200": {"schema": {}}}}}},
    "definitions": {"Item": {"properties": {"a": {"type": "string"}}}},
    "securityDefinitions": {"key": SCHEMES["key"]},
}
SKILL = {"id": "book", "name": "Book", "description": "Books.", "tags": ["a"], "security": SECURITY}
CARD = {
    "protocolVersion": "0.3.0",
    "name": "Hotel",
    "description": "Rooms.",
    "version": "1",
    "url": f"{ORIGIN}/a2a",
    "supportedInterfaces": [{"url": ORIGIN, "protocolBinding": "GRPC", "protocolVersion": "1.0"}],
    "capabilities": {"streaming": True, "extensions": [{"uri": "urn:pay", "required": True}]},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/*"],
    "securitySchemes": SCHEMES,
    "skills": [SKILL],
}
TOOL = {"name": "look", "description": "Looks.", "annotations": {"readOnlyHint": True}}
LISTING = {
    "instructions": "Be kind.",
    "tools": [TOOL | {"inputSchema": SCHEMA, "outputSchema": {"type": "object"}}],
    "prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}],
    "resources": [{"name": "a", "uri": "file:///a", "mimeType": "text/plain"}],
    "resourceTemplates": [{"name": "b", "uriTemplate": "file:///{b}"}],
}
CLIENT_FILE = {
    "mcpServers": {
        "files": {"command": "npx -y a", "args": ["${HOME}", 1], "env": {"KEY": "${KEY:-a}"}},
        "web": {"type": "http", "url": "https://u:p@a.example/mcp?k=1", "headers": {"A": "b"}},
    }
}
RESPONSES = (
    b"HTTP/1.1 103 X\r\nLink: a\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n c\r\n"
    b"Transfer-Encoding: chunked\r\n\r\n3;a=b\r\nabc\r\na\r\n0123456789\r\n0\r\nT: u\r\n\r\n",
    b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(50_000), mtime=0),
    b"HTTP/1.1 302 X\r\nLocation: /a\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok",
)
YAML = b"""%YAML 1.2
---
a: &a [1, 0x1f, 1e3, .inf, ~, "\\u00e9", 'b''c']
b: &b {x: *a, y: *a}
c:
  <<: *b
  d: |+
    text
  e: !!str 1
  2001-01-01: >-
    more
"""
ROBOTS = b"User-agent: *\nDisallow: /a*b$\nAllow: /%7e\n\nUser-agent: GPTBot/1.0\nDisallow: /\n"
LLMS = b"# Shop\n```\n[a](/b)\n```\n- [A](/a#b): c\n- B: https://shop.example/b.\n[c]: <./c>\n"
EVENTS = b'id: 1\nretry: 5\nevent: message\ndata: [{"jsonrpc":"2.0",\ndata: "id":1}]\r\n\r\n'
MARKS = (
    *(bytes([each]) for each in b"\0\r\n\t \"'`\\#%&*:,;-<>()[]{}$?|!/9f\xff"),
    b"\xef\xbb\xbf",
)
PIECES = (
    *MARKS,
    *(b"\r\n", b"Content-Length: ", b"Transfer-Encoding: ", b"Content-Encoding: ", b"gzip,"),
    *(b"- ", b"? ", b"*a, ", b"&a ", b"<<: ", b"!!int ", b"!!float ", b"!x ", b"---\n", b"\\ud800"),
    *(b"Disallow: ", b"*a", b"](", b"<!--", b"http://[", b"//", b"/*", b"${", b"\xe2\x80\xa8"),
)


def as_bytes(document, random):
    data = json.dumps(mutated(document, random, KEYWORDS, LIKELY), indent=0).encode()
    return spliced(data, random, PIECES) if random.random() < 0.1 else data


def in_parts(data, random):
    size = random.choice([1, 7, 4096]) if len(data) < 2000 else 4096
    return [data[at : at + size] for at in range(0, len(data), size)]


def http(random):
    data = spliced(random.choice(RESPONSES), random, PIECES)
    response = Response(100_000, bodiless=random.random() < 0.1, follow=random.random() < 0.5)
    response.budget = CheckBudget()
    for part in in_parts(data, random):
        if not response.done:
            response.feed(part)
    response.closed(cleanly=True)
    assert response.done
    assert response.status or response.failure
    assert len(response.body) <= 100_000


def yaml(random):
    json.dumps(reading.read(spliced(YAML, random, PIECES)))


def robots_txt(random):
    text = bodies.text_of(spliced(ROBOTS, random, PIECES))
    read = robots.Robots(pages.Page(text).text, agents := ("GPTBot", "ClaudeBot"))
    read.barred(("/", "/" + "a" * 200))
    signals.in_robots(read.signals, agents, "/")


def llms_txt(random):
    found, _ = links.on_site(
        bodies.text_of(spliced(LLMS, random, PIECES)), ORIGIN + "/", ORIGIN, 20
    )
    assert all(each.startswith(ORIGIN + "/") for each in found)


def mcp_events(random):
    parser = EventParser(Budget(CheckBudget()))
    for part in in_parts(spliced(EVENTS, random, PIECES), random):
        for event in parser.feed(part):
            messages_in(event.data)


def compared(document, random):
    """Read twice, judged by the rules with schemas compared, and put into words."""
    versions = [as_bytes(document, random), json.dumps(document).encode()]
    if random.random() < 0.3:
        versions[1] = as_bytes(document, random)
    random.shuffle(versions)
    old, new = (documents.observe(Files("", {"": each})) for each in versions)
    if isinstance(old, set) or isinstance(new, set):
        return  # It asks for linked files.
    if old.profile == new.profile and (changes := [*losses(Site(""), old, new).values()]):
        encode([changes_json(new.profile, changes, None), what_changed(new.profile, changes)])


def openapi_calls(random):
    url = f"{ORIGIN}/openapi.json"
    files = {url: as_bytes(random.choice([OPENAPI, SWAGGER]), random)}
    if isinstance(wanted := parsing.parse(Files(url, files), ("GET *",)), set):
        linked = dict.fromkeys(wanted, as_bytes(SCHEMA, random))
        parsing.parse(Files(url, files | linked), ("GET *",))


def schema(random):
    old = mutated(SCHEMA, random, KEYWORDS, LIKELY)
    new = mutated(old, random, KEYWORDS, LIKELY)
    schemas.fingerprint(new)
    encode(random.choice([schemas.compare_input, schemas.compare_output])(old, new))


def client_file(random):
    with tempfile.NamedTemporaryFile() as file:
        file.write(as_bytes(CLIENT_FILE, random))
        file.flush()
        client_files.read_file(Path(file.name), Path("sites.toml"), {})


@cache
def locked(profile):
    document = {"mcp": LISTING, "openapi": OPENAPI, "a2a": CARD}[profile]
    seen = resolve_name(PROFILES[profile].read_document)(document, Files("", {"": b""}))
    site = Site("shop", profiles=(profile,))
    baseline = day_one(site, seen)
    text = lock_file.write({"shop": lock_file.LockedSite(None, {profile: baseline})})
    return site, seen, json.loads(text)


def lock(random):
    """Whatever is read can be written again, and checked against."""
    site, seen, document = locked(random.choice(["mcp", "openapi", "a2a"]))
    read = lock_file.read(as_bytes(document, random))
    lock_file.write(read)
    if "shop" in read and (baseline := read["shop"].baselines.get(seen.profile)):
        judge(JudgeState.holding(baseline), CheckResult(site, seen), 2, {})


def text_difference(random):
    old, new = (spliced(b"a b a a. b b a ", random, [b"a ", b"b ", b". "]) for _ in "ab")
    texts = [" ".join(each.decode("latin-1").split()) for each in (old, new)]
    if all(map(str.isascii, texts)) and all(map(str.isprintable, texts)):
        assert list(sides(word_diff(*texts, context=None))) == texts


TARGETS = {
    each.__name__: each
    for each in (
        *(http, yaml, robots_txt, llms_txt, mcp_events, openapi_calls, schema, client_file),
        *(lock, text_difference),
    )
} | {
    name: partial(compared, document)
    for name, document in {
        "openapi": OPENAPI,
        "swagger": SWAGGER,
        "a2a": CARD,
        "mcp": LISTING,
    }.items()
}


class TooSlow(BaseException):
    """No handler for ordinary errors can swallow it."""


def too_slow(*_):
    raise TooSlow


def fuzz(name, seed, rounds):
    """Prints each distinct fault once. Returns whether the target is sound."""
    faults, taken = set(), 0
    for number in rounds:
        signal.setitimer(signal.ITIMER_PROF, ROUND_SECONDS)
        try:
            TARGETS[name](Random(f"{seed} {number}"))
            taken += 1
        except OperatorError:
            pass
        except (Exception, TooSlow) as error:
            place = type(error), *traceback.extract_tb(error.__traceback__)[-1][:2]
            if place not in faults:
                faults.add(place)
                print(f"{name}, round {number}:", traceback.format_exc(limit=-4)[-1500:])
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{name}: {taken} of {len(rounds)} inputs taken, {len(faults)} faults", flush=True)
    # A target that refuses everything has tested only its first line.
    return not faults and taken >= len(rounds) // 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS)
    for option, default in {"--seed": 1, "--first": 0, "--rounds": 5000}.items():
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, too_slow)
    rounds = range(options.first, options.first + options.rounds)
    results = [fuzz(name, options.seed, rounds) for name in options.targets]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
