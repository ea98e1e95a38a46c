"""What callers of an operation lose between two versions of its document."""

from collections.abc import Iterator, Mapping
from functools import partial

from msgspec.structs import replace

from monitor.model.difference import Difference, Direction, Effect
from monitor.profiles.openapi import media, wire
from monitor.profiles.openapi.operation import Body, Content, Operation, Parameter, Response
from monitor.profiles.openapi.security import compare_security
from monitor.schemas.budget import Budget, OverBudgetError, UndecidedError
from monitor.schemas.compare.comparison import Comparison, Subject, gravest_first, too_complex
from monitor.schemas.compare.gaps import Context
from monitor.schemas.compare.read_write_only import OneWay
from monitor.schemas.node import Node
from monitor.schemas.words import OPTIONAL, REMOVED, REQUIRED, UNDECLARED, short

_DIRECTIONS: tuple[Direction, ...] = ("input", "output")
_OFFERED = "offered"
#: For one pair of schemas. The first to enter a web of components does the work for all the rest.
STEPS = 1_000_000


class OperationComparer:
    """Compares operations of any documents. They share one budget, and all work on schemas."""

    def __init__(self, budget: Budget | None = None) -> None:
        self._context = Context(budget or Budget(STEPS))
        self._views = {each: OneWay(each, self._context.budget) for each in _DIRECTIONS}
        self._comparisons = {each: Comparison(self._context, each) for each in _DIRECTIONS}
        self._known: dict[tuple[Node, Node, Subject, bool], list[Difference]] = {}

    def compare(self, old: Operation, new: Operation) -> list[Difference]:
        """Gravest first."""
        if old.fingerprint == new.fingerprint:
            return []
        found = [
            *self._parameters(old.parameters, new.parameters),
            *self._body(old.body, new.body),
            *self._responses(old.responses, new.responses),
        ]
        if unread := old.unresolved ^ new.unresolved:
            # What seems to have come or gone may lie behind the reference.
            found = [_doubted(difference) for difference in found]
            after = f"a $ref that cannot be followed: {short(min(unread))}"
            found.append(Difference(Effect.RISKY, "operation", "as declared", after))
        return gravest_first([*found, *compare_security(old.security, new.security)])

    def _parameters(
        self, old: Mapping[str, Parameter], new: Mapping[str, Parameter]
    ) -> Iterator[Difference]:
        old, new = wire.ungrouped(old, new)
        for key in sorted(old.keys() | new.keys()):
            before, after = old.get(key), new.get(key)
            # By its old name, which is the same in every later comparison.
            named = before or new[key]
            where = f"{named.location} parameter {short(named.name)}"
            yield from _presence("input", where, before, after)
            if before and after:
                yield from self._values("input", where, before, after)

    def _body(self, old: Body | None, new: Body | None) -> Iterator[Difference]:
        yield from _presence("input", "request body", old, new)
        if old and new:
            yield from self._content("input", "request body", old.content, new.content)

    def _responses(
        self, old: Mapping[str, Response], new: Mapping[str, Response]
    ) -> Iterator[Difference]:
        for status in _successes(old):
            where = f"response {short(status)}"
            successors = _successors(status, new)
            if not successors:
                yield Difference(Effect.BREAKING, where, _OFFERED, REMOVED)
            for successor in successors:
                before, after = old[status], new[successor]
                yield from self._content("output", where, before.content, after.content)
                yield from self._headers(where, before.headers, after.headers)
        for status in sorted(new.keys() - old.keys()):
            yield Difference(Effect.SAFE, f"response {short(status)}", UNDECLARED, _OFFERED)

    def _headers(
        self, response: str, old: Mapping[str, Parameter], new: Mapping[str, Parameter]
    ) -> Iterator[Difference]:
        for key in sorted(old.keys() | new.keys()):
            where = f"{response} header {short((old.get(key) or new[key]).name)}"
            yield from _presence("output", where, old.get(key), new.get(key))
            if key in old and key in new:
                yield from self._values("output", where, old[key], new[key])

    def _content(
        self, direction: Direction, where: str, old: Content, new: Content
    ) -> Iterator[Difference]:
        for media_type, schema in sorted(old.items()):
            wider = media.covering(media_type, new)
            narrower = media.within(media_type, new) if direction == "output" else []
            successors = [wider] if wider else narrower
            if not successors:
                at = f"{where} as {short(media_type)}"
                yield Difference(Effect.BREAKING, at, _OFFERED, REMOVED)
            for successor in successors:
                if not wire.are_both_bytes(media_type, schema, new[successor]):
                    yield from self._schemas(direction, where, schema, new[successor], False)
        for media_type in sorted(new.keys() - old.keys()):
            yield Difference(Effect.SAFE, f"{where} as {short(media_type)}", UNDECLARED, _OFFERED)

    def _values(
        self, direction: Direction, where: str, old: Parameter, new: Parameter
    ) -> Iterator[Difference]:
        is_text = old.is_text and new.is_text
        yield from self._schemas(direction, where, old.schema, new.schema, is_text)
        is_plain = {"array", "object"}.isdisjoint(old.schema.get("type", ["array"]))
        if old.style != new.style and not (is_text and is_plain):
            before, after = (f"written as {short(each.style)}" for each in (old, new))
            yield Difference(Effect.RISKY, where, before, after)

    def _schemas(
        self, direction: Direction, where: str, old: Node, new: Node, is_text: bool
    ) -> list[Difference]:
        if old.digest == new.digest:
            return []
        subject = Subject(where, where)
        key = old, new, subject, is_text
        if key not in self._known:
            self._context.budget.renew()
            try:
                self._known[key] = self._compare(direction, subject, old, new, is_text)
            except (OverBudgetError, UndecidedError, RecursionError):
                self._known[key] = [too_complex(subject)]
        return self._known[key]

    def _compare(
        self, direction: Direction, subject: Subject, old: Node, new: Node, is_text: bool
    ) -> list[Difference]:
        old, new = self._views[direction].view(old), self._views[direction].view(new)
        if not is_text:
            return self._comparisons[direction].compare(old, new, subject)
        if direction == "input":
            old, new = wire.as_text(self._context.alternatives, old, new)
        else:
            new, old = wire.as_text(self._context.alternatives, new, old)
        confirm = partial(wire.differs_as_text, self._context, new if direction == "input" else old)
        return self._comparisons[direction].compare(old, new, subject, confirm)


def _presence(
    direction: Direction, where: str, old: Parameter | Body | None, new: Parameter | Body | None
) -> Iterator[Difference]:
    before = UNDECLARED if old is None else REQUIRED if old.required else OPTIONAL
    after = REMOVED if new is None else REQUIRED if new.required else OPTIONAL
    if before != after and (old or new):
        is_loss = after != OPTIONAL if direction == "input" else before == REQUIRED
        yield Difference(Effect.BREAKING if is_loss else Effect.SAFE, where, before, after)


def _successes(responses: Mapping[str, Response]) -> list[str]:
    """The 2xx statuses. An operation with none succeeds by a redirect, or else by `default`."""
    for start in ("2", "3", "default"):
        if found := sorted(status for status in responses if status.startswith(start)):
            return found
    return []


def _successors(status: str, new: Mapping[str, Response]) -> list[str]:
    """The new responses that describe what `status` did."""
    for same in (status, f"{status[0]}XX"):
        if same in new and (same != "default" or _successes(new) == [same]):
            return [same]
    if status == "default":
        return _successes(new)
    return [each for each in sorted(new) if status.endswith("XX") and each[:1] == status[0]]


def _doubted(difference: Difference) -> Difference:
    is_doubtful = difference.effect is Effect.BREAKING and difference.example is None
    return replace(difference, effect=Effect.RISKY) if is_doubtful else difference
