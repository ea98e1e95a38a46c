"""Taking out of a document what no comparison reads, so that editing prose stores nothing new."""

from typing import Any
from urllib.parse import unquote

from monitor.text.jsonvalues import Raw

_TEXTS = frozenset({"description", "summary", "title", "operationId", "$comment"})
_UNCOMPARED = frozenset(
    {"example", "examples", "default", "externalDocs", "xml", "tags", "links"}
    | {"info", "servers", "host", "basePath", "schemes", "callbacks", "webhooks"}
)
#: The keys of these are names that the author chose, such as a property called `example`.
_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependencies", "dependentSchemas", "dependentRequired"}
    | {"$defs", "definitions", "schemas", "parameters", "requestBodies", "responses", "headers"}
    | {"paths", "pathItems", "content", "securitySchemes", "securityDefinitions"}
)
#: These hold values, in which every key counts.
_VERBATIM = frozenset({"enum", "const", "security"})
_COMPARED_EXTENSIONS = frozenset({"x-nullable"})


def without_prose(document: Raw) -> Raw:
    """A copy that has the same operations. Whatever a `$ref` leads through is kept."""
    needed: frozenset[str] = frozenset()
    while True:
        copier = _Copier(needed)
        copy: Raw = copier.copy(document)
        steps = {step for reference in copier.references for step in _steps(reference)}
        if any(not each.startswith("#/") for each in copier.references):
            # An `$id` or an anchor may stand in any extension.
            steps |= {key for key in copier.dropped if key.startswith("x-")}
        if steps.isdisjoint(copier.dropped):
            return {"paths": {}} | copy
        needed |= steps


def _steps(reference: str) -> list[str]:
    pointer = unquote(reference.partition("#")[2])
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")]


class _Copier:
    def __init__(self, needed: frozenset[str]) -> None:
        self._needed = needed | _COMPARED_EXTENSIONS
        self.references: set[str] = set()
        self.dropped: set[str] = set()

    def copy(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.copy(each) for each in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for key, member in value.items():
            if key in _TEXTS and isinstance(member, str):
                continue
            if (key in _UNCOMPARED or key.startswith("x-")) and key not in self._needed:
                self.dropped.add(key)
            elif key in _BY_NAME and isinstance(member, dict):
                kept[key] = {name: self.copy(each) for name, each in member.items()}
                self._note_reference(member)
            else:
                kept[key] = member if key in _VERBATIM else self.copy(member)
        self._note_reference(value)
        return kept

    def _note_reference(self, holder: Raw) -> None:
        if isinstance(reference := holder.get("$ref", holder.get("$dynamicRef")), str):
            self.references.add(reference)
