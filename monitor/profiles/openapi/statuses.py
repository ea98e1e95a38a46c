"""Which response of a new version stands for which of the old, and which came or went."""

from collections.abc import Iterator, Mapping

from monitor.model.difference import Difference, Direction, Effect
from monitor.profiles.openapi.operation import Response
from monitor.schemas.words import REMOVED, UNDECLARED, short

OFFERED = "offered"

Responses = Mapping[str, Response]


def successes(responses: Responses) -> list[str]:
    """The 2xx statuses. An operation with none succeeds by a redirect, or else by `default`."""
    for start in ("2", "3", "default"):
        if found := sorted(status for status in responses if status.startswith(start)):
            return found
    return []


def successors(status: str, old: Responses, new: Responses) -> list[str]:
    """The new responses that describe what `status` did."""
    is_success = status in successes(old)
    if status == "default" and is_success:
        return successes(new)
    if status in new:
        return [status]
    # An error that is dropped beside a catch-all has only gone.
    wider = [f"{status[:1]}XX", *([] if is_success else ["default"])]
    if found := [each for each in wider if each in new and (is_success or each not in old)]:
        return found[:1]
    if status == "default":
        return sorted(new.keys() - old.keys() - set(successes(new)))
    return [each for each in sorted(new) if status.endswith("XX") and each[:1] == status[0]]


def compare_statuses(direction: Direction, old: Responses, new: Responses) -> Iterator[Difference]:
    """`direction` is `input` where the caller gives the response, as to a webhook."""
    heirs = {status: successors(status, old, new) for status in sorted(old)}
    came = sorted(new.keys() - old.keys() - {each for found in heirs.values() for each in found})
    before, after = successes(old), successes(new)
    is_output = direction == "output"
    new_errors = [status for status in came if status not in after and status[:1] in "45"]
    for status in (status for status, found in heirs.items() if not found):
        effect, now = Effect.SAFE, REMOVED
        if status in before:
            if not is_output or old[status].content or not any(map(heirs.get, before)):
                effect = Effect.BREAKING
        elif instead := [each for each in new_errors if each[0] == status[:1]]:
            effect, now = Effect.RISKY, f"replaced by {short(' or '.join(instead))}"
        yield Difference(effect, f"response {short(status)}", OFFERED, now)
    had_bodies = is_output and before and all(old[status].content for status in before)
    for status in came:
        where = f"response {short(status)}"
        if had_bodies and status in after and not new[status].content:
            yield Difference(Effect.RISKY, where, UNDECLARED, "a success with no body")
        else:
            yield Difference(Effect.SAFE, where, UNDECLARED, OFFERED)
