"""Digests of nodes. Two nodes with the same digest allow the same values, and say the same."""

from hashlib import blake2b
from typing import Any

from monitor.schemas.cycles import components
from monitor.schemas.node import ANNOTATIONS, LISTS, MAPS, SINGLE, Node, children

#: How often the digests within a cycle are refined, which keeps the work linear.
_ROUNDS = 12


def digest_of(value: Any) -> str:
    return blake2b(ascii(value).encode(), digest_size=16).hexdigest()


def assign_digests(root: Node) -> Node:
    """Give a digest to each node that `root` leads to. None of them may change afterwards."""
    if root.digest:
        return root
    for group in components(root, lambda node: [n for n in children(node) if not n.digest]):
        below = [child for node in group for child in children(node)]
        one_way = any(child.one_way for child in below) or any(map(_is_one_way, group))
        annotated = any(n.annotated for n in below) or any(ANNOTATIONS in n for n in group)
        if len(group) > 1 or not all(child.digest for child in below):
            _digest_cycle(group)
        else:
            group[0].digest = _content(group[0])
        for node in group:
            node.one_way, node.annotated = one_way, annotated
    return root


def assign_leaf_digest(node: Node) -> None:
    """As `assign_digests`, and quicker, for a node that holds no schema."""
    node.digest = digest_of(sorted(node.items()))
    node.one_way, node.annotated = _is_one_way(node), ANNOTATIONS in node


def _is_one_way(node: Node) -> bool:
    return "readOnly" in node or "writeOnly" in node


def _content(node: Node) -> str:
    content = []
    for keyword in sorted(node):
        value = node[keyword]
        if keyword in MAPS:
            value = sorted([(name, each.digest) for name, each in value.items()])
        elif keyword in SINGLE:
            value = value.digest
        elif keyword in LISTS:
            value = [each.digest for each in value]
            if keyword != "prefixItems":
                value.sort()
        content.append((keyword, value))
    return digest_of(content)


def _digest_cycle(group: list[Node]) -> None:
    """Refine the digests until they tell no more nodes apart, so that names play no part."""
    distinct = 1
    for _ in range(_ROUNDS):
        digests = _refine(group)
        if len(set(digests)) == distinct:
            break
        distinct = len(set(digests))
    else:
        # Positions tell all nodes apart. A re-spelling then gets another digest, and is compared.
        for position, node in enumerate(group):
            node.digest = str(position)
        digests = _refine(group)
    cycle = digest_of(sorted(set(digests)))
    for node in group:
        node.digest = digest_of((node.digest, cycle))
        node.cyclic = True


def _refine(group: list[Node]) -> list[str]:
    digests = [digest_of((node.digest, _content(node))) for node in group]
    for node, digest in zip(group, digests, strict=True):
        node.digest = digest
    return digests


ANYTHING = assign_digests(Node())
NOTHING = assign_digests(Node({"not": ANYTHING}))
