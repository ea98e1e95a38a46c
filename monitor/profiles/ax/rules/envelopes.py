"""The documents that AX defines. A `*_fault` function names what is wrong, or gives ""."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from monitor.profiles.ax.rules.documents import is_name, is_text
from monitor.profiles.ax.rules.help import EFFECTS
from monitor.text.jsonvalues import dig

Test = Callable[[Any], bool]
#: A test for each key, all of which must be present.
Shape = Mapping[str, Test]

_STATES = ("done", "queued", "planned", "needs-human", "uncertain", "refused", "failed")
_ACTOR = re.compile(r"person|agent(?::[A-Za-z0-9._-]{1,64})?")


def _fault(value: Any, shape: Shape) -> str:
    if not isinstance(value, dict):
        return "it is not a JSON object"
    for key, test in shape.items():
        if key not in value or not test(value[key]):
            return f"its {key} is {'not valid' if key in value else 'missing'}"
    return ""


def _has(**shape: Test) -> Test:
    return lambda value: not _fault(value, shape)


def _is(kind: type) -> Test:
    return lambda value: isinstance(value, kind)


def _one_of(*choices: str) -> Test:
    return lambda value: value in choices


def _or_null(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _is_null(value: Any) -> bool:
    return value is None


_is_step = _has(command=is_text, why=is_text)


def _is_steps(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_step, value))


def _is_time(value: Any) -> bool:
    """ISO 8601 or an HTTP date: the forms that every JavaScript engine reads."""
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return isinstance(value, str) and len(value) < 100 and bool(read(value))
        except (ValueError, OverflowError):
            continue
    return False


_OUTCOME: Shape = {
    "ax": _one_of("outcome/1"),
    "state": _one_of(*_STATES),
    "action": is_text,
    "summary": is_text,
    "effect": _one_of(*EFFECTS),
    "audience": _has(only=_is(bool), who=is_text),
    "target": _or_null(_has(kind=is_text, id=is_text)),
    "postcondition": _has(checked=_is(bool), holds=_or_null(_is(bool)), how=is_text),
    "next": _is_steps,
    "receipt": _or_null(_has(id=is_text, at=is_text, by=is_text, why=_or_null(_is(str)))),
}
_WAIT: Shape = {
    "ax": _one_of("wait/1"),
    "state": _one_of("satisfied", "waiting", "timed-out", "gone"),
    "for": is_text,
    "since": is_text,
    "events": _is(list),
    "resume": _or_null(_is_step),
    "next": _is_steps,
}
_WORK_EVENT: Shape = {
    "ax": _one_of("work-event/1"),
    "id": is_name,
    "at": _is_time,
    "kind": _one_of("action", "handoff", "wait", "attention", "return", "done"),
    "actor": lambda actor: isinstance(actor, str) and bool(_ACTOR.fullmatch(actor)),
    "target": _or_null(_has(kind=_is(str), id=_is(str))),
    "why": _or_null(_is(str)),
    "receipt": _or_null(_is(str)),
    "correlation": _or_null(_is(str)),
    "effect": _one_of(*EFFECTS),
}

#: Every key that an outcome may have. None stands for a scalar, and a list for an array.
_STEP_KEYS = dict.fromkeys(("command", "why"))
_OUTCOME_KEYS: dict[str, Any] = {
    **dict.fromkeys(("ax", "state", "action", "summary", "effect")),
    "audience": dict.fromkeys(("only", "who")),
    "target": dict.fromkeys(("kind", "id", "name")),
    "postcondition": dict.fromkeys(("checked", "holds", "how")),
    "next": [_STEP_KEYS],
    "receipt": dict.fromkeys(("id", "at", "by", "why")),
    "error": dict.fromkeys(("code", "message", "exit", "thing", "problem", "fix")),
    "human": {"reason": None, "resume": _STEP_KEYS},
}

is_checks_report = _has(
    ax=_one_of("checks/1"), verdict=_is(str), summary=_is(str), counts=_is(dict), rows=_is(list)
)


def is_outcome(value: Any) -> bool:
    """Whether it is meant as one, valid or not."""
    return dig(value, "ax") == "outcome/1" and dig(value, "state") in _STATES


def is_refusal(value: Any) -> bool:
    if is_outcome(value):
        return bool(value["state"] == "refused")
    return isinstance(dig(value, "error"), dict)


def outcome_fault(value: Any) -> str:
    if fault := _fault(value, _OUTCOME):
        return fault
    if value["effect"] == "others" and value["audience"]["only"]:
        return "its effect is others, yet audience.only is true"
    if value["state"] == "planned" and value["postcondition"]["holds"]:
        return "it is only planned, yet postcondition.holds is true"
    further: dict[str, Test] = {}
    if "error" in value:
        further["error"] = _has(code=is_text, message=is_text)
    if value["state"] == "needs-human":
        further["human"] = _has(reason=is_text, resume=_is_step)
    return _fault(value, further)


def wait_fault(value: Any) -> str:
    if fault := _fault(value, _WAIT):
        return fault
    if value["state"] == "satisfied" and not value["events"]:
        return "it is satisfied, yet has no events"
    if value["resume"] is None and value["state"] not in ("satisfied", "gone"):
        return "it is not over, yet has no resume"
    return ""


def work_event_fault(value: Any) -> str:
    if fault := _fault(value, _WORK_EVENT):
        return fault
    further: dict[str, Test] = {"onBehalfOf": _is_null if value["actor"] == "person" else is_name}
    if value["kind"] == "wait":
        further["detail"] = _has(phase=_one_of("start", "end"))
    return _fault(value, further)


def extras(outcome: Any) -> list[str]:
    """The places where an outcome carries more than an outcome may."""
    return list(_extras(outcome, _OUTCOME_KEYS, ""))


def _extras(value: Any, allowed: Any, path: str) -> Iterator[str]:
    if allowed is None:
        if isinstance(value, dict | list):
            yield path
    elif isinstance(allowed, list):
        if isinstance(value, list) and all(isinstance(element, dict) for element in value):
            for element in value:
                yield from _extras(element, allowed[0], path)
        else:
            yield path
    elif isinstance(value, dict):
        for key, inner in value.items():
            place = f"{path}.{key}" if path else key
            yield from _extras(inner, allowed[key], place) if key in allowed else [place]
    elif value is not None:
        yield path
