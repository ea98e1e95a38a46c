"""Whether the official clients would take a listing. One bad entry makes them refuse its list.

A list is at fault if the Python SDK, or version 1 or 2 of the TypeScript SDK, refuses it or drops
an entry. tests/mcp/test_official_clients.py holds these rules to theirs.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from monitor.mcp import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Entries, ListKind
from monitor.mcp.client import STATELESS_VERSION
from monitor.model.observation import Finding, Outcome, Revised
from monitor.model.terms import Rule, Term
from monitor.profiles.mcp import metaschemas, outputs
from monitor.profiles.mcp.faults import failed_check
from monitor.secrets.masking import MASK
from monitor.text import jsontext
from monitor.text.jsonvalues import text_at
from monitor.text.strings import clip

_HEADER = "x-mcp-header"
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)|.*\[volatile].*")


class _Shape(NamedTuple):
    type: str
    required: bool = False
    fields: "dict[str, _Shape] | None" = None
    #: Of each item of an array, or each value of an object.
    each: "_Shape | None" = None
    values: tuple[str, ...] = ()
    #: A further test, and what it wants in words.
    test: tuple[Callable[[Any], Any], str] | None = None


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

_COUNT = _Shape("number", test=(lambda value: value >= 0 and value % 1 == 0, "a whole number"))
_ICON = {
    "mimeType": _TEXT,
    "sizes": _Shape("array", each=_TEXT),
    "theme": _Shape("string", values=("light", "dark")),
}
_ICONS = {"icons": _Shape("array", each=_Shape("object", fields=_ICON))}
_ANNOTATIONS = {
    "audience": _Shape("array", each=_Shape("string", values=("user", "assistant"))),
    "priority": _Shape("number", test=(lambda value: 0 <= value <= 1, "from 0 to 1")),
    "lastModified": _Shape("string", test=(_TIME.fullmatch, "a time with its zone")),
}
_ANNOTATED = _ICONS | {"annotations": _Shape("object", fields=_ANNOTATIONS)}
_DIALECT = _Shape("object", fields={"$schema": _TEXT})
#: What revision 1 did not read of an entry.
_DETAILS = {
    TOOLS: _ICONS | {"inputSchema": _DIALECT, "outputSchema": _DIALECT},
    PROMPTS: _ICONS
    | {"arguments": _Shape("array", each=_Shape("object", fields={"title": _TEXT}))},
    TEMPLATES: _ANNOTATED,
    RESOURCES: _ANNOTATED | {"size": _COUNT},
}
_STATELESS_SCHEMAS = {
    "inputSchema": _Shape("object", required=True, fields={"type": _SCHEMA["type"]}),
    "outputSchema": _OBJECT,
}
_STATELESS_PAGE = {
    "resultType": _Shape("string", required=True, values=("complete",)),
    "ttlMs": _COUNT._replace(required=True),
    "cacheScope": _Shape("string", required=True, values=("public", "private")),
}
_ENTRIES = "form of entries"


def finding(lists: Mapping[ListKind, Entries], protocol_version: str) -> Finding:
    """It has several checks, so that one which fails from day one does not hide the others."""
    faults = _by_check(lists, stateless=protocol_version >= STATELESS_VERSION)
    terms = tuple(Term(Rule.PROMISE, name) for name in faults)
    found = [fault for each in faults.values() for fault in each]
    if found:
        return failed_check(
            "listing",
            found,
            terms,
            [name for name in faults if faults[name]],
            expected="lists in a form that the official clients take",
            fix="Correct these, or use a version of the server without them. "
            "An official client refuses the whole list for one such fault, or drops the tool.",
        )
    if not lists[TOOLS].whole:
        return Finding("check", "listing", Outcome.UNKNOWN, lists[TOOLS].what_came, listed=False)
    return Finding("check", "listing", Outcome.PASS, "well-formed", terms=terms, listed=False)


def revised(listing: Finding) -> Revised:
    """A fault that revision 1 would have told of is told all the same."""
    is_new = listing.fails and _ENTRIES not in listing.failing
    return Revised(2, listing.key) if is_new else Revised(2, listing.key, "form of *")


def _by_check(lists: Mapping[ListKind, Entries], *, stateless: bool) -> dict[str, list[str]]:
    entries, details, schemas, pages = (list[str]() for _ in range(4))
    for kind, listed in lists.items():
        fields = _FIELDS[kind] | (_STATELESS_SCHEMAS if stateless and kind == TOOLS else {})
        for item in listed.items:
            name = clip(text_at(item, kind.id_key), 80) or f"an entry of {kind.key}"
            if malformed := _of_object(name, fields, item):
                entries += malformed
                continue
            details += _of_object(name, _DETAILS[kind], item)
            if kind == TOOLS:
                faults = (
                    _of_headers(item["inputSchema"])
                    if stateless
                    else outputs.faults(item.get("outputSchema"))
                )
                schemas += (f"{name}: {fault}" for fault in faults)
        fields = {"nextCursor": _TEXT, kind.key: _Shape("array")}
        fields |= _STATELESS_PAGE if stateless else {}
        pages += dict.fromkeys(e for p in listed.pages for e in _of_object(kind.method, fields, p))
    return {
        _ENTRIES: entries,
        "form of details": details,
        "form of schemas": schemas,
        "form of pages": pages,
    }


def _of_headers(schema: Any) -> Iterator[str]:
    """An argument that is copied to a header must be reached through `properties` alone."""
    arguments = {id(node) for path, node in metaschemas.subschemas(schema, ["properties"]) if path}
    taken = set()
    for path, node in metaschemas.subschemas(schema, path="inputSchema."):
        if _HEADER not in node:
            continue
        name = text_at(node, _HEADER).lower()
        for is_faulty, fault in (
            (id(node) not in arguments, "is not on an argument"),
            (not _TOKEN.fullmatch(name), "is not a header's name"),
            (node.get("type") not in ("string", "integer", "boolean"), "is on the wrong type"),
            (name in taken, "is used twice"),
        ):
            if is_faulty:
                yield f"{path}{_HEADER} {fault}"
                break
        taken.add(name)


def _of_object(name: str, fields: dict[str, _Shape], value: Any) -> list[str]:
    """Each as in `read_file: inputSchema.type is missing`."""
    return [
        f"{name}: {clip(path.removeprefix('.'), 120) or 'it'} {fault}"
        for path, fault in _faults(_Shape("object", fields=fields), value, "")
    ]


def _faults(shape: _Shape, value: Any, path: str) -> Iterator[tuple[str, str]]:
    # A secret may be an ordinary word, such as `public`.
    is_other = shape.values and value not in (*shape.values, MASK)
    if jsontext.type_name(value) != shape.type or is_other:
        article = "an" if shape.type in ("object", "array") else "a"
        wanted = " or ".join(f'"{each}"' for each in shape.values) or f"{article} {shape.type}"
        yield path, f"is {jsontext.brief(value, 40)}, not {wanted}"
        return
    if shape.test and not shape.test[0](value):
        yield path, f"is {jsontext.brief(value, 40)}, not {shape.test[1]}"
    for key, inner in (shape.fields or {}).items():
        if key in value:
            yield from _faults(inner, value[key], f"{path}.{key}")
        elif inner.required:
            yield f"{path}.{key}", "is missing"
    if shape.each:
        for step, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
            yield from _faults(shape.each, item, f"{path}.{step}")
