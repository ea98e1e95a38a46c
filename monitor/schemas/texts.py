"""Every text in a schema that a client may show a model."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from monitor.schemas import words
from monitor.schemas.cycles import components
from monitor.schemas.node import as_json
from monitor.schemas.references import References, component_name, reference_in
from monitor.schemas.spelling import MEANINGFUL

#: After this many places, a shared definition that has been read is not read again elsewhere.
MAX_PLACES = 10_000

Raw = dict[str, Any]

_DEFINITIONS = ("$defs", "definitions")
_NOT_TEXT = {"$schema", "$id", "$anchor", "$dynamicAnchor", "discriminator", *_DEFINITIONS}
_STEPS = {
    "items": "[]",
    "additionalItems": "[]",
    "unevaluatedItems": "[]",
    "additionalProperties": ".*",
    "unevaluatedProperties": ".*",
    "propertyNames": ".(key)",
} | {keyword: f"({keyword})" for keyword in ("contains", "not", "if", "then", "else")}
_TYPE_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)


def texts(schema: Any, name: str = "", *, blank_descriptions: bool = False) -> dict[str, str]:
    """By place and keyword, as in `items[].price description`. `name` is the schema's own.

    A definition's texts stand where it is used, so moving or inlining it changes no key. One that
    is recursive stands at the shortest path to it, and one that is unused under `$defs.NAME`.
    With `blank_descriptions`, each place that has no description has an empty one.
    """
    if not isinstance(schema, dict):
        return {}
    reader = _Reader(schema)
    reader.read("", name, schema)
    while reader.definitions:
        title, definition = reader.definitions.popleft()
        if id(definition) not in reader.seen:
            reader.read("$defs" + words.name_step(title), title, definition)
    found = dict.fromkeys(reader.descriptions if blank_descriptions else (), "")
    for key, ranked in sorted(reader.found.items()):
        # Where several texts share a place, the one outside any `$ref` comes first.
        for number, text in enumerate(dict.fromkeys(text for _, text in sorted(ranked)), 1):
            found[key if number == 1 else f"{key} ({number})"] = text
    return found


class _Reader:
    def __init__(self, root: Raw) -> None:
        self._references = References(root)
        self._places = 0
        self.found: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self.seen: set[int] = set()
        #: The key that the description of each place has, or would have.
        self.descriptions: list[str] = []
        self.definitions: deque[tuple[str, Raw]] = deque()
        self._recursive: set[int] = set()
        self._below: dict[int, list[tuple[str, str, Raw]]] = {}
        self._schemas: dict[int, Raw] = {}

    def read(self, path: str, name: str, start: Raw) -> None:
        self._schemas[id(start)] = start
        for group in components(id(start), self._unexplored):
            if len(group) > 1 or any(id(s) == group[0] for *_, s in self._below[group[0]]):
                self._recursive.update(group)
        pending = deque([(path, (name, name), start, 0)])
        while pending:
            path, names, schema, depth = pending.popleft()
            self._places += 1
            if id(schema) not in self.seen:
                self.definitions += _definitions(schema)
            elif id(schema) in self._recursive or self._places > MAX_PLACES:
                continue
            self.seen.add(id(schema))
            self.descriptions.append(f"{words.path([path])} description".lstrip())
            for label, text in _own_texts(schema, names):
                self.found[f"{words.path([path])} {label}".lstrip()].append((depth, text))
            for step, name, below in self._below[id(schema)]:
                if step:
                    pending.append((words.short(path + step, 300), (name, name), below, 0))
                else:
                    # At once, so that a `$ref` does not make a path count as longer.
                    pending.appendleft((path, (names[0], name), below, depth + 1))

    def _unexplored(self, key: int) -> list[int]:
        if key in self._below:
            return []
        below = [each for each in self._parts(self._schemas[key]) if isinstance(each[2], dict)]
        self._below[key] = below
        self._schemas.update((id(schema), schema) for *_, schema in below)
        return [id(schema) for *_, schema in below]

    def _parts(self, schema: Raw) -> Iterator[tuple[str, str, Any]]:
        """The step to each schema within, the name that it goes by, and the schema."""
        if (reference := reference_in(schema)) is not None:
            yield "", component_name(reference), self._references.target(reference)
        for keyword, value in sorted(schema.items()):
            if keyword == "properties" and isinstance(value, dict):
                yield from ((words.name_step(name), name, value[name]) for name in sorted(value))
            elif keyword in ("patternProperties", "dependentSchemas", "dependencies"):
                for key in sorted(value) if isinstance(value, dict) else ():
                    yield f"({words.short(key)})", "", value[key]
            elif keyword in ("prefixItems", "items") and isinstance(value, list):
                yield from ((f"[{index}]", "", each) for index, each in enumerate(value))
            elif keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, list):
                is_choice = keyword != "allOf" and sum(not _is_null(each) for each in value) > 1
                yield from ((self._variant(each) if is_choice else "", "", each) for each in value)
            elif keyword in _STEPS:
                yield _STEPS[keyword], "", value

    def _variant(self, branch: Any) -> str:
        """A step for one of several branches that does not depend on their order."""
        branch = self._resolved(branch)
        if len(values := _values(branch)) == 1:
            return f"({words.literal(values[0])})"
        properties = branch.get("properties")
        for name in sorted(properties) if isinstance(properties, dict) else ():
            if len(values := _values(self._resolved(branch["properties"][name]))) == 1:
                return f"({words.short(name)}={words.literal(values[0])})"
        return f"({words.short(branch['type'])})" if isinstance(branch.get("type"), str) else ""

    def _resolved(self, schema: Any) -> Raw:
        for _ in range(8):
            if isinstance(schema, dict) and (reference := reference_in(schema)) is not None:
                schema = self._references.target(reference)
        return schema if isinstance(schema, dict) else {}


def _is_null(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "null"


def _definitions(schema: Raw) -> Iterator[tuple[str, Raw]]:
    for keyword in _DEFINITIONS:
        if isinstance(given := schema.get(keyword), dict):
            yield from ((key, given[key]) for key in sorted(given) if isinstance(given[key], dict))


def _values(schema: Raw) -> list[Any]:
    listed = schema["enum"] if isinstance(schema.get("enum"), list) else []
    return [schema["const"]] if "const" in schema and not listed else listed


def _own_texts(schema: Raw, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for value in _values(schema):
        if value is not None:
            yield f"enum {words.literal(value)}", _text(value)
    for keyword, value in schema.items():
        if keyword in MEANINGFUL or keyword in _NOT_TEXT or value is None:
            continue
        if keyword in ("example", "examples"):
            several = keyword == "examples" and isinstance(value, list)
            if examples := sorted(map(_text, value if several else [value])):
                yield "examples", "\n".join(examples)
        elif keyword == "default":
            yield keyword, _text(value)
        elif keyword == "title" and isinstance(value, str) and _is_name(value, names, schema):
            continue
        elif value and not isinstance(value, int | float):
            # Clients pass on keywords that they do not know, such as `$comment` and `x-hint`.
            yield words.name_step(keyword)[1:], _text(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def _is_name(title: str, names: tuple[str, ...], schema: Raw) -> bool:
    """`Repo Path` for `repo_path`, or the name of a class, which stays when its `$ref` goes."""
    if _TYPE_NAME.fullmatch(title) and ("properties" in schema or "enum" in schema):
        return True
    return _letters(title) in map(_letters, names)


def _letters(name: str) -> str:
    return re.sub(r"[ _.-]", "", name).lower()
