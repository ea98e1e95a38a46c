"""Exit codes."""

from enum import IntEnum

from monitor.model.observation import Verdict


class Exit(IntEnum):
    OK = 0
    FAILING = 1
    USAGE = 2
    UNKNOWN = 3
    INTERRUPTED = 130

    @classmethod
    def of(cls, verdict: Verdict) -> "Exit":
        return {Verdict.PASS: cls.OK, Verdict.FAIL: cls.FAILING}.get(verdict, cls.UNKNOWN)
