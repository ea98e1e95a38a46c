"""Documents that are split where OpenAPI allows no `$ref`, as bundlers and many teams do."""

import re
from collections.abc import Iterable
from typing import Any

from monitor.profiles.openapi import OPERATION, WEBHOOK
from monitor.profiles.openapi.document import METHODS
from monitor.profiles.openapi.prose import without_prose
from monitor.schemas.load.bundling import join
from monitor.schemas.load.references import References
from monitor.text.jsonvalues import Raw, mapping, text
from monitor.text.linked_files import Files

#: A key of a joined document: by a pattern of the findings that it hides, each `$ref` that failed.
HIDDEN = "x-hidden-findings"

_SECTIONS = ("info", "servers", "security", "paths", "webhooks", "components")
_SWAGGER_SECTIONS = ("definitions", "parameters", "responses", "securityDefinitions")
_MAX_HOPS = 32


def joined(root: Raw, files: Files) -> Raw | set[str]:
    """One document of all its files, or else the URLs to fetch first."""
    whole = join(root, files, without_prose)
    return whole if isinstance(whole, set) else _without_unread_paths(inlined(whole))


def inlined(root: Raw) -> Raw:
    """With each section, operation and list in place. Only copies are changed, so nothing loops."""
    references = References(root)

    def resolved(value: Any) -> Any:
        found = value
        for _ in range(_MAX_HOPS):
            if not _reference(found):
                return found
            target = references.target(found["$ref"])
            if not isinstance(target, dict | list):
                return found
            beside = {key: each for key, each in found.items() if key != "$ref"}
            found = target | beside if isinstance(target, dict) else target
        return value

    def with_fields(value: Any, fields: Iterable[str]) -> Any:
        if not isinstance(value, dict):
            return value
        return value | {key: resolved(value[key]) for key in fields if key in value}

    def path_item(given: Any) -> Any:
        item = with_fields(resolved(given), ("parameters", *METHODS))
        methods = mapping(item).keys() & METHODS
        operations = {key: with_fields(item[key], ("parameters", "responses")) for key in methods}
        return item | operations if operations else item

    whole: Raw = with_fields(root, (*_SECTIONS, *_SWAGGER_SECTIONS))
    if components := mapping(whole.get("components")):
        whole["components"] = with_fields(components, components)
    references = References(whole)
    for section in ("paths", "webhooks"):
        if items := mapping(whole.get(section)):
            whole[section] = {k: v if k[:2] == "x-" else path_item(v) for k, v in items.items()}
    return whole


def _without_unread_paths(root: Raw) -> Raw:
    """What they hold is neither withdrawn nor compared, and the other paths are."""
    hidden = {}
    for section, kind in (("paths", OPERATION), ("webhooks", WEBHOOK)):
        items = mapping(root.get(section))
        if _reference(items):
            hidden[f"{kind}:*"] = items.pop("$ref")
        for name, item in list(items.items()):
            if name.startswith("x-"):
                continue
            path = re.sub(r"\{[^{}]*\}", "{*}", name)
            if _reference(item):
                id_ = f"* {path}" if kind == OPERATION else name
                hidden[f"{kind}:{id_}"] = items.pop(name)["$ref"]
                continue
            for method in (each for each in METHODS if _reference(mapping(item).get(each))):
                id_ = f"{method.upper()} {path}" if kind == OPERATION else name
                hidden[f"{kind}:{id_}"] = item.pop(method)["$ref"]
    return root | {HIDDEN: hidden}


def _reference(value: Any) -> str:
    return text(mapping(value).get("$ref"))
