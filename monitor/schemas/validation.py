"""Asking `jsonschema` whether a value fits, within the budget and without fetching anything."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from monitor.schemas.budget import Budget, OverBudgetError, UndecidedError
from monitor.schemas.node import IN_PLACE, UNRESOLVED, Node
from monitor.schemas.patterns import Matcher
from monitor.text.jsonvalues import mapping

Errors = Iterable[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Errors]
#: The keys and indexes that lead to a place in a value.
Location = tuple[str | int, ...]


class Validator:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.matches = Matcher(budget).matches
        #: How many questions have had no answer.
        self.undecided = 0
        # By the value's id: examples share their parts. Holding the value keeps the id its own.
        self._known: dict[tuple[str, int], tuple[Any, bool]] = {}
        self._entered: set[tuple[Node, str, int]] = set()
        self._dialects: dict[Any, Any] = {}
        keywords: dict[str, Keyword] = {"properties": self._properties, UNRESOLVED: _unresolved}
        for name in set(IN_PLACE) & Draft202012Validator.VALIDATORS.keys():
            keywords[name] = self._once(name, Draft202012Validator.VALIDATORS[name])
        self._root = self._extend(Draft202012Validator, keywords)({}, registry=Registry())

    def accepts(self, node: Node, value: Any) -> bool | None:
        """None if it cannot be told."""
        try:
            return self._accepts(node, value)
        except (UndecidedError, ArithmeticError):
            self.undecided += 1
            return None

    def errors(self, node: Node, value: Any) -> Errors:
        """Each reason why `node` refuses `value`. Reading them may raise UndecidedError."""
        found: Errors = self._root.descend(value, node)
        return found

    def refuses_at(self, node: Node, value: Any, location: Location) -> bool:
        """Whether `node` refuses `value` for a reason at `location`, or below it."""
        try:
            errors = list(self._root.descend(value, node))
        except (UndecidedError, ArithmeticError):
            self.undecided += 1
            return False
        for error in errors:
            path = tuple(error.absolute_path)
            # These report a member's fault at its parent.
            depth = len(path) if str(error.validator).startswith("unevaluated") else len(location)
            if path[:depth] == location[:depth]:
                return True
            errors += error.context
        return False

    def accepts_as_written(self, schema: Any, value: Any) -> bool | None:
        """By the schema itself, in its own draft. None if `jsonschema` cannot use it."""
        try:
            dialect = validators.validator_for(schema, default=Draft202012Validator)
            if dialect not in self._dialects:
                self._dialects[dialect] = self._extend(dialect, {})
            if isinstance(schema, dict):
                # At a `$schema`, jsonschema would go back to its own keywords, without limits.
                schema = {key: each for key, each in schema.items() if key != "$schema"}
            return bool(self._dialects[dialect](schema, registry=Registry()).is_valid(value))
        except OverBudgetError:
            raise
        except Exception:  # A malformed schema makes jsonschema raise errors of many kinds.
            return None

    def _accepts(self, node: Node, value: Any) -> bool:
        key = node.digest, id(value)
        if key not in self._known:
            self._known[key] = value, next(self._root.descend(value, node), None) is None
        return self._known[key][1]

    def _extend(self, dialect: Any, keywords: dict[str, Keyword]) -> Any:
        with_patterns = {
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "additionalProperties": self._additional_properties,
        }
        every = dialect.VALIDATORS | with_patterns | keywords
        counted = {name: self._counted(keyword) for name, keyword in every.items()}
        return validators.extend(dialect, counted)  # type: ignore[no-untyped-call]

    def _counted(self, keyword: Keyword) -> Keyword:
        def check(validator: Any, given: Any, value: Any, schema: Any) -> Errors:
            self._budget.spend(1 + len(given) // 20 if isinstance(given, list) else 1)
            return keyword(validator, given, value, schema)

        return check

    def _once(self, name: str, keyword: Keyword) -> Keyword:
        """A variant may include the schema that lists it. Going round again would add nothing."""

        def check(validator: Any, given: Any, value: Any, node: Any) -> Errors:
            if not node.cyclic:
                return keyword(validator, given, value, node)
            key = node, name, id(value)
            if key in self._entered:
                return ()
            self._entered.add(key)
            try:
                return list(keyword(validator, given, value, node))
            finally:
                self._entered.remove(key)

        return check

    def _properties(self, validator: Any, given: Any, value: Any, _: Any) -> Errors:
        for name, member in mapping(value).items():
            if name in given and not self._accepts(given[name], member):
                yield from validator.descend(member, given[name], path=name, schema_path=name)

    def _pattern(self, _: Any, pattern: Any, value: Any, __: Any) -> Errors:
        if isinstance(value, str) and not self.matches(pattern, value):
            yield ValidationError("does not match the pattern")

    def _pattern_properties(self, validator: Any, given: Any, value: Any, _: Any) -> Errors:
        for name, member in mapping(value).items():
            for pattern, schema in given.items():
                if self.matches(pattern, name):
                    yield from validator.descend(member, schema, path=name)

    def _additional_properties(self, validator: Any, given: Any, value: Any, schema: Any) -> Errors:
        for name, member in mapping(value).items():
            if name not in schema.get("properties", ()) and not any(
                self.matches(pattern, name) for pattern in schema.get("patternProperties", ())
            ):
                yield from validator.descend(member, given, path=name)


def _unresolved(*_: Any) -> Iterator[ValidationError]:
    raise UndecidedError("a reference that cannot be followed")
