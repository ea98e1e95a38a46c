"""Short ways to write schemas, and to read what differs."""

from monitor.model.difference import Effect
from monitor.schemas import texts_by_place

STRING = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
NULL = {"type": "null"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def mapping(values, **keywords):
    return {"type": "object", "additionalProperties": values, **keywords}


def closed(schema):
    return {**schema, "additionalProperties": False}


def variant(tag, *required, **properties):
    return record("kind", *required, kind={"const": tag}, **properties)


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def told(differences, effect=Effect.BREAKING):
    return [(each.where, each.after) for each in differences if each.effect is effect]


def doubts(differences):
    return [each for each in differences if each.effect is not Effect.SAFE]


def texts(schema):
    """By place and keyword, as in `items[].price description`."""
    found = {}
    for place, at_place in texts_by_place(schema).items():
        for keyword, text in at_place:
            found.setdefault(f"{place} {keyword}".lstrip(), {})[text] = None
    return {key: " | ".join(each) for key, each in found.items()}
