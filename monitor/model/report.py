"""A standard's report, split into what repeats from check to check and what does not."""

import json
import math
from functools import partial
from typing import Any

import msgspec

from monitor.model.frozen import Frozen

_NAN = msgspec.Raw(b"NaN")


class Varying:
    """Wraps a value in a report that differs on every run: a time, a duration, a body's digest.

    One object may stand in several places, and is then stored once.
    """

    __slots__ = ("value",)

    def __init__(self, value: str | int) -> None:
        self.value = value


class Report(Frozen, frozen=True):
    #: Two lines: which of `values` fills each hole, then the report with NaN for a hole.
    #: NaN is no JSON, so nothing that a site sends can pose as one.
    shape: str
    values: tuple[str | int, ...] = ()

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Report":
        """Split a JSON document in which `Varying` marks what changes on every run."""
        holes: list[Varying] = []

        def hole(filler: object, varying: Varying) -> object:
            holes.append(varying)
            return filler

        try:
            text = msgspec.json.encode(document, enc_hook=partial(hole, _NAN)).decode()
        except UnicodeEncodeError:
            # A lone surrogate survives only as an escape, which the fast encoder does not write.
            holes.clear()
            text = json.dumps(document, default=partial(hole, math.nan), separators=(",", ":"))
        positions = {varying: at for at, varying in enumerate(dict.fromkeys(holes))}
        order = msgspec.json.encode([positions[varying] for varying in holes]).decode()
        return cls(f"{order}\n{text}", tuple([varying.value for varying in positions]))

    def document(self) -> dict[str, Any]:
        """The report as the standard defines it."""
        order, _, text = self.shape.partition("\n")
        values = (self.values[position] for position in json.loads(order))
        # A site's 1e999 reads as infinity, which JavaScript writes back as null.
        document: dict[str, Any] = json.loads(
            text, parse_constant=lambda token: next(values) if token == "NaN" else None
        )
        return document
