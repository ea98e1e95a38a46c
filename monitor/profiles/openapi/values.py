"""Comparing what travels in one direction: parameters, headers and bodies."""

from collections.abc import Iterator, Mapping
from functools import partial

from monitor.model.difference import Difference, Direction, Effect
from monitor.profiles.openapi import media, wire
from monitor.profiles.openapi.fields import compare_fields
from monitor.profiles.openapi.operation import Body, Content, Encoding, Media, Parameter, Response
from monitor.profiles.openapi.statuses import OFFERED
from monitor.schemas.budget import Budget, OverBudgetError, UndecidedError
from monitor.schemas.compare.comparison import Comparison, Subject, too_complex
from monitor.schemas.compare.gaps import Context
from monitor.schemas.compare.read_write_only import OneWay
from monitor.schemas.node import Node
from monitor.schemas.words import OPTIONAL, REMOVED, REQUIRED, UNDECLARED, short

#: For one pair of schemas. The first to enter a web of components does the work for all the rest.
STEPS = 1_000_000

_DIRECTIONS: tuple[Direction, ...] = ("input", "output")
_TOO_COMPLEX = (OverBudgetError, UndecidedError, RecursionError)

Parameters = Mapping[str, Parameter]
#: A style, and whether it leaves reserved characters as they are.
_Style = tuple[str, bool]


class ValueComparer:
    def __init__(self, budget: Budget) -> None:
        self._context = Context(budget)
        self._views = {each: OneWay(each, budget) for each in _DIRECTIONS}
        self._comparisons = {each: Comparison(self._context, each) for each in _DIRECTIONS}
        self._known: dict[tuple[Direction, Node, Node, Subject, bool], list[Difference]] = {}

    def parameters(
        self, direction: Direction, old: Parameters, new: Parameters, holder: str = ""
    ) -> Iterator[Difference]:
        """Or the headers of `holder`."""
        old, new = wire.ungrouped(old, new)
        for key in sorted(old.keys() | new.keys()):
            before, after = old.get(key), new.get(key)
            # By its old name, which is the same in every later comparison.
            named = before or new[key]
            kind = f"{holder} header" if holder else f"{short(named.location)} parameter"
            where = f"{kind} {short(named.name)}"
            yield from _presence(direction, where, before, after)
            if before and after and before != after:
                is_text = before.is_text and after.is_text
                schemas = before.schema, after.schema
                yield from self._schemas(direction, where, *schemas, is_text, before.required)
                styles = ((each.style, each.allows_reserved) for each in (before, after))
                yield from self._style(where, before.schema, *styles)
                yield from newly_deprecated(where, before.deprecation, after.deprecation)
                yield from compare_fields(where, before.other, after.other)

    def body(
        self, direction: Direction, old: Body | None, new: Body | None
    ) -> Iterator[Difference]:
        yield from _presence(direction, "request body", old, new)
        if old and new:
            yield from self._content(direction, "request body", old.content, new.content)
            yield from compare_fields("request body", old.other, new.other)

    def response(
        self, direction: Direction, where: str, old: Response, new: Response
    ) -> Iterator[Difference]:
        yield from self._content(direction, where, old.content, new.content)
        if direction == "input" and new.content and not old.content:
            # A response cannot say that its body is optional, and receivers have sent none.
            yield Difference(Effect.RISKY, where, "no body", "a body")
        yield from self.parameters(direction, old.headers, new.headers, where)
        yield from compare_fields(where, old.other, new.other)

    def _content(
        self, direction: Direction, where: str, old: Content, new: Content
    ) -> Iterator[Difference]:
        for media_type, before in sorted(old.items()):
            wider = media.covering(media_type, new)
            narrower = media.within(media_type, new) if direction == "output" else []
            successors = [wider] if wider else narrower
            if not successors:
                at = f"{where} as {short(media_type)}"
                yield Difference(Effect.BREAKING, at, OFFERED, REMOVED)
            for after in map(new.__getitem__, successors):
                if not wire.are_both_bytes(media_type, before.schema, after.schema):
                    yield from self._whole(direction, where, before, after)
                if before.item_schema is not None or after.item_schema is not None:
                    items = _item(before), _item(after)
                    yield from self._schemas(direction, f"{where} item", *items, False)
                if before.encodings != after.encodings:
                    yield from self._encodings(direction, where, before, after)
                yield from compare_fields(where, before.other, after.other)
        for media_type in sorted(new.keys() - old.keys()):
            yield Difference(Effect.SAFE, f"{where} as {short(media_type)}", UNDECLARED, OFFERED)

    def _whole(self, direction: Direction, where: str, old: Media, new: Media) -> list[Difference]:
        """Where `itemSchema` has taken the place of `schema`, or the reverse, the items count."""
        streams = [each for each in (old, new) if each.item_schema is not None]
        if len(streams) == 1 and not streams[0].schema:
            return []
        return self._schemas(direction, where, old.schema, new.schema, False)

    def _encodings(
        self, direction: Direction, body: str, old: Media, new: Media
    ) -> Iterator[Difference]:
        """A property that comes or goes is judged with the schema."""
        was, now = wire.properties(old.schema), wire.properties(new.schema)
        for name in sorted(was.keys() & now.keys()):
            before, after = (each.encodings.get(name, Encoding()) for each in (old, new))
            if before == after:
                continue
            where = f"{body} {short(name)}"
            styles = ((e.style or wire.EXPLODED, e.allows_reserved) for e in (before, after))
            yield from self._style(where, was[name], *styles)
            if before.media_types != after.media_types:
                yield from self._part_types(direction, where, was[name], before, after)
            yield from self.parameters(direction, before.headers, after.headers, where)
            yield from compare_fields(where, before.other, after.other)

    def _part_types(
        self, direction: Direction, where: str, schema: Node, old: Encoding, new: Encoding
    ) -> Iterator[Difference]:
        self._context.budget.renew()
        try:
            usual = wire.part_types(self._context.alternatives, schema)
        except _TOO_COMPLEX:
            usual = ["its usual media type"]
        before, after = (each.media_types or usual for each in (old, new))
        sent, taken = (before, after) if direction == "input" else (after, before)
        if not all(media.covering(each, taken) for each in sent):
            words = (f"sent as {short(' or '.join(each))}" for each in (before, after))
            yield Difference(Effect.RISKY, where, next(words), next(words))

    def _style(self, where: str, schema: Node, old: _Style, new: _Style) -> Iterator[Difference]:
        if old == new:
            return
        self._context.budget.renew()
        spelling = partial(wire.spelling, self._context.alternatives, schema)
        try:
            is_alike = spelling(*old) == spelling(*new)
        except _TOO_COMPLEX:
            is_alike = False
        if not is_alike:
            yield Difference(Effect.RISKY, where, _written(*old), _written(*new))

    def _schemas(
        self,
        direction: Direction,
        where: str,
        old: Node,
        new: Node,
        is_text: bool,
        was_required: bool = False,
    ) -> list[Difference]:
        if old.digest == new.digest:
            return []
        subject = Subject(where, where, was_required)
        key = direction, old, new, subject, is_text
        if key not in self._known:
            self._context.budget.renew()
            try:
                self._known[key] = self._compare(direction, subject, old, new, is_text)
            except _TOO_COMPLEX:
                self._known[key] = [too_complex(subject, new)]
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


def newly_deprecated(where: str, old: str, new: str) -> Iterator[Difference]:
    if new and not old:
        yield Difference(Effect.DEPRECATED, where, "supported", new)


def _presence(
    direction: Direction, where: str, old: Parameter | Body | None, new: Parameter | Body | None
) -> Iterator[Difference]:
    before = UNDECLARED if old is None else REQUIRED if old.required else OPTIONAL
    after = REMOVED if new is None else REQUIRED if new.required else OPTIONAL
    if before != after and (old or new):
        is_break = after != OPTIONAL if direction == "input" else before == REQUIRED
        otherwise = Effect.RISKY if after == REMOVED else Effect.SAFE
        yield Difference(Effect.BREAKING if is_break else otherwise, where, before, after)


def _item(stream: Media) -> Node:
    """Before 3.2, documents gave a stream's item as the whole schema, or as that of an array."""
    found: Node = stream.schema.get("items", stream.schema)
    return found if stream.item_schema is None else stream.item_schema


def _written(style: str, allows_reserved: bool) -> str:
    return f"written as {short(style)}{', with reserved characters' if allows_reserved else ''}"
