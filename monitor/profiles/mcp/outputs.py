"""The output schemas that version 1 of the TypeScript SDK cannot compile, and so lists no tool."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.profiles.mcp import metaschemas
from monitor.schemas.load.references import References
from monitor.text import jsontext

#: Ajv compiles a definition only where it is used.
_COMPILED = metaschemas.APPLICATORS_7 - {"definitions"}
_BUILT_IN = "http://json-schema.org/draft-07/schema"

_ESCAPE = (
    r"\\(?:[pPu]\{[\w=]+\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|[bfnrtv0/^$\\.*+?()[\]{}|])"
)
_SET = r"\\[dDsSwW]"
_MEMBER = rf"(?:{_ESCAPE}|\\-|[^\]\\])"
#: One part of a JavaScript expression with the flag `u`, which forbids needless escapes.
_TOKEN = re.compile(
    rf"\[\^?+(?:{_SET}(?!-[^\]])|{_MEMBER}(?:-{_MEMBER}|(?!-[^\]])))*+\]"
    rf"|{_ESCAPE}|{_SET}|\\[B1-9k]|\{{\d+(?:,\d*)?\}}|\((?:\?(?:<?[=!]|<|[ims-]*:)|(?!\?))|[^\\[\]{{}}(]"
)


def faults(schema: Any) -> Iterator[str]:
    """Each as in `outputSchema.properties.a.type is "int"`."""
    references, pending, seen = References(schema), [("outputSchema.", schema)], set()
    while pending:
        start, root = pending.pop()
        for path, node in metaschemas.subschemas(root, _COMPILED, start):
            if id(node) in seen:
                if node is root:
                    break
                continue
            seen.add(id(node))
            yield from (path + each for each in _of_node(node))
            reference = node.get("$ref")
            if isinstance(reference, str) and not reference.startswith(_BUILT_IN):
                if (target := references.target(reference)) is None:
                    yield f"{path}$ref {jsontext.brief(reference, 80)} leads nowhere"
                pending.append((f"outputSchema{reference.lstrip('#').replace('/', '.')}.", target))


def _of_node(node: metaschemas.Schema) -> Iterator[str]:
    yield from metaschemas.invalid_keywords(node, metaschemas.COMPILED_DRAFT_7)
    if "nullable" in node and not node.get("type"):
        yield "nullable has no type beside it"
    if isinstance(pattern := node.get("pattern"), str) and not _is_javascript(pattern):
        yield f"pattern {jsontext.brief(pattern, 40)} is not valid in JavaScript, with the flag u"


def _is_javascript(pattern: str) -> bool:
    at = depth = 0
    while depth >= 0 and (token := _TOKEN.match(pattern, at)):
        depth += (token[0][0] == "(") - (token[0] == ")")
        at = token.end()
    return at == len(pattern) and depth == 0
