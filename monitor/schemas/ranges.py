"""The numbers that a schema allows, in exact arithmetic."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

Number = int | float


def exact(number: Number) -> Fraction:
    """As it was written: 0.1 is a tenth, and not the nearest float."""
    return Fraction(number) if isinstance(number, int) else Fraction(repr(number))


def plain(number: Fraction) -> Number:
    return round(number) if number.denominator == 1 or abs(number) > 2**53 else float(number)


@dataclass(frozen=True, order=True)
class Bound:
    """A lower bound, or an upper bound with its sign turned. The greater bound is the tighter."""

    at: Fraction
    exclusive: bool = False

    def on_step(self, step: Fraction) -> "Bound":
        steps = math.floor(self.at / step) + 1 if self.exclusive else math.ceil(self.at / step)
        return Bound(steps * step)


@dataclass(frozen=True)
class Range:
    low: Bound | None
    high: Bound | None
    #: Every number is a multiple of this.
    step: Fraction | None

    @classmethod
    def of(cls, schemas: Iterable[Mapping[str, Any]]) -> "Range":
        lows, highs, steps = [], [], []
        for schema in schemas:
            for keyword, given in schema.items():
                if keyword in ("minimum", "exclusiveMinimum"):
                    lows.append(Bound(exact(given), keyword != "minimum"))
                elif keyword in ("maximum", "exclusiveMaximum"):
                    highs.append(Bound(-exact(given), keyword != "maximum"))
                elif keyword == "multipleOf":
                    steps.append(exact(given))
                elif keyword == "type" and "integer" in given:
                    steps.append(Fraction(1))
        low, high = max(lows, default=None), max(highs, default=None)
        if not steps:
            return cls(low, high, None)
        step = Fraction(
            math.lcm(*(each.numerator for each in steps)),
            math.gcd(*(each.denominator for each in steps)),
        )
        return cls(low and low.on_step(step), high and high.on_step(step), step)

    @property
    def ends(self) -> list[Fraction]:
        return [sign * end.at for sign, end in ((1, self.low), (-1, self.high)) if end]

    @property
    def is_empty(self) -> bool:
        if self.low is None or self.high is None:
            return False
        room = -self.high.at - self.low.at
        return room < 0 or (room == 0 and (self.low.exclusive or self.high.exclusive))

    def all_multiples_of(self, step: Fraction | int) -> bool:
        return self.step is not None and self.step % step == 0

    def all_numbers(self, most: int) -> list[Number] | None:
        """None if there are more than `most`."""
        if self.low is None or self.high is None:
            return None
        room = -self.high.at - self.low.at
        if room == 0:
            return [plain(self.low.at)]
        if self.step is None or room / self.step >= most:
            return None
        return [plain(self.low.at + n * self.step) for n in range(int(room / self.step) + 1)]

    def holds(self, number: Fraction) -> bool:
        above = self.low is None or Bound(number) >= self.low
        below = self.high is None or Bound(-number) >= self.high
        return above and below and (self.step is None or number % self.step == 0)

    def numbers(self, near: Sequence[Fraction] = ()) -> Iterator[Number]:
        """Numbers of the range: beside those in `near`, beside 1, at its ends, then counting up."""
        ends = self.ends
        points = [*near, Fraction(1), *ends, Fraction(-1)]
        if len(ends) == 2:
            points.append(sum(ends, Fraction()) / 2)
        points += [(point + end) / 2 for point in near for end in ends]
        units = [self.step] if self.step else [Fraction(1), Fraction(1, 2), Fraction(1, 1000)]
        for point in points:
            start = round(point / self.step) * self.step if self.step else point
            around = (start + n * unit for unit in units for n in (0, 1, -1))
            yield from (plain(number) for number in around if self.holds(number))
        start, unit = (ends[0] if ends else Fraction()), self.step or Fraction(1)
        unit = -unit if self.high and not self.low else unit
        for n in range(2, 2100):
            if not self.holds(start + n * unit):
                return
            yield plain(start + n * unit)
