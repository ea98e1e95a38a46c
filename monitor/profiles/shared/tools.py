"""The schemas of MCP tools as terms, and their comparison. `ax` and `mcp` share both."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from monitor import schemas
from monitor.model.difference import Difference
from monitor.model.terms import OUTLINE, Rule, Schema, SchemaPair, Term

INPUT, OUTPUT = "input", "output"

_COMBINING = {"$ref", "allOf", "anyOf", "oneOf"}


def schema_term(name: str, schema: Any) -> Term:
    """`name` begins with `INPUT` or `OUTPUT`."""
    source = json.dumps(schema, sort_keys=True, separators=(",", ":"))
    return Term(Rule.SCHEMA, name, schema=Schema(schemas.fingerprint(schema), source))


def compare(pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]) -> list[list[Difference]]:
    budget = schemas.Budget()
    return [_compare(pair, budget) for pair in pairs]


def _compare(pair: SchemaPair, budget: schemas.Budget) -> list[Difference]:
    old, new = json.loads(pair.old.source), json.loads(pair.new.source)
    if pair.term.startswith(OUTPUT):
        return schemas.compare_output(old, new, budget)
    if not pair.old.fingerprint.startswith(OUTLINE):
        return schemas.compare_input(old, new, budget)
    if not isinstance(new, dict) or _COMBINING & new.keys():
        return []
    outline = _outline(new)
    # Where the new outline says nothing of an argument, it has not been seen to change.
    old["properties"] |= {
        name: {} for name in old["properties"] if outline["properties"].get(name) == {}
    }
    return schemas.compare_input(old, outline, budget)


def _outline(schema: dict[str, Any]) -> dict[str, Any]:
    """As much of a schema as an outline holds, so that what it never knew does not look new."""
    given = schema.get("properties")
    properties = {
        name: {key: each[key] for key in ("type", "enum") if key in each}
        if isinstance(each, dict) and not _COMBINING & each.keys()
        else {}
        for name, each in (given.items() if isinstance(given, dict) else ())
    }
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}
