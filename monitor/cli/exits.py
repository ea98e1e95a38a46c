"""Exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILING = 1
    USAGE = 2
    UNKNOWN = 3
