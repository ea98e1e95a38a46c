"""Building small values of a shape. Nothing is random: the same shape gives the same values."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from monitor.schemas.alternatives import Alternatives
from monitor.schemas.budget import Budget
from monitor.schemas.digests import ANYTHING
from monitor.schemas.examples.strings import strings
from monitor.schemas.node import Node, as_json, declared_names, in_place
from monitor.schemas.ranges import Range
from monitor.schemas.shape import Shape
from monitor.schemas.validation import Validator

#: About the length of an example's JSON.
MAX_SIZE = 100_000
MAX_MEMBERS = 2_050
MAX_DEPTH = 24
#: How many guesses in a row may be wrong before a search gives up.
MAX_MISSES = 120

_VARIETY = 8


class Samples:
    def __init__(self, budget: Budget, validator: Validator, alternatives: Alternatives) -> None:
        self._budget = budget
        self._validator = validator
        self._alternatives = alternatives
        self._known: dict[tuple[Node, int], list[Any]] = {}
        self._building: list[Node] = []
        self._cut_short = 0
        self._sizes: dict[int, tuple[Any, int]] = {}

    def of(self, node: Node, count: int = 1) -> list[Any]:
        """Up to `count` different values that fit, taken from each alternative in turn."""
        if (node, count) in self._known:
            return self._known[node, count]
        if node in self._building or len(self._building) >= MAX_DEPTH:
            self._cut_short += 1
            return []
        cut_short = self._cut_short
        self._building.append(node)
        try:
            shapes = self._alternatives.of(node)
            each = [self.checked(s, chain(self.guesses(s), self._many(s, count))) for s in shapes]
            found = list(islice(chain(*each) if count == 1 else _round_robin(each), count))
        finally:
            self._building.pop()
        # A failure due to recursion is not cached: the search may succeed from another root.
        if found or cut_short == self._cut_short:
            self._known[node, count] = found
        return found

    def checked(self, shape: Shape, guesses: Iterable[Any]) -> Iterator[Any]:
        """Those guesses that are values of `shape`, and small enough to show."""
        wrong = 0
        for guess in guesses:
            self._budget.spend()
            if self._size(guess) <= MAX_SIZE and self._alternatives.holds(shape, guess):
                wrong = 0
                yield guess
            elif (wrong := wrong + 1) > MAX_MISSES:
                return

    def guesses(self, shape: Shape) -> Iterable[Any]:
        """Varied values that may fit, the plainest first."""
        if (values := self._alternatives.all_values(shape)) is not None:
            return values
        if shape.type == "string":
            return strings(shape)
        if shape.type == "number":
            parts = (part for node in shape.excluded for part in in_place(node))
            return shape.range.numbers([end for part in parts for end in Range.of([part]).ends])
        if shape.type == "object":
            return self.objects(shape, {})
        least = shape.min_size
        return chain.from_iterable(self.arrays(shape, least + more, {}) for more in range(3))

    def around(self, shape: Shape, key: str | int, value: Any) -> Iterable[Any]:
        """Guesses at a parent that holds `value` under `key`."""
        if isinstance(key, str):
            return self.objects(shape, {key: value})
        least = max(shape.min_size, key + 1)
        return chain.from_iterable(self.arrays(shape, least + n, {key: value}) for n in range(3))

    def objects(self, shape: Shape, fixed: Mapping[str, Any], size: int = 0) -> Iterator[Any]:
        """Objects that hold `fixed`: the smallest, and then with one property added or changed."""
        smallest = self._complete(shape, fixed, size)
        if smallest is None:
            return
        yield smallest
        if shape.excluded:
            yield self._outside_excluded(shape, fixed, smallest)
        changes = self._changes(shape, shape.names, fixed)
        changed = (self._complete(shape, {**fixed, name: value}, size) for name, value in changes)
        yield from filter(None, islice(changed, MAX_MISSES // 4))
        if (largest := self._complete(shape, fixed, len(shape.names))) is not None:
            yield largest
        yield from filter(None, changed)
        for key in self.free_keys(shape, 1):
            for name, value in self._changes(shape, [key], fixed):
                yield {**smallest, name: value}

    def arrays(self, shape: Shape, length: int, fixed: Mapping[int, Any]) -> Iterator[Any]:
        """Arrays of `length` that hold `fixed`, filled with each of a few values in turn."""
        if length > min(MAX_MEMBERS, shape.max_size):
            return
        self._budget.spend(length)
        free = [index for index in range(length) if index not in fixed]
        schemas = self._item_schemas(shape, free)
        unique = bool(shape.given("uniqueItems"))
        for turn in range(_VARIETY if free else 1):
            items = dict(fixed)
            used = {as_json(value) for value in fixed.values()} if unique else set()
            pools: dict[Node, Iterator[Any]] = {}
            for index, node in schemas.items():
                if unique:
                    if node not in pools:
                        pools[node] = iter(self.of(node, 4 * length + _VARIETY)[turn:])
                    values = list(islice((v for v in pools[node] if as_json(v) not in used), 1))
                    used.update(map(as_json, values))
                else:
                    values = self.of(node, _VARIETY if turn else 1)[: turn + 1]
                if not values:
                    return
                items[index] = values[-1]
            yield [items[index] for index in range(length)]

    def free_keys(self, shape: Shape, count: int, pattern: str | None = None) -> list[str]:
        """Keys that a map allows, beside its named properties."""
        if pattern is None and not shape.is_map:
            pattern = next(iter(shape.key_patterns), None)
            if pattern is None:
                return []
        own = {"type": ["string"], "minLength": 1} | ({"pattern": pattern} if pattern else {})
        rules = [self._alternatives.schema(own), *shape.given("propertyNames")]
        keys = self.of(self._alternatives.join("allOf", rules), 2 * count + _VARIETY)
        return [key for key in dict.fromkeys(keys) if key not in shape.names][:count]

    def _many(self, shape: Shape, count: int) -> Iterator[Any]:
        """Enough different objects for a long array of unique items."""
        for name in shape.names if shape.type == "object" and count > _VARIETY else ():
            values = self.of(self._alternatives.member(shape, name), count)
            yield from filter(None, (self._complete(shape, {name: v}, 0) for v in values))

    def _complete(self, shape: Shape, fixed: Mapping[str, Any], size: int) -> dict[str, Any] | None:
        """`fixed`, with what is required, and with more until it has `size` properties."""
        names = shape.required | shape.needed_with(*fixed)
        self._budget.spend(1 + len(names) // 20)
        size = max(size, shape.min_size)
        if len(names) < size <= MAX_MEMBERS:
            for name in chain(shape.names, self.free_keys(shape, size)):
                if len(names) < size and self.of(self._alternatives.member(shape, name)):
                    names |= shape.needed_with(name)
        found = {}
        for name in sorted(names):
            if name in fixed:
                found[name] = fixed[name]
            elif values := self.of(self._alternatives.member(shape, name)):
                found[name] = values[0]
            else:
                return None
        return found

    def _changes(
        self, shape: Shape, names: Iterable[str], fixed: Mapping[str, Any]
    ) -> Iterator[tuple[str, Any]]:
        def values(name: str) -> Iterator[tuple[str, Any]]:
            node = self._alternatives.member(shape, name)
            yield from ((name, value) for value in self.of(node, _VARIETY))

        return _round_robin([values(name) for name in names if name not in fixed])

    def _outside_excluded(self, shape: Shape, fixed: Mapping[str, Any], value: Any) -> Any:
        """Change one property for each excluded schema that takes `value`, as `oneOf` may need."""
        for node in shape.excluded:
            if self._validator.accepts(node, value):
                names = dict.fromkeys([*shape.names, *declared_names(node)])
                changes = islice(self._changes(shape, names, fixed), MAX_MISSES)
                changed = ({**value, name: member} for name, member in changes)
                refused = (each for each in changed if self._validator.accepts(node, each) is False)
                value = next(refused, value)
        return value

    def _item_schemas(self, shape: Shape, indexes: list[int]) -> dict[int, Node]:
        """The last items meet each `contains`. Where that has a maximum, the others avoid it."""
        join, schema = self._alternatives.join, self._alternatives.schema
        last = shape.prefix_length
        by_position = [self._alternatives.member(shape, index) for index in range(last + 1)]
        found = {index: by_position[min(index, last)] for index in indexes}
        for part in shape.parts:
            if "contains" in part:
                others = schema({"not": part["contains"]}) if "maxContains" in part else ANYTHING
                for count, index in enumerate(reversed(indexes)):
                    if count < part.get("minContains", 1):
                        found[index] = join("allOf", [found[index], part["contains"]])
                    elif count >= part.get("maxContains", 0):
                        found[index] = join("allOf", [found[index], others])
        return found

    def _size(self, value: Any) -> int:
        """Values share their parts, so a small one in memory may be vast as JSON."""
        if not isinstance(value, dict | list):
            return len(value) + 3 if isinstance(value, str) else 4
        if id(value) not in self._sizes:
            members = chain(value, value.values()) if isinstance(value, dict) else value
            self._sizes[id(value)] = value, 2 + sum(map(self._size, members))
        return self._sizes[id(value)][1]


def _round_robin(sources: list[Iterator[Any]]) -> Iterator[Any]:
    """The first of each, then the second of each. None is asked before its turn."""
    while sources:
        remaining = []
        for source in sources:
            for value in islice(source, 1):
                remaining.append(source)
                yield value
        sources = remaining
