"""Child processes: no shell, a clean environment, limits, and nothing left running afterwards."""

from monitor.process.child import OUTPUT_LIMIT, Child, ProcessResult, Program, Runner, run, start
from monitor.process.environment import clean_environment

__all__ = [
    "OUTPUT_LIMIT",
    "Child",
    "ProcessResult",
    "Program",
    "Runner",
    "clean_environment",
    "run",
    "start",
]
