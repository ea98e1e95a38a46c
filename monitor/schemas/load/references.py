"""Following a `$ref` within one document. Nothing is ever fetched."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin

from monitor.text.jsonvalues import mapping, text

#: The key of a joined document under which its other files stand, by their names.
LINKED = "x-linked-documents"
#: The key under which a document holds copies of what only its other version could read.
BORROWED = "x-borrowed"

_COMPONENT_PARENTS = ("$defs", "definitions", "schemas")


class References:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._targets: dict[str, Any] = {}

    def target(self, reference: str) -> Any:
        """What it points to, or None if that is missing or in another document."""
        if reference not in self._targets:
            self._targets[reference] = self._find(reference)
        return self._targets[reference]

    def _find(self, reference: str) -> Any:
        address, _, fragment = reference.partition("#")
        found = self._named.get(address) if address else self._document
        if found is None and self._is_own(address):
            found = self._document
        if fragment and not fragment.startswith("/"):
            return None if found is None else self._named.get(f"#{fragment}")
        for step in steps_of(fragment):
            if isinstance(found, dict):
                found = found.get(step)
            elif isinstance(found, list) and step.isdecimal() and len(step) < 10:
                found = found[int(step)] if int(step) < len(found) else None
            else:
                return None
        return found

    def _is_own(self, address: str) -> bool:
        """Whether it leads to the address that OpenAPI 3.2's `$self` gives the document."""
        own = text(mapping(self._document).get("$self"))
        try:
            return bool(own) and own in (address, urljoin(own, address))
        except ValueError:
            return False

    @cached_property
    def _named(self) -> dict[str, Any]:
        """The schemas that give themselves an address or an anchor."""
        named: dict[str, Any] = {}
        for value in objects_in(self._document):
            if isinstance(address := value.get("$id"), str):
                named[address.rstrip("#")] = value
                named.setdefault(address.rstrip("#").rpartition("/")[2], value)
            for keyword in ("$anchor", "$dynamicAnchor"):
                if isinstance(value.get(keyword), str):
                    named[f"#{value[keyword]}"] = value
        return named


def objects_in(document: Any) -> Iterator[dict[str, Any]]:
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            yield value


def reference_in(schema: dict[str, Any]) -> str | None:
    reference = schema.get("$ref", schema.get("$dynamicRef"))
    return reference if isinstance(reference, str) else None


def component_name(reference: str) -> str:
    """`Pet` for `#/components/schemas/Pet` or a place in it, `all.yaml#/Pet` or `Pet.yaml`."""
    return component_in(*in_linked_file(reference.partition("#")[2]))


def component_in(file: str, pointer: str) -> str:
    steps = steps_of(pointer)
    for parent, name in pairwise(steps[:3]):
        if parent in _COMPONENT_PARENTS:
            return name
    if not file or steps[1:]:
        return ""
    return steps[0] if steps else PurePosixPath(file.partition("?")[0]).stem


def in_linked_file(pointer: str) -> tuple[str, str]:
    """The name of the linked file that a pointer leads into, if any, and the pointer from there."""
    if not pointer.startswith(f"/{LINKED}/"):
        return "", pointer
    file, slash, rest = pointer.removeprefix(f"/{LINKED}/").partition("/")
    return steps_of(f"/{file}")[0], slash + rest


def steps_of(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in unquote(pointer).split("/")[1:]]
