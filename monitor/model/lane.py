"""Lanes: the queues in which due watches wait, so that a backlog delays only its own kind."""

import math
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

#: A lane may hold this many slots for each one that it leaves free.
_HELD_FOR_EACH_FREE = 3


class Reason(IntEnum):
    """Why a watch is due. The numbers are stored."""

    REGULAR = 0
    #: An alert may hang on the next result.
    RETRY = 1
    #: A retry of a watch that is confirmed to be down.
    OUTAGE = 2
    NEW = 3
    #: A reload has changed how it is checked.
    CHANGED = 4
    #: It was due already, and was put back because its address has stopped answering.
    SILENT_ADDRESS = 5


class Lane(NamedTuple):
    reason: Reason = Reason.REGULAR
    #: The latest check got no answer, or took long.
    slow: bool = False
    #: See `interval_class`.
    interval: int = 0

    @property
    def number(self) -> int:
        """As it is stored."""
        return self.reason | self.slow << 3 | self.interval << 4

    @staticmethod
    @lru_cache(maxsize=1024)
    def from_number(number: int) -> "Lane":
        return Lane(Reason(min(number & 7, max(Reason))), bool(number & 8), number >> 4)


def interval_class(seconds: float) -> int:
    """The same for intervals within a factor of two, which keeps the lanes few."""
    return max(0, math.floor(math.log2(seconds)) + 4)


def has_room(held: int, free: int) -> bool:
    """Whether a lane may take another slot. It always leaves some for other lanes."""
    return held < _HELD_FOR_EACH_FREE * free
