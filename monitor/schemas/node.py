"""A normalised schema, with its references replaced by links."""

import json
from collections.abc import Callable, Iterator
from typing import Any

#: Our own keyword: by its value of a `discriminator`, each schema that extends this one.
SUBTYPES = "x-subtypes"
#: Keywords that hold one schema, a list of schemas, and schemas by name.
SINGLE = frozenset(
    {"items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"}
    | {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}
)
LISTS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
MAPS = frozenset({"properties", "patternProperties", SUBTYPES})
#: Keywords whose schemas apply to the value itself, and not to a member of it.
IN_PLACE = ("allOf", "anyOf", "oneOf", "if", "then", "else", "not")
#: The others, whose schemas apply to properties, keys or items.
MEMBERS = (SINGLE | LISTS | MAPS).difference(IN_PLACE)

#: Our own keywords: a reference that leads nowhere, and a `type` that JSON does not have.
UNRESOLVED = "x-unresolved"
UNKNOWN_TYPE = "x-unknown-type"
#: Ours too, for all that is neither prose nor a limit on values.
ANNOTATIONS = "x-annotations"

#: JSON's types, with the one that makes the plainest example first. An integer is a number.
TYPES = ("string", "number", "boolean", "object", "array", "null")
#: The type that a schema with none is meant to have, by its keywords.
IMPLIED_TYPES = {"properties": "object", "items": "array"}


class Node(dict[str, Any]):
    """JSON Schema 2020-12 without prose or `$ref`, which `jsonschema` can use as it is.

    Nodes may form cycles, so they are compared and hashed by identity. `digest` compares content.
    """

    __slots__ = ("annotated", "cyclic", "digest", "discriminated", "one_way", "owner")

    def __init__(self, keywords: Any = (), owner: str = "") -> None:
        super().__init__(keywords)
        #: The name of the shared component that this is, or is part of.
        self.owner = owner
        #: Whether it has OpenAPI's `discriminator`, which tells variants apart by their names.
        self.discriminated = False
        #: This and the rest are set by `assign_digests`.
        self.digest = ""
        #: Whether it leads back to itself.
        self.cyclic = False
        #: Whether it leads to a `readOnly` or a `writeOnly`.
        self.one_way = False
        #: Whether it leads to any annotations.
        self.annotated = False

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __repr__(self) -> str:
        # `jsonschema` puts schemas into its messages, and a graph written out may never end.
        return f"<schema {self.digest[:8]}>"


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for keyword, value in node.items():
        if keyword in MAPS:
            found += value.values()
        elif keyword in SINGLE:
            found.append(value)
        elif keyword in LISTS:
            found += value
    return found


def mapped(keyword: str, value: Any, change: Callable[[Any], Any]) -> Any:
    """A keyword's value, with `change` applied to each schema in it."""
    if keyword in MAPS:
        return {name: change(each) for name, each in value.items()}
    if keyword in LISTS:
        return [change(each) for each in value]
    return change(value) if keyword in SINGLE else value


def only_member(schema: dict[str, Any], keyword: str) -> Any:
    """The schema in the likes of `allOf: [schema]`. None for any other keyword."""
    members = schema[keyword]
    is_wrapper = keyword in ("allOf", "anyOf", "oneOf") and isinstance(members, list)
    return members[0] if is_wrapper and len(members) == 1 else None


def in_place(node: Node, keywords: tuple[str, ...] = IN_PLACE[:-1]) -> Iterator[Node]:
    """The node, and each schema that `keywords` apply to the same value, once each."""
    found, seen = [node], {node}
    for each in found:
        yield each
        for keyword in keywords:
            if keyword in each:
                members = each[keyword] if keyword in LISTS else [each[keyword]]
                found += [member for member in members if member not in seen]
                seen.update(members)


def declared_names(node: Node) -> list[str]:
    """The properties that it declares in any alternative, or under any condition."""
    return sorted({name for each in in_place(node) for name in each.get("properties", ())})


def whole(value: Any) -> Any:
    """The same JSON value, with `1.0` written as `1` at any depth."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, list):
        return [whole(each) for each in value]
    if isinstance(value, dict):
        return {key: whole(value[key]) for key in sorted(value)}
    return value


def as_json(value: Any) -> str:
    """Text that is the same for equal JSON values, and for no others."""
    return json.dumps(whole(value), ensure_ascii=False)
