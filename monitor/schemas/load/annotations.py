"""What a schema says that no value can show: its default, its deprecation, and all that is unknown.

A keyword is left out only if it is listed here as harmless, so one that is new to us is compared.
"""

from typing import Any

from monitor.schemas.load.referenced import Referenced
from monitor.schemas.load.references import component_name
from monitor.schemas.load.subtypes import mapped_reference
from monitor.schemas.node import as_json
from monitor.text.jsonvalues import Raw, mapping, sequence, text
from monitor.text.strings import clip, printable

#: These, and `x-…`, are for people and for code generators.
PROSE = frozenset(
    {"title", "summary", "description", "markdownDescription", "$comment", "externalDocs", "tags"}
    | {"example", "examples", "enumNames", "enumDescriptions", "errorMessage"}
)
#: These name a schema or its draft, or hold schemas that count where a `$ref` uses them.
ADDRESSES = frozenset(
    {"$schema", "$vocabulary", "$id", "id", "$anchor", "$dynamicAnchor", "$defs", "definitions"}
)
HARMLESS = PROSE | ADDRESSES

DEFAULT = "default"
DEPRECATED = "deprecated"
DISCRIMINATOR = "discriminator"
#: Followed by a value of the discriminator, for the schema that its `mapping` gives that value.
MAPPED = "discriminator value "
#: The names of a union's variants, which are its tags if it has no `mapping`.
VARIANTS = "discriminator variants"
SUNSET_KEYS = ("x-sunset", "x-sunset-date", "x-sunset-at", "x-sunsetDate", "x-removal-date")

#: By keyword, its value as JSON.
Annotations = dict[str, str]


def is_harmless(keyword: str) -> bool:
    return keyword in HARMLESS or keyword.startswith(("x-", "X-"))


def sunset(given: Raw) -> str:
    dates = (*map(given.get, SUNSET_KEYS), mapping(given.get("x-github")).get("removalDate"))
    return clip(printable(next(filter(None, map(text, dates)), "")), 40)


def annotations_of(schema: Raw, keywords: list[str], referenced: Referenced) -> Annotations:
    """`keywords` are those of `schema` that were not read as limits on its values."""
    found = {}
    for keyword in sorted(keywords):
        value = schema[keyword]
        if keyword == DEPRECATED:
            if value not in (None, False, "false"):
                found[keyword] = sunset(schema)
        elif keyword == DISCRIMINATOR:
            found.update(_discriminator(value))
            if not mapping(value).get("mapping"):
                branches = map(mapping, sequence(schema.get("oneOf") or schema.get("anyOf")))
                names = {component_name(text(each.get("$ref"))) for each in branches}
                found[VARIANTS] = as_json(sorted(names))
        elif not _says_nothing(keyword, value, schema):
            # A default is data, in which `$ref` is a name like any other.
            behind = "" if keyword == DEFAULT else referenced.described(value)
            found[keyword] = as_json(value) + behind
    return found


def _says_nothing(keyword: str, value: Any, schema: Raw) -> bool:
    """Besides null, what springdoc and Springfox write for "not set"."""
    if keyword == DEFAULT and value == "":
        return schema.get("type") in ("integer", "number", "boolean", "array", "object")
    return value is None or (keyword, value) in ((DEFAULT, "##default"), ("allowEmptyValue", False))


def _discriminator(value: Any) -> Annotations:
    """Swagger 2.0 gives only the property's name."""
    given = value if isinstance(value, dict) else {"propertyName": value}
    found = {
        MAPPED + as_json(tag): as_json(mapped_reference(target).rpartition("/")[2])
        for tag, target in sorted(mapping(given.get("mapping")).items())
    }
    for key in sorted(given):
        if key != "mapping" and not is_harmless(key):
            found[DISCRIMINATOR if key == "propertyName" else key] = as_json(given[key])
    return found
