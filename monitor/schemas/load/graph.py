"""Turning the schemas of one document into nodes."""

from functools import partial
from typing import Any

from monitor.schemas.digests import ANYTHING, NOTHING, assign_digests, assign_leaf_digest
from monitor.schemas.load.drafts import keywords_of, significant
from monitor.schemas.load.referenced import Referenced
from monitor.schemas.load.references import References, component_name, reference_in
from monitor.schemas.load.subtypes import Subtypes, is_base
from monitor.schemas.node import (
    LISTS,
    MAPS,
    SINGLE,
    SUBTYPES,
    UNRESOLVED,
    Node,
    mapped,
    only_member,
)

_HOLDS_SCHEMAS = SINGLE | LISTS | MAPS


class Graph:
    """Each schema is read once, however often it is referred to, and without recursion."""

    def __init__(self, document: Any, ignored: frozenset[str] = frozenset()) -> None:
        """`ignored` are annotations that the caller compares in a way of its own."""
        self._ignored = ignored
        self.references = References(document)
        self.referenced = Referenced(self.references)
        self._subtypes = Subtypes(document, self.references)
        #: The references met so far that lead nowhere, or out of the document.
        self.unresolved: set[str] = set()
        # By the schema's id. Holding the schema keeps that id from being used again.
        self._nodes: dict[int, tuple[Any, Node]] = {}
        self._leaves: dict[tuple[str, str], Node] = {}
        self._unlinked: list[Node] = []

    def node(self, schema: Any) -> Node:
        """`schema` is any schema whose references point into this graph's document."""
        root = self._node("", schema)
        while self._unlinked:
            node = self._unlinked.pop()
            link = partial(self._node, node.owner)
            for keyword in sorted(_HOLDS_SCHEMAS.intersection(node)):
                node[keyword] = mapped(keyword, node[keyword], link)
        return assign_digests(root)

    def _node(self, owner: str, schema: Any) -> Node:
        aliases: dict[int, Any] = {}
        while isinstance(schema, dict) and id(schema) not in self._nodes:
            keywords = significant(schema, self._ignored)
            if len(keywords) != 1:
                break
            aliases[id(schema)] = schema
            if (reference := reference_in(schema)) is not None:
                schema, owner = self.references.target(reference), component_name(reference)
                if schema is None or id(schema) in aliases:
                    self.unresolved.add(reference)
                    return self._leaf({UNRESOLVED: reference}, "")
            elif (member := only_member(schema, *keywords)) is not None:
                schema = member
            else:
                break
        node = self._read(schema, owner)
        for key, alias in aliases.items():
            self._nodes[key] = alias, node
        return node

    def _read(self, schema: Any, owner: str) -> Node:
        if not isinstance(schema, dict):
            return NOTHING if schema is False else ANYTHING
        if id(schema) in self._nodes:
            return self._nodes[id(schema)][1]
        keywords = keywords_of(schema, self._ignored, self.referenced)
        if is_base(schema) and (subtypes := self._subtypes.of(schema)):
            keywords[SUBTYPES] = subtypes
        if _HOLDS_SCHEMAS.isdisjoint(keywords):
            return self._leaf(keywords, owner)
        node = Node(keywords, owner)
        node.discriminated = "discriminator" in schema
        self._nodes[id(schema)] = schema, node
        self._unlinked.append(node)
        return node

    def _leaf(self, keywords: dict[str, Any], owner: str) -> Node:
        """Most schemas are one of a few, such as a plain string, so those are shared."""
        key = owner, repr(keywords)
        if key not in self._leaves:
            self._leaves[key] = Node(keywords, owner)
            assign_leaf_digest(self._leaves[key])
        return self._leaves[key]
