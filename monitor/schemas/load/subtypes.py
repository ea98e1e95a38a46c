"""Inheritance in OpenAPI: the schemas that a `discriminator` picks from, where no union lists them.

Nothing refers to them, yet their values travel wherever the base is used.
"""

from functools import cached_property
from typing import Any
from urllib.parse import quote

from monitor.schemas.load.references import BORROWED, References, reference_in
from monitor.text.jsonvalues import Raw, mapping, sequence, text


def is_base(schema: Raw) -> bool:
    return bool(schema.get("discriminator")) and not (schema.get("oneOf") or schema.get("anyOf"))


def mapped_reference(target: Any) -> str:
    """A value of `mapping`. Joining a document's files makes a `$ref` of one that names a file."""
    return text(target) or text(mapping(target).get("$ref"))


class Subtypes:
    def __init__(self, document: Any, references: References) -> None:
        self._document = mapping(document)
        self._references = references

    def of(self, base: Raw) -> dict[str, Raw]:
        """A `$ref` to each, by its value of the discriminator: the mapping's, or else its name."""
        found = {}
        for tag, target in mapping(mapping(base["discriminator"]).get("mapping")).items():
            reference = mapped_reference(target)
            found[tag] = {"$ref": self._components.get(reference, reference)}
        has_tag = {id(self._resolved(each)) for each in found.values()}
        seen, pending = {id(base)}, [base]
        while pending:
            for name, child in self._children.get(id(pending.pop()), ()):
                if id(child) not in seen:
                    seen.add(id(child))
                    pending.append(child)
                    if id(child) not in has_tag:
                        found.setdefault(name, {"$ref": self._components[name]})
        return self._unread | found

    @cached_property
    def _unread(self) -> dict[str, Raw]:
        """A component that cannot be read may be a subtype of any base."""
        borrowed = set(map(id, sequence(self._document.get(BORROWED))))
        return {
            name: {"$ref": reference}
            for name, reference in self._components.items()
            if (found := self._resolved({"$ref": reference})) is None or id(found) in borrowed
        }

    @cached_property
    def _components(self) -> dict[str, str]:
        """The reference to each, by name."""
        sections = {
            "definitions": self._document.get("definitions"),
            "components/schemas": mapping(self._document.get("components")).get("schemas"),
        }
        return {
            name: f"#/{section}/{quote(name.replace('~', '~0').replace('/', '~1'))}"
            for section, schemas in sections.items()
            for name in sorted(mapping(schemas))
        }

    @cached_property
    def _children(self) -> dict[int, list[tuple[str, Raw]]]:
        """The components that extend a schema with `allOf`, by that schema's id."""
        found: dict[int, list[tuple[str, Raw]]] = {}
        for name, reference in self._components.items():
            child = mapping(self._resolved({"$ref": reference}))
            for parent in sequence(child.get("allOf")):
                found.setdefault(id(self._resolved(parent)), []).append((name, child))
        return found

    def _resolved(self, schema: Any) -> Any:
        followed = set()
        while (reference := reference_in(mapping(schema))) and reference not in followed:
            followed.add(reference)
            schema = self._references.target(reference)
        return schema
