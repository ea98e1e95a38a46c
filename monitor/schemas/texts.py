"""Every text in a schema that a client may show a model."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from monitor.schemas import words
from monitor.schemas.cycles import components
from monitor.schemas.load.drafts import MEANINGFUL
from monitor.schemas.load.references import References, component_name, reference_in
from monitor.schemas.node import as_json
from monitor.text.jsonvalues import Raw, mapping, sequence, strings

#: After this many places, a shared definition that has been read is not read again elsewhere.
MAX_PLACES = 10_000
#: The start of the place of a definition that nothing refers to.
UNUSED = "$defs"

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
#: Three words with spaces between, six with `_` or `-`, or a run of a script that has no spaces.
_PROSE = re.compile(
    r"[^\W\d_][,.:;!?]? +[^\W\d_]\S{0,40} +[^\W\d_]"
    r"|[^\W\d_](?:[_-][^\W\d_]{1,20}){5}"
    r"|[^\x00-\u0dff]{10}"
)


class Text(NamedTuple):
    #: `description`, `default`, `enum "fast"`.
    keyword: str
    text: str


def texts_by_place(schema: Any, name: str = "") -> dict[str, list[Text]]:
    """Every place, as in `items[].price`, even one with no text. `name` is the schema's own.

    A definition's texts stand where it is used, so moving or inlining it changes no place. One that
    is recursive stands at the shortest path to it, and one that is unused under `$defs.NAME`.
    """
    if not isinstance(schema, dict):
        return {}
    reader = _Reader(schema)
    reader.read_all(name)
    return {place: sorted(found) for place, found in sorted(reader.found.items())}


def places_in_branches(schema: Any) -> set[tuple[str, str]]:
    """Each place in a branch without a tag, after its union's. The branch itself needs a text."""
    reader = _Reader(mapping(schema))
    reader.read_all("")
    return reader.in_branches


def is_prose(text: str) -> bool:
    """Whether a name, a pattern or the like could carry a message, and so counts as text."""
    return bool(_PROSE.search(text)) or not text.isprintable()


def respells(title: str, name: str) -> bool:
    """`Repo Path` for `repo_path`."""
    return _letters(title) == _letters(name)


class _Reader:
    def __init__(self, root: Raw) -> None:
        self._root = root
        self._references = References(root)
        self.in_branches: set[tuple[str, str]] = set()
        self._places = 0
        self.found: defaultdict[str, set[Text]] = defaultdict(set)
        self.seen: set[int] = set()
        self.definitions: deque[tuple[str, Raw]] = deque()
        self._recursive: set[int] = set()
        self._below: dict[int, list[tuple[str, str, Raw]]] = {}
        self._schemas: dict[int, Raw] = {}

    def read_all(self, name: str) -> None:
        self._read("", name, self._root)
        while self.definitions:
            title, definition = self.definitions.popleft()
            if id(definition) not in self.seen:
                self._read(UNUSED + words.name_step(title), title, definition)

    def _read(self, path: str, name: str, start: Raw) -> None:
        self._schemas[id(start)] = start
        for group in components(id(start), self._unexplored):
            if len(group) > 1 or any(id(s) == group[0] for *_, s in self._below[group[0]]):
                self._recursive.update(group)
        pending: deque[tuple[str, tuple[str, str], Raw, str | None]]
        pending = deque([(path, (name, name), start, None)])
        while pending:
            path, names, schema, union = pending.popleft()
            self._places += 1
            if id(schema) not in self.seen:
                self.definitions += _definitions(schema)
            elif id(schema) in self._recursive or self._places > MAX_PLACES:
                continue
            self.seen.add(id(schema))
            place, own = words.path([path]), [Text(*each) for each in _own_texts(schema, names)]
            self.found[place].update(own)
            has_text = any(not each.keyword.startswith("enum ") for each in own)
            if union is not None and (has_text or place != union):
                self.in_branches.add((union, place))
            for step, name, below in self._below[id(schema)]:
                if step:
                    pending.append((words.short(path + step, 300), (name, name), below, union))
                else:
                    # At once, so that a `$ref` does not make a path count as longer.
                    outer = place if union is None and _is_union(schema) else union
                    pending.appendleft((path, (names[0], name), below, outer))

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
                for name in sorted(value):
                    yield words.name_step(name), name, {} if value[name] is True else value[name]
            elif keyword in ("patternProperties", "dependentSchemas", "dependencies"):
                for key in sorted(mapping(value)):
                    yield f"({words.short(key)})", "", value[key]
            elif keyword in ("prefixItems", "items") and isinstance(value, list):
                yield from ((f"[{index}]", "", each) for index, each in enumerate(value))
            elif keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, list):
                steps = [self._variant(each) if keyword != "allOf" else "" for each in value]
                # A text that moves into a branch, or out of one, stays at its place.
                is_tagged = sum(map(bool, steps)) > 1
                for step, each in zip(steps, value, strict=True):
                    yield step if is_tagged else "", "", each
            elif keyword in _STEPS:
                yield _STEPS[keyword], "", value

    def _variant(self, branch: Any) -> str:
        """A step for a branch that is one value or has a tag. Their order plays no part."""
        branch = self._resolved(branch)
        if len(values := _values(branch)) == 1:
            return f"({words.literal(values[0])})"
        for name in sorted(mapping(branch.get("properties"))):
            if len(values := _values(self._resolved(branch["properties"][name]))) == 1:
                return f"({words.short(name)}={words.literal(values[0])})"
        return ""

    def _resolved(self, schema: Any) -> Raw:
        for _ in range(8):
            if isinstance(schema, dict) and (reference := reference_in(schema)) is not None:
                schema = self._references.target(reference)
        return mapping(schema)


def _is_union(schema: Raw) -> bool:
    branches = [*sequence(schema.get("anyOf")), *sequence(schema.get("oneOf"))]
    return sum(mapping(each).get("type") != "null" for each in branches) > 1


def _definitions(schema: Raw) -> Iterator[tuple[str, Raw]]:
    for keyword in _DEFINITIONS:
        given = mapping(schema.get(keyword))
        yield from ((key, given[key]) for key in sorted(given) if isinstance(given[key], dict))


def _values(schema: Raw) -> list[Any]:
    listed = sequence(schema.get("enum"))
    return [schema["const"]] if "const" in schema and not listed else listed


def _own_texts(schema: Raw, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for value in _values(schema):
        if value is not None:
            yield f"enum {words.literal(value)}", _text(value)
    for keyword, value in schema.items():
        if is_prose(keyword):
            yield "keyword", keyword
        if value is None or keyword in ("enum", "const"):
            continue
        if keyword in MEANINGFUL or keyword in _NOT_TEXT:
            yield from ((keyword, each) for each in _names_in(keyword, value) if is_prose(each))
        elif keyword in ("example", "examples"):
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


def _names_in(keyword: str, value: Any) -> Iterator[str]:
    """The strings under a keyword that is not for prose, less those of the schemas within it."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from strings(value)
    elif isinstance(value, dict) and keyword not in _STEPS:
        for name, inner in value.items():
            yield name
            if keyword == "discriminator" or not isinstance(inner, dict):
                yield from _names_in(keyword, inner)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)


def _is_name(title: str, names: tuple[str, ...], schema: Raw) -> bool:
    """`Repo Path` for `repo_path`, or the name of a class, which stays when its `$ref` goes."""
    is_class = "properties" in schema or "enum" in schema or schema.get("type") == "object"
    if is_class and _TYPE_NAME.fullmatch(title) and not is_prose(title):
        return True
    return any(respells(title, name) for name in names)


def _letters(name: str) -> str:
    return re.sub(r"[ _.-]", "", name).lower()
