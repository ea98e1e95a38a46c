"""Snapshots of a target's state, and what changed between two."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from monitor.profiles.ax.rules.documents import NOT_JSON, compact, parse
from monitor.text.strings import clip, counted


class Snapshot(NamedTuple):
    texts: tuple[str, ...]
    parts: Counter[str]


class Delta(NamedTuple):
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    #: Stricter than `empty`, since order and keys count.
    identical: bool = True

    @property
    def empty(self) -> bool:
        return not self.added and not self.removed

    @property
    def only_refusals(self) -> bool:
        """Nothing changed but that refusals were recorded."""
        return not self.removed and all("refus" in part.lower() for part in self.added)

    def __str__(self) -> str:
        return "; ".join(
            f"{counted(len(parts), 'item')} {verb}, such as {clip(parts[0], 120)}"
            for verb, parts in (("added", self.added), ("removed", self.removed))
            if parts
        )


def snapshot(outputs: Iterable[str], volatile: Collection[str]) -> Snapshot:
    texts: list[str] = []
    parts: Counter[str] = Counter()
    for output in outputs:
        document = _without(parse(output), volatile)
        texts.append(output if document is NOT_JSON else compact(document))
        parts.update([output] if document is NOT_JSON else _flatten(document))
    return Snapshot(tuple(texts), parts)


def delta(before: Snapshot, after: Snapshot) -> Delta:
    added, removed = after.parts - before.parts, before.parts - after.parts
    return Delta(tuple(added.elements()), tuple(removed.elements()), before.texts == after.texts)


def _without(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(inner, keys) for key, inner in value.items() if key not in keys}
    return [_without(inner, keys) for inner in value] if isinstance(value, list) else value


def _flatten(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for inner in value.values():
            yield from _flatten(inner)
    else:
        yield from map(compact, value if isinstance(value, list) else [value])
