"""OpenAPI's `readOnly` and `writeOnly`: a schema as it applies in one direction."""

from functools import partial

from monitor.model.difference import Direction
from monitor.schemas.budget import Budget
from monitor.schemas.digests import assign_digests
from monitor.schemas.node import IN_PLACE, Node, in_place, mapped

Names = frozenset[str]


class OneWay:
    """Takes the properties that never travel this way out of `properties` and `required`."""

    def __init__(self, direction: Direction, budget: Budget) -> None:
        self._flag = "readOnly" if direction == "input" else "writeOnly"
        self._budget = budget
        self._copies: dict[tuple[Node, Names], Node] = {}
        self._unfilled: list[tuple[Node, Node, Names]] = []

    def view(self, node: Node) -> Node:
        root = self._copy(frozenset(), node)
        while self._unfilled:
            self._budget.spend()
            self._fill(*self._unfilled.pop())
        return assign_digests(root)

    def _copy(self, hidden: Names, node: Node) -> Node:
        """`hidden` is what the schemas that apply to the same value have taken out."""
        if not node.one_way and not hidden:
            return node
        if (node, hidden) not in self._copies:
            copy = self._copies[node, hidden] = Node(owner=node.owner)
            copy.discriminated = node.discriminated
            self._unfilled.append((copy, node, hidden))
        return self._copies[node, hidden]

    def _fill(self, copy: Node, node: Node, hidden: Names) -> None:
        hidden |= {
            name
            for part in in_place(node, ("allOf",))
            for name, schema in part.get("properties", {}).items()
            if schema.one_way and self._is_flagged(schema)
        }
        for keyword, value in node.items():
            if keyword == "properties":
                value = {name: each for name, each in value.items() if name not in hidden}
            elif keyword == "required":
                value = [name for name in value if name not in hidden]
            elif keyword in ("readOnly", "writeOnly"):
                continue
            # A condition that asks for a hidden property must not turn into one that always holds.
            inherits = keyword in IN_PLACE and keyword not in ("if", "not")
            if value or keyword not in ("properties", "required"):
                change = partial(self._copy, hidden if inherits else frozenset())
                copy[keyword] = mapped(keyword, value, change)

    def _is_flagged(self, schema: Node) -> bool:
        """Also where the flag is on all that it may be but null."""
        for part in in_place(schema, ("allOf",)):
            others = [each for each in part.get("anyOf", ()) if each.get("type") != ["null"]]
            if self._flag in part or (others and all(self._flag in each for each in others)):
                return True
        return False
