"""Taking out of a document what no comparison reads, so that editing prose stores nothing new."""

from typing import Any, NamedTuple
from urllib.parse import unquote

from monitor.schemas.load.annotations import SUNSET_KEYS
from monitor.text.jsonvalues import Raw, mapping

_TEXTS = frozenset({"description", "summary", "title", "$comment"})
_UNCOMPARED = frozenset({"example", "examples", "externalDocs", "tags", "info"})
#: The keys of these are names that the author chose, such as a property called `example`.
_BY_NAME = frozenset(
    {"properties", "patternProperties", "dependencies", "dependentSchemas", "dependentRequired"}
    | {"$defs", "definitions", "schemas", "parameters", "requestBodies", "responses", "headers"}
    | {"paths", "pathItems", "content", "securitySchemes", "securityDefinitions"}
)
#: These hold values, in which every key counts.
_VERBATIM = frozenset({"enum", "const", "security"})
_CONTAINERS = (dict, list)


class _Rules(NamedTuple):
    texts: frozenset[str]
    uncompared: frozenset[str]
    by_name: frozenset[str]
    verbatim: frozenset[str]
    extensions: frozenset[str]


_RULES = _Rules(
    _TEXTS,
    _UNCOMPARED,
    _BY_NAME | {"webhooks", "callbacks", "encoding", "variables", "mediaTypes"},
    _VERBATIM | {"default", "links", "mapping"},
    frozenset({"x-nullable", *SUNSET_KEYS}),
)
#: Baselines and lock files of revision 1 hold documents that were stored by these.
_FIRST_RULES = _Rules(
    _TEXTS | {"operationId"},
    _UNCOMPARED
    | {"default", "xml", "links", "callbacks", "webhooks"}
    | {"servers", "host", "basePath", "schemes"},
    _BY_NAME,
    _VERBATIM,
    frozenset({"x-nullable"}),
)
#: A key of each document that was stored by `_RULES`.
_REVISION = "x-xenia-revision"


def is_prose(key: str) -> bool:
    """Of the fields of OpenAPI's own objects."""
    return key in _TEXTS or key in _UNCOMPARED or key.startswith("x-")


def without_prose(document: Raw) -> Raw:
    """A copy that has the same operations. Whatever a `$ref` leads through is kept."""
    return _copied(document, _RULES) | {_REVISION: 2}


def is_of_revision_1(stored: Raw) -> bool:
    return _REVISION not in stored


def as_of_revision_1(stored: Raw) -> Raw:
    """Only what a document of that revision can be compared with."""
    return _copied(stored, _FIRST_RULES)


def _copied(document: Raw, rules: _Rules) -> Raw:
    needed: frozenset[str] = frozenset()
    while True:
        copier = _Copier(rules, needed)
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
    def __init__(self, rules: _Rules, needed: frozenset[str]) -> None:
        self._rules = rules
        self._needed = needed | rules.extensions
        self.references: set[str] = set()
        self.dropped: set[str] = set()

    def copy(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.copy(each) for each in value]
        if not isinstance(value, dict):
            return value
        kept: Raw = {}
        texts, uncompared, by_name, verbatim, _ = self._rules
        for key, member in value.items():
            if key in texts and isinstance(member, str):
                continue
            if (key in uncompared or key.startswith("x-")) and key not in self._needed:
                self.dropped.add(key)
            elif key in by_name and isinstance(member, dict):
                kept[key] = {name: self.copy(each) for name, each in member.items()}
                self._note_reference(member)
            elif not isinstance(member, _CONTAINERS):
                kept[key] = member
            elif key in verbatim:
                kept[key] = member
                for each in mapping(member).values() if key in ("links", "mapping") else ():
                    self._note_reference(mapping(each))
            else:
                kept[key] = self.copy(member)
        if "$ref" in value or "$dynamicRef" in value:
            self._note_reference(value)
        return kept

    def _note_reference(self, holder: Raw) -> None:
        if isinstance(reference := holder.get("$ref", holder.get("$dynamicRef")), str):
            self.references.add(reference)
