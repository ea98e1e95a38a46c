"""What callers of an operation lose between two versions of its document."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from monitor.model.difference import Difference, Direction, Effect
from monitor.profiles.openapi import statuses
from monitor.profiles.openapi.fields import compare_fields
from monitor.profiles.openapi.operation import Callback, Operation
from monitor.profiles.openapi.security import compare_security
from monitor.profiles.openapi.servers import compare_endpoints
from monitor.profiles.openapi.statuses import OFFERED
from monitor.profiles.openapi.values import STEPS, ValueComparer, newly_deprecated
from monitor.schemas.budget import Budget
from monitor.schemas.compare.comparison import gravest_first
from monitor.schemas.words import REMOVED, UNDECLARED, short

_REVERSE: dict[Direction, Direction] = {"input": "output", "output": "input"}


class OperationComparer:
    """Compares operations of any documents. They share one budget, and all work on schemas."""

    def __init__(self, budget: Budget | None = None) -> None:
        self._values = ValueComparer(budget or Budget(STEPS))

    def compare(self, old: Operation, new: Operation) -> list[Difference]:
        """Gravest first."""
        if old.fingerprint == new.fingerprint:
            return []
        found = list(self._exchange("input", old, new))
        if unread := old.unresolved ^ new.unresolved:
            # What seems to have come or gone may lie behind the reference.
            found = [each if each.example else _as_risk(each) for each in found]
            after = f"a $ref that cannot be followed: {short(min(unread))}"
            found.append(Difference(Effect.RISKY, "operation", "as declared", after))
        found += compare_endpoints(old.endpoint, new.endpoint)
        return gravest_first([*found, *_security("input", old, new)])

    def _exchange(self, request: Direction, old: Operation, new: Operation) -> Iterator[Difference]:
        """`request` is the direction in which the request goes."""
        yield from self._values.parameters(request, old.parameters, new.parameters)
        yield from self._values.body(request, old.body, new.body)
        yield from self._responses(_REVERSE[request], old.responses, new.responses)
        yield from self._callbacks(_REVERSE[request], old, new)
        yield from compare_fields("", old.other, new.other)

    def _responses(
        self, direction: Direction, old: statuses.Responses, new: statuses.Responses
    ) -> Iterator[Difference]:
        yield from statuses.compare_statuses(direction, old, new)
        successes = statuses.successes(old)
        for status, before in sorted(old.items()):
            where = f"response {short(status)}"
            for successor in statuses.successors(status, old, new):
                found = self._values.response(direction, where, before, new[successor])
                # A call that gets an error has failed already.
                yield from found if status in successes else map(_as_risk, found)

    def _callbacks(
        self, request: Direction, old: Operation, new: Operation
    ) -> Iterator[Difference]:
        for was, now in _paired(old.callbacks, new.callbacks):
            key = was or now
            assert key
            label = f"callback {short(key.name)} {short(key.method)}" if key.name else key.method
            if not (was and now):
                change = (OFFERED, REMOVED) if was else (UNDECLARED, OFFERED)
                yield Difference(
                    Effect.BREAKING if was else Effect.SAFE, short(label, 200), *change
                )
                continue
            before, after = old.callbacks[was], new.callbacks[now]
            found = [*self._exchange(request, before, after), *_security(request, before, after)]
            if was.url != now.url:
                found.append(Difference(Effect.RISKY, "URL", short(was.url), short(now.url)))
            if not new.deprecation:
                found += newly_deprecated("life cycle", before.deprecation, after.deprecation)
            # Nearly every webhook is one POST, which then goes without saying.
            yield from found if label == "POST" else _under(short(label, 200), found)


def _paired(
    old: Mapping[Callback, Operation], new: Mapping[Callback, Operation]
) -> Iterator[tuple[Callback | None, Callback | None]]:
    """A callback's name is never sent, so it may change where its URL stays."""
    yield from ((key, key) for key in sorted(old.keys() & new.keys()))
    gone, came = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
    for ignored in ({"name": ""}, {"url": ""}):
        candidates = {key._replace(**ignored): key for key in came}
        pairs = {key: candidates.pop(key._replace(**ignored), None) for key in gone}
        yield from ((was, now) for was, now in pairs.items() if now)
        gone = [was for was, now in pairs.items() if not now]
        came = sorted(set(came).difference(pairs.values()))
    yield from ((key, None) for key in gone)
    yield from ((None, key) for key in came)


def _security(request: Direction, old: Operation, new: Operation) -> Iterator[Difference]:
    if request == "input":
        yield from compare_security(old.security, new.security)
    else:
        # The API shows the credentials, and they must do for a receiver that asks for the old.
        for each in compare_security(new.security, old.security):
            yield replace(each, before=each.after, after=each.before)
    for kind in sorted(old.schemes.keys() & new.schemes.keys()):
        where, before, after = (
            f"security by {short(kind, 200)}",
            old.schemes[kind],
            new.schemes[kind],
        )
        yield from newly_deprecated(where, before.deprecation, after.deprecation)
        yield from compare_fields(f"{where}:", before.other, after.other)


def _under(label: str, found: Iterable[Difference]) -> Iterator[Difference]:
    for each in found:
        example = each.example and replace(each.example, where=f"{label} {each.example.where}")
        yield replace(each, where=f"{label} {each.where}", example=example)


def _as_risk(difference: Difference) -> Difference:
    is_break = difference.effect is Effect.BREAKING
    return replace(difference, effect=Effect.RISKY) if is_break else difference
