"""One way in which a schema or an operation differs from an earlier version of itself."""

from enum import StrEnum
from typing import Any, Literal

from monitor.model.frozen import Frozen

#: Whether a value is sent by the caller, or returned to it.
Direction = Literal["input", "output"]


class Example(Frozen, frozen=True):
    """An input that only the old schema takes, or an output that only the new one allows."""

    direction: Direction
    #: What `value` is the whole of: `arguments`, `query parameter limit`, `response 200`.
    where: str
    value: Any


class Effect(StrEnum):
    #: Callers lose something.
    BREAKING = "breaking"
    #: Neither shown safe nor shown to break.
    RISKY = "risky"
    #: A part is newly marked as deprecated.
    DEPRECATED = "deprecated"
    SAFE = "safe"
    #: A part that could be read no longer can. It is no change, and the baseline stays as it is.
    UNREAD = "unread"


class Difference(Frozen, frozen=True):
    """`where` and `after` together tell one break from another, and are the same on every run."""

    effect: Effect
    #: A short path for people: `argument path`, `response 200 items[].price`.
    where: str
    #: In plain words: `any string`.
    before: str
    #: In plain words: `at most 10 characters`.
    after: str
    #: The shared component in which the change lies, if any.
    cause: str = ""
    example: Example | None = None
    #: The place within that component, which is the same wherever the component is used.
    within: str = ""
