"""References that cannot be followed: naming them, and comparing around them."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from monitor.model.difference import Difference, Effect
from monitor.model.observation import UNREAD, Finding, Outcome
from monitor.schemas.load.bundling import UNREAD_FILES
from monitor.schemas.load.references import BORROWED, References, in_linked_file
from monitor.schemas.words import short
from monitor.secrets.addresses import without_signature
from monitor.text.jsonvalues import mapping, text
from monitor.text.strings import printable

TURNED_UNREADABLE = Difference(Effect.UNREAD, "", "read", "behind a $ref that cannot be followed")

_MAX_HOPS = 32


def unread_references(references: Iterable[str], document: Any, owner: str = "") -> list[Finding]:
    """One for each file that was not read, and for each place that a file lacks."""
    reasons = mapping(mapping(document).get(UNREAD_FILES))
    found = {}
    for reference in sorted(references):
        file, _, pointer = reference.partition("#")
        if file:
            name, why = file, text(reasons.get(file)) or "it is outside the document"
        else:
            file, pointer = in_linked_file(pointer)
            name, why = f"{file}#{pointer}", "it leads to nothing"
        id_ = short(printable(f"{owner}$ref {without_signature(name)}"), 300)
        found[id_] = Finding(UNREAD, id_, Outcome.SKIPPED, printable(why), listed=False)
    return list(found.values())


def fill_in_unread(old: Any, new: Any) -> None:
    """Where only one version can be read, copy that part into the other.

    Nobody knows whether it differs, so it must not seem to. All around it is compared as ever.
    """
    sides = _Version(old), _Version(new)
    pending, seen = [(old, new)], set()
    while pending:
        written = pending.pop()
        before, after = (side.resolve(each) for side, each in zip(sides, written, strict=True))
        is_alike = type(before) is type(after) and type(before) in (dict, list)
        if not is_alike or (id(before), id(after)) in seen:
            continue
        seen.add((id(before), id(after)))
        if isinstance(before, list):
            pending += _paired(sides[0].by_identity(before), sides[1].by_identity(after))
        elif _reference(before) and _reference(after):
            # Another URL may well mean another schema. A missing file that moved means nothing.
            if not any("://" in _reference(each).partition("#")[0] for each in (before, after)):
                before["$ref"] = after["$ref"]
        elif _reference(after):
            sides[1].borrow(after, before, sides[0])
        elif _reference(before):
            sides[0].borrow(before, after, sides[1])
        else:
            pending += ((each, after[key]) for key, each in before.items() if key in after)
    for side in sides:
        side.finish()


def _reference(value: Any) -> str:
    return text(value.get("$ref")) if isinstance(value, dict) else ""


def _paired(old: dict[Hashable, Any], new: dict[Hashable, Any]) -> Iterator[tuple[Any, Any]]:
    yield from ((each, new[key]) for key, each in old.items() if key in new)
    gone, came = ([v for k, v in a.items() if k not in b] for a, b in ((old, new), (new, old)))
    yield from zip(gone, came, strict=False)


class _Version:
    def __init__(self, document: Any) -> None:
        self._document = document
        self.references = References(document)
        #: Copies of parts of the other version, and the index of each by its original's id.
        self._borrowed: list[Any] = []
        self._indexes: dict[int, int] = {}
        self._redirected: list[tuple[dict[str, Any], str]] = []

    def resolve(self, value: Any) -> Any:
        """It still has a `$ref` only if that cannot be followed."""
        for _ in range(_MAX_HOPS):
            if not _reference(value) or (target := self.references.target(value["$ref"])) is None:
                break
            value = target
        return value

    def by_identity(self, items: list[Any]) -> dict[Hashable, Any]:
        """A parameter is known by its name, and a schema by its reference or its position."""
        names = (text(mapping(self.resolve(each)).get("name")) for each in items)
        return {
            name or _reference(item) or at: item
            for at, (name, item) in enumerate(zip(names, items, strict=True))
        }

    def borrow(self, holder: dict[str, Any], part: Any, lender: "_Version") -> None:
        pending: list[Any] = []

        def link_to(original: Any) -> str:
            if id(original) not in self._indexes:
                self._indexes[id(original)] = len(self._borrowed)
                self._borrowed.append(None)
                pending.append(original)
            return f"#/{BORROWED}/{self._indexes[id(original)]}"

        def copy(value: Any) -> Any:
            if not isinstance(value, dict):
                return list(map(copy, value)) if isinstance(value, list) else value
            target = lender.references.target(value["$ref"]) if _reference(value) else None
            copied = {key: copy(each) for key, each in value.items()}
            return copied if target is None else copied | {"$ref": link_to(target)}

        self._redirected.append((holder, link_to(part)))
        while pending:
            original = pending.pop()
            self._borrowed[self._indexes[id(original)]] = copy(original)

    def finish(self) -> None:
        for holder, reference in self._redirected:
            holder["$ref"] = reference
        if self._borrowed:
            self._document[BORROWED] = self._borrowed
