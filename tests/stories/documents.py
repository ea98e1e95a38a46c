"""Seeded stories: an MCP listing, an OpenAPI document or an A2A card, edited again and again."""

import copy
import random

_TYPES = ("string", "integer", "boolean")


def story(profile, seed, length):
    """Its versions, each a few edits from the one before."""
    first, edits = _KINDS[profile]
    chance = random.Random(f"{profile} {seed}")
    versions = [first()]
    for _ in range(length):
        versions.append(document := copy.deepcopy(versions[-1]))
        for edit in chance.sample(edits, 3):
            edit(document, chance)
    return versions


def _word(chance):
    return f"w{chance.randrange(10**6)}"


def _object():
    properties = {
        "id": {"type": "string", "description": "Which one."},
        "size": {"type": "integer", "maximum": 100},
        "order": {"type": "string", "enum": ["new", "old", "best"]},
    }
    return {"type": "object", "properties": properties, "required": ["id"]}


def _edit_object(schema, chance):
    properties, required = schema["properties"], schema["required"]
    name = chance.choice(sorted(properties))
    match chance.randrange(7):
        case 0:
            properties[name] = {"type": chance.choice(_TYPES)}
        case 1:
            schema["required"] = sorted({name} ^ set(required))
        case 2:
            properties[_word(chance)] = {"type": chance.choice(_TYPES), "description": "New."}
        case 3 if len(properties) > 1:
            del properties[name]
            schema["required"] = sorted(set(required) - {name})
        case 4:
            properties["size"] = {"type": "integer", "maximum": chance.randrange(200)}
        case 5:
            properties["order"] = {"type": "string", "enum": ["new", _word(chance)]}
        case _:
            properties[name]["description"] = _word(chance)


def tool(name):
    schemas = {"inputSchema": _object(), "outputSchema": _object()}
    return {"name": name, "description": "Finds.", "annotations": {"readOnlyHint": True}, **schemas}


def _tool(listing, chance):
    return chance.choice(listing["tools"])


def _edit_every_tool(listing, chance):
    seed = chance.random()
    for each in listing["tools"]:
        _edit_object(each["inputSchema"], random.Random(seed))


_MCP_EDITS = (
    lambda d, c: d["tools"].remove(_tool(d, c)),
    lambda d, c: d["tools"].append(tool(_word(c))),
    lambda d, c: _tool(d, c).update(description=_word(c)),
    lambda d, c: _tool(d, c).update(annotations={"readOnlyHint": False}),
    lambda d, c: _edit_object(_tool(d, c)["inputSchema"], c),
    lambda d, c: _edit_object(_tool(d, c)["outputSchema"], c),
    _edit_every_tool,
)


def _operation():
    def content(name):
        return {
            "content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}
        }

    answers = {"200": {"description": "Done.", **content("Answer")}}
    return {"post": {"requestBody": content("Query"), "responses": answers}}


def _api():
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shop", "version": "1"},
        "paths": {f"/{name}": _operation() for name in "abcde"},
        "components": {"schemas": {"Query": _object(), "Answer": _object()}},
    }


def _post(document, chance):
    return chance.choice(list(document["paths"].values()))["post"]


def _parameter(chance):
    required = chance.random() < 0.7
    return {
        "name": _word(chance),
        "in": "query",
        "required": required,
        "schema": {"type": "string"},
    }


_OPENAPI_EDITS = (
    lambda d, c: d["paths"].pop(c.choice(list(d["paths"]))),
    lambda d, c: d["paths"].update({f"/{_word(c)}": _operation()}),
    lambda d, c: _post(d, c).update(deprecated=True),
    lambda d, c: _post(d, c).update(summary=_word(c)),
    lambda d, c: _post(d, c).update(parameters=[_parameter(c)]),
    lambda d, c: _edit_object(d["components"]["schemas"]["Query"], c),
    lambda d, c: _edit_object(d["components"]["schemas"]["Answer"], c),
)


def _skill(name):
    return {"id": name, "name": name, "description": "Books a room.", "tags": ["rooms"]}


def _card():
    return {
        "protocolVersion": "0.3.0",
        "name": "Hotel",
        "description": "Rooms.",
        "version": "1",
        "url": "https://agent.example/a2a",
        "capabilities": {"streaming": True},
        "defaultInputModes": ["text/plain", "image/png"],
        "defaultOutputModes": ["text/plain"],
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}},
        "skills": [_skill(name) for name in "abcde"],
    }


_A2A_EDITS = (
    lambda d, c: d["skills"].remove(c.choice(d["skills"])),
    lambda d, c: d["skills"].append(_skill(_word(c))),
    lambda d, c: c.choice(d["skills"]).update(description=_word(c)),
    lambda d, c: d.update(description=_word(c), version=_word(c)),
    lambda d, c: d.update(capabilities={"streaming": not d["capabilities"]["streaming"]}),
    lambda d, c: d.update(defaultInputModes=["text/plain", f"image/{_word(c)}"]),
    lambda d, c: d.update(security=[] if d.get("security") else [{"key": []}]),
    lambda d, c: d.update(url=f"https://{_word(c)}.example/a2a"),
)

_KINDS = {
    "mcp": (lambda: {"tools": [tool(name) for name in "abcde"]}, _MCP_EDITS),
    "openapi": (_api, _OPENAPI_EDITS),
    "a2a": (_card, _A2A_EDITS),
}
PROFILES = tuple(_KINDS)
