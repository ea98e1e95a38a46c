"""Whether the official clients would take a listing. One bad entry makes them refuse its list.

The rules are those of the TypeScript SDK, which is stricter than Python's: it also refuses null.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from monitor.mcp import PROMPTS, RESOURCES, TEMPLATES, TOOLS, ListKind
from monitor.mcp.client import STATELESS_VERSION
from monitor.text import jsontext
from monitor.text.jsonvalues import text_at
from monitor.text.strings import clip


class _Shape(NamedTuple):
    type: str
    required: bool = False
    fields: "dict[str, _Shape] | None" = None
    #: Of each item of an array, or each value of an object.
    each: "_Shape | None" = None
    values: tuple[str, ...] = ()


_TEXT, _FLAG, _OBJECT = _Shape("string"), _Shape("boolean"), _Shape("object")
_NAME = _Shape("string", required=True)
_COMMON = {
    "name": _NAME,
    "title": _TEXT,
    "description": _TEXT,
    "_meta": _OBJECT,
    "icons": _Shape("array", each=_Shape("object", fields={"src": _NAME})),
}
_SCHEMA = {
    "type": _Shape("string", required=True, values=("object",)),
    "properties": _Shape("object", each=_OBJECT),
    "required": _Shape("array", each=_TEXT),
}
_HINTS = {f"{hint}Hint": _FLAG for hint in ("readOnly", "destructive", "idempotent", "openWorld")}
_TASKS = {"taskSupport": _Shape("string", values=("forbidden", "optional", "required"))}
_ARGUMENT = _Shape("object", fields={"name": _NAME, "description": _TEXT, "required": _FLAG})
_RESOURCE = _COMMON | {"mimeType": _TEXT, "annotations": _OBJECT}
_FIELDS = {
    TOOLS: _COMMON
    | {
        "inputSchema": _Shape("object", required=True, fields=_SCHEMA),
        "outputSchema": _Shape("object", fields=_SCHEMA),
        "annotations": _Shape("object", fields=_HINTS | {"title": _TEXT}),
        "execution": _Shape("object", fields=_TASKS),
    },
    PROMPTS: _COMMON | {"arguments": _Shape("array", each=_ARGUMENT)},
    TEMPLATES: _RESOURCE | {"uriTemplate": _NAME},
    RESOURCES: _RESOURCE | {"uri": _NAME, "size": _Shape("number")},
}


def faults(kind: ListKind, entry: Any, protocol_version: str) -> Iterator[str]:
    """Each as in `read_file: inputSchema.type is missing`."""
    fields = _FIELDS[kind]
    if kind == TOOLS and protocol_version >= STATELESS_VERSION:
        # From this version on, an output may be any JSON value.
        fields = fields | {"outputSchema": _OBJECT}
    name = clip(text_at(entry, kind.id_key), 80) or f"an entry of {kind.key}"
    for path, fault in _faults(_Shape("object", fields=fields), entry, ""):
        yield f"{name}: {clip(path.removeprefix('.'), 120) or 'it'} {fault}"


def _faults(shape: _Shape, value: Any, path: str) -> Iterator[tuple[str, str]]:
    if jsontext.type_name(value) != shape.type or (shape.values and value not in shape.values):
        article = "an" if shape.type in ("object", "array") else "a"
        wanted = " or ".join(f'"{each}"' for each in shape.values) or f"{article} {shape.type}"
        yield path, f"is {jsontext.brief(value, 40)}, not {wanted}"
        return
    for key, inner in (shape.fields or {}).items():
        if key in value:
            yield from _faults(inner, value[key], f"{path}.{key}")
        elif inner.required:
            yield f"{path}.{key}", "is missing"
    if shape.each:
        for step, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from _faults(shape.each, item, f"{path}.{step}")
