"""A standard's report, split into what repeats from check to check and what does not."""

import json
import math
from typing import Any

from monitor.model.frozen import Frozen


class Varying:
    """Wraps a value in a report that differs on every run: a time, a duration, a body's digest.

    One object may stand in several places, and is then stored once.
    """

    __slots__ = ("value",)

    def __init__(self, value: str | int) -> None:
        self.value = value


class Report(Frozen, frozen=True):
    #: Two lines of ASCII: which of `values` fills each hole, then the report with NaN for a hole.
    #: NaN is no JSON, so nothing that a site sends can pose as one.
    shape: str
    values: tuple[str | int, ...] = ()

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Report":
        """Split a JSON document in which `Varying` marks what changes on every run."""
        positions: dict[Varying, int] = {}
        order: list[int] = []

        def hole(varying: Varying) -> float:
            if not isinstance(varying, Varying):
                raise TypeError(f"a report cannot hold a {type(varying).__name__}")
            order.append(positions.setdefault(varying, len(positions)))
            return math.nan

        text = json.dumps(document, default=hole, separators=(",", ":"), check_circular=False)
        return cls(f"{order}\n{text}", tuple(varying.value for varying in positions))

    def document(self) -> dict[str, Any]:
        """The report as the standard defines it."""
        order, _, text = self.shape.partition("\n")
        values = (self.values[position] for position in json.loads(order))
        # A site's 1e999 reads as infinity, which JavaScript writes back as null.
        document: dict[str, Any] = json.loads(
            text, parse_constant=lambda token: next(values) if token == "NaN" else None
        )
        return document
