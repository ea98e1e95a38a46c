"""The file and line of a change in a document. It runs in a process that can be ended."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from monitor.gate.review import Target
from monitor.model.observation import UNREAD
from monitor.schemas.load.bundling import absolute, name_of
from monitor.schemas.load.positions import Steps, lines_of
from monitor.schemas.load.reading import UnreadableError, read
from monitor.schemas.load.references import component_in, objects_in, steps_of
from monitor.text.jsonvalues import mapping, text
from monitor.text.linked_files import Files

#: The words that a place starts with, and the key that they stand for.
_PARTS = {
    "request body": "requestBody",
    "response": "responses",
    "argument": "inputSchema",
    "output": "outputSchema",
    "callback": "callbacks",
    **{f"{each} parameter": "parameters" for each in ("path", "query", "header", "cookie")},
}
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|\((?:"[^"]*"|[^()])*\)|\[\]|[\w$@+/-]+')
_MOST_VISITED = 5_000


class _Place(NamedTuple):
    url: str
    steps: Steps
    value: Any

    def children(self) -> Iterator["_Place"]:
        value = self.value
        members = enumerate(value) if isinstance(value, list) else mapping(value).items()
        return (_Place(self.url, (*self.steps, str(key)), each) for key, each in members)

    def child(self, key: str) -> "_Place | None":
        if isinstance(self.value, list):
            return next((each for each in self.children() if each.steps[-1] == key), None)
        has = key in mapping(self.value)
        return _Place(self.url, (*self.steps, key), self.value[key]) if has else None


def locate(files: Files, targets: Sequence[Target]) -> list[tuple[str, int]]:
    """The URL and line of each. For what has gone, they are those of what held it."""
    document = _Document(files)
    places = [document.find(each) for each in targets]
    wanted: dict[str, list[Steps]] = {}
    for place in places:
        wanted.setdefault(place.url, []).append(place.steps)
    bodies = {url: body for url in wanted if isinstance(body := files.contents[url], bytes)}
    lines = {url: lines_of(body, wanted[url]) for url, body in bodies.items()}
    return [(each.url, lines[each.url][each.steps]) for each in places]


class _Document:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._file = cache(self._read)
        self._references = cache(self._all_references)
        self._components = cache(self._all_components)
        self._root = self._file(files.url) or _Place(files.url, (), None)

    def find(self, target: Target) -> _Place:
        place, is_there = self._finding(target)
        if not is_there:
            return place
        where = target.where
        if target.cause and (component := self._component(place, target)):
            place, where = component, target.within.removeprefix("$")
        start = next((each for each in _PARTS if where.startswith(each)), "")
        names = [_unquoted(each) for each in _NAME.findall(where[len(start) :]) if each[0] != "("]
        if start and (part := self._resolved(place).child(_PARTS[start])):
            place = part
        for name in names:
            found = self._nearest(place, name)
            if not found and _PARTS.get(start) == "parameters" and name == names[0]:
                found = self._nearest(self._path_item(target.id)[0], name)
            place = found or place
        if place.steps[-2:-1] == ("properties",):
            return place
        schema = self._nearest(place, "schema")
        return self._resolved(schema if schema and "$ref" in mapping(schema.value) else place)

    def _component(self, finding: _Place, target: Target) -> _Place | None:
        """A tool has components of its own."""
        own = (self._nearest(finding, each) for each in ("$defs", "definitions"))
        found = next((each.child(target.cause) for each in own if each), None)
        return found or self._components().get(target.cause)

    def _all_components(self) -> dict[str, _Place | None]:
        """By name. None for a name that several have."""
        found: dict[str, _Place | None] = {}
        for file in filter(None, map(self._file, self._files.contents)):
            for reference in {text(each.get("$ref")) for each in objects_in(file.value)} - {""}:
                url, pointer = absolute(file.url, reference)
                name = component_in("" if url == self._files.url else unquote(url), pointer)
                place = self._resolved(_Place(file.url, (), {"$ref": reference}))
                known = found.setdefault(name, place)
                found[name] = known if known and known.value is place.value else None
        return found

    def _finding(self, target: Target) -> tuple[_Place, bool]:
        root = self._root
        if target.kind == UNREAD:
            return self._references().get(target.id.partition("$ref ")[2], root), False
        if root.child("paths") and " /" in target.id:
            item, is_there = self._path_item(target.id)
            method = target.id.partition(" ")[0]
            found = is_there and (
                self._nearest(item, method.lower()) or self._nearest(item, method)
            )
            return (found, True) if found else (item, False)
        holder = root.child(f"{target.kind}s") or root
        named = (self._nearest(holder, each) for each in (target.id, *target.id.split()))
        found = next(filter(None, named), None)
        return (found, True) if found else (holder, False)

    def _path_item(self, id_: str) -> tuple[_Place, bool]:
        paths = self._resolved(self._root.child("paths") or self._root)
        path = id_.partition(" ")[2]
        # An operation may be known by an id from before a parameter was renamed.
        alike = (each for each in paths.children() if _shape(each.steps[-1]) == _shape(path))
        item = paths.child(path) or next(alike, None)
        return (self._resolved(item), True) if item else (paths, False)

    def _nearest(self, start: _Place, name: str) -> _Place | None:
        """The closest key, parameter or tool of that name, without entering other properties."""
        pending, visited = deque([start]), set[int]()
        while pending and len(visited) < _MOST_VISITED:
            place = self._resolved(pending.popleft())
            if id(place.value) in visited:
                continue
            visited.add(id(place.value))
            properties = place.child("properties")
            if found := (properties and properties.child(name)) or place.child(name):
                return found
            for each in place.children():
                listed = isinstance(place.value, list) and mapping(self._resolved(each).value)
                if listed and name in (listed.get("name"), listed.get("id")):
                    return each
                key = each.steps[-1]
                if isinstance(each.value, dict | list) and key != "properties":
                    pending += () if key.startswith(("example", "x-")) else (each,)
        return None

    def _resolved(self, place: _Place, hops: int = 32) -> _Place:
        for _ in range(hops):
            if not (reference := text(mapping(place.value).get("$ref"))):
                break
            url, pointer = absolute(place.url, reference)
            found = self._file(url)
            for step in steps_of(pointer):
                # A whole section, such as the schemas, may be in a file of its own.
                if found and not found.child(step):
                    found = self._resolved(found, hops // 8)
                found = found and found.child(step)
            if not found or pointer[:1] not in ("", "/"):
                break
            place = found
        return place

    def _all_references(self) -> dict[str, _Place]:
        """Where each `$ref` stands, by the names that an unread part may have."""
        found: dict[str, _Place] = {}
        pending = deque(filter(None, map(self._file, self._files.contents)))
        while pending:
            place = pending.popleft()
            pending += place.children()
            if place.steps[-1:] == ("$ref",) and isinstance(place.value, str):
                url, pointer = absolute(place.url, place.value)
                file = name_of(url, self._files.url)
                for name in (place.value, file, f"{file}#{pointer}"):
                    found.setdefault(name, place)
        return found

    def _read(self, url: str) -> _Place | None:
        with suppress(UnreadableError):
            if isinstance(body := self._files.contents.get(url), bytes):
                return _Place(url, (), read(body))
        return None


def _shape(path: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", path)


def _unquoted(name: str) -> str:
    with suppress(ValueError):
        return str(json.loads(name)) if name[0] == '"' else "items" if name == "[]" else name
    return name
