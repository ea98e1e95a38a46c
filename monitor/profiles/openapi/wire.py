"""What differs in a document, but is the same once it is sent: parameters are only text."""

import json
from collections.abc import Mapping
from typing import Any

from monitor.profiles.openapi.operation import Parameter
from monitor.schemas.alternatives import Alternatives
from monitor.schemas.compare.gaps import Context
from monitor.schemas.load.annotations import DEFAULT
from monitor.schemas.node import ANNOTATIONS, Node, as_json, in_place
from monitor.schemas.shape import Shape

_SCALARS = ("string", "number", "boolean")
_STRING_LIMITS = ("enum", "pattern", "format", "minLength", "maxLength")
EXPLODED = "form, exploded"

Parameters = Mapping[str, Parameter]


def ungrouped(old: Parameters, new: Parameters) -> tuple[Parameters, Parameters]:
    """An exploded object is sent as one parameter for each property, and its own name never is.

    So an object that only one side has is taken apart, if the other side has any of its parts.
    """
    before = {key: _parts(each) for key, each in old.items() if key not in new}
    after = {key: _parts(each) for key, each in new.items() if key not in old}
    old_keys, new_keys = set(old).union(*before.values()), set(new).union(*after.values())
    return _apart(old, before, new_keys), _apart(new, after, old_keys)


def are_both_bytes(media_type: str, old: Node, new: Node) -> bool:
    """For a file, 3.0 writes a string of the format `binary`, and 3.1 writes no schema."""
    binary = {"type": ["string"], "format": "binary"}
    return "json" not in media_type and all(not each or dict(each) == binary for each in (old, new))


def spelling(alternatives: Alternatives, schema: Node, style: str, allows_reserved: bool) -> object:
    """Equal for two styles that write each of the schema's values alike."""
    name, _, exploded = style.partition(", ")
    plain = "form" if name.endswith("Delimited") or name == "deepObject" else name
    types = _types(alternatives, schema)
    has_text = any(each.type in ("string", "object") for each in _with_items(alternatives, schema))
    return (
        not types.isdisjoint(_SCALARS) and plain,
        "array" in types and (name if name == "simple" else f"{plain}*" if exploded else name),
        "object" in types and (f"{plain}*" if exploded else name),
        has_text and allows_reserved,
    )


def part_types(alternatives: Alternatives, schema: Node) -> list[str]:
    """The media types of a form's property that has no `contentType`."""
    shapes = _with_items(alternatives, schema)
    if not schema or any("binary" in each.given("format") for each in shapes):
        return ["application/octet-stream"]
    return ["application/json" if any(each.type == "object" for each in shapes) else "text/plain"]


def properties(schema: Node) -> dict[str, Node]:
    return {name: e for part in in_place(schema) for name, e in part.get("properties", {}).items()}


def as_text(alternatives: Alternatives, source: Node, target: Node) -> tuple[Node, Node]:
    """The two schemas, changed so that the target takes what is spelt like one of its values.

    One value is also a list of one, and `1` is also `"1"`.
    """
    own, wanted = _types(alternatives, source), _types(alternatives, target)
    lists = [shape for shape in alternatives.of(target) if shape.type == "array"]
    if "array" in own and not lists:
        return _unlisted(alternatives, source, target)
    taken = [target, *_spelt_alike(alternatives, source, target)]
    for shape in lists:
        item = alternatives.member(shape, 0)
        if not own.isdisjoint(_SCALARS) and shape.min_size <= 1 <= shape.max_size:
            alone = [item, *_spelt_alike(alternatives, source, item)]
            alone = [_annotated(alternatives, each, shape) for each in alone]
            taken = alone if wanted == {"array"} and "array" not in own else taken + alone
        if "array" in own and len(lists) == len(shape.parts) == 1 and not shape.prefix_length:
            theirs = [s for s in alternatives.of(source) if s.type == "array"]
            items = alternatives.join("anyOf", (alternatives.member(s, 0) for s in theirs))
            if alike := _spelt_alike(alternatives, items, item):
                wider = alternatives.join("anyOf", [item, *alike])
                taken[0] = alternatives.schema({**target, "items": wider})
    return _not_null(alternatives, source, wanted), alternatives.join("anyOf", taken)


def differs_as_text(context: Context, target: Node, value: Any) -> bool:
    """False for an example such as `1`, if the target takes `"1"` and names no format."""
    if not isinstance(value, int | float):
        return True
    has_format = any(shape.given("format") for shape in context.alternatives.of(target))
    return has_format or not context.validator.accepts(target, json.dumps(value))


def _parts(group: Parameter) -> Parameters:
    schemas = list(in_place(group.schema, ("allOf",))) if group.style == EXPLODED else []
    required = {name for each in schemas for name in each.get("required", ()) if group.required}
    location = "query" if group.location == "querystring" else group.location
    return {
        f"{location} {name}": group._replace(
            location=location, name=name, required=name in required, schema=schema
        )
        for each in schemas
        for name, schema in each.get("properties", {}).items()
    }


def _apart(given: Parameters, groups: Mapping[str, Parameters], theirs: set[str]) -> Parameters:
    found = dict(given)
    for key, parts in groups.items():
        if not theirs.isdisjoint(parts):
            del found[key]
            found = {**parts, **found}
    return found


def _types(alternatives: Alternatives, node: Node) -> set[str]:
    return {shape.type for shape in alternatives.of(node)}


def _with_items(alternatives: Alternatives, node: Node) -> list[Shape]:
    shapes = alternatives.of(node)
    items = (alternatives.member(each, 0) for each in shapes if each.type == "array")
    return [*shapes, *(shape for item in items for shape in alternatives.of(item))]


def _not_null(alternatives: Alternatives, source: Node, wanted: set[str]) -> Node:
    """Text has no null. Frameworks mark a parameter as nullable when it may be left out."""
    own = _types(alternatives, source)
    if "null" in wanted or "null" not in own or len(own) == 1:
        return source
    return alternatives.join(
        "allOf", [source, alternatives.schema({"type": sorted(own - {"null"})})]
    )


def _unlisted(alternatives: Alternatives, source: Node, target: Node) -> tuple[Node, Node]:
    """For a list that became one value: only a list of two or more shows the loss."""
    lists = [shape for shape in alternatives.of(source) if shape.type == "array"]
    if len(lists) == len(alternatives.of(source)) and all(shape.max_size <= 1 for shape in lists):
        return alternatives.join("anyOf", (alternatives.member(s, 0) for s in lists)), target
    several = alternatives.join("allOf", [source, alternatives.schema({"minItems": 2})])
    return several if "array" in _types(alternatives, several) else source, target


def _spelt_alike(alternatives: Alternatives, source: Node, target: Node) -> list[Node]:
    """Schemas for those values of the source's other types that the target takes as text."""
    shapes = alternatives.of(target)
    missing = _types(alternatives, source).intersection(_SCALARS) - {shape.type for shape in shapes}
    if not missing:
        return []
    if text := next(filter(_is_any_string, shapes), None):
        return [_annotated(alternatives, alternatives.schema({"type": sorted(missing)}), text)]
    listed = [
        value
        for shape in shapes
        if shape.type in _SCALARS and (shape.listed or shape.type == "boolean")
        for value in alternatives.all_values(shape) or ()
    ]
    others = [_other_spelling(value) for value in listed]
    if not (others := [each for each in others if each is not None]):
        return []
    return [_annotated(alternatives, alternatives.schema({"enum": others}), shapes[0])]


def _annotated(alternatives: Alternatives, node: Node, like: Shape) -> Node:
    """With the default and the deprecation of what it is another spelling of."""
    noted = {keyword: min(values) for keyword, values in like.annotations.items()}
    default = json.loads(noted.get(DEFAULT, "null"))
    if isinstance(default, list) and len(default) == 1:
        noted[DEFAULT] = as_json(default[0])
    return alternatives.schema({**node, ANNOTATIONS: noted}) if noted else node


def _is_any_string(shape: Shape) -> bool:
    return (
        shape.type == "string" and not shape.excluded and not any(map(shape.given, _STRING_LIMITS))
    )


def _other_spelling(value: Any) -> Any:
    if not isinstance(value, str):
        return json.dumps(value)
    if value.isascii() and value.isdecimal() and len(value) < 20:
        return int(value)
    return {"true": True, "false": False}.get(value)
