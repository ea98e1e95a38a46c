"""The limits on what one site may cost, and one check's account of them.

They lie far above real use. docs/reliability.md lists them, and a test keeps it in step.
"""

from typing import NoReturn

from monitor.errors import OperatorError
from monitor.model.frozen import Frozen
from monitor.model.observation import Observation
from monitor.text.times import duration

MIB = 2**20


class Limits(Frozen, frozen=True):
    #: For one check. The memory is that of a child process.
    cpu_seconds: float = 60
    #: Of that, what it may spend on small inputs in place. Further work goes to a child process.
    in_place_seconds: float = 0.25
    memory_bytes: int = 2048 * MIB
    #: Over all its responses, each as sent or as decompressed, whichever is larger.
    received_bytes: int = 512 * MIB
    #: Each read from a socket, header line, chunk and trailer.
    pieces: int = 500_000
    #: What one call to a child process hands back.
    result_bytes: int = 64 * MIB
    findings: int = 10_000
    terms: int = 100_000
    terms_of_a_finding: int = 5_000
    characters_of_a_finding: int = 2 * MIB
    #: The CPU time in which the writer must have judged a check's changes.
    rules_seconds: float = 3

    #: For one watch.
    #: After a check that took the writer this long, it rests four times as long as that took.
    slow_record_seconds: float = 0.5
    standings: int = 20_000
    open_incidents: int = 200
    #: Of its standings and open incidents together, as JSON.
    state_bytes: int = 32 * MIB


LIMITS = Limits()


class BudgetExceededError(OperatorError):
    """The message completes "It ...", as in "took over 1m of CPU time"."""


class CheckBudget:
    """What one check has spent. Once a limit is passed, all further spending raises too."""

    def __init__(self, limits: Limits = LIMITS) -> None:
        self.limits = limits
        #: The first limit that was passed. It stands even if a profile has caught the error.
        self.exceeded = ""
        self.cpu_left = limits.cpu_seconds
        self._in_place = 0.0
        self._bytes = self._pieces = 0

    def require_left(self) -> None:
        if self.exceeded:
            raise BudgetExceededError(self.exceeded)

    @property
    def may_work_in_place(self) -> bool:
        return self._in_place < self.limits.in_place_seconds

    def spend_cpu_in_place(self, seconds: float) -> None:
        self._in_place += seconds
        self.spend_cpu(seconds)

    def spend_cpu(self, seconds: float) -> None:
        self.cpu_left -= seconds
        if self.cpu_left <= 0:
            self.exceed(f"took over {duration(self.limits.cpu_seconds)} of CPU time")

    def spend_input(self, size: int, pieces: int) -> None:
        self._bytes += size
        self._pieces += pieces
        if self._bytes > self.limits.received_bytes:
            self.exceed(f"received over {mebibytes(self.limits.received_bytes)}")
        if self._pieces > self.limits.pieces:
            self.exceed(f"received over {self.limits.pieces:,} chunks, header lines and packets")

    def admit_findings(self, count: int) -> None:
        if count > self.limits.findings:
            self.exceed(f"has over {self.limits.findings:,} findings")

    def admit(self, observation: Observation) -> None:
        """Raises unless the check kept its budget, and what it saw is small enough to judge."""
        self.require_left()
        self.admit_findings(len(observation.findings))
        limits, total = self.limits, 0
        for finding in observation.findings:
            if not (terms := finding.terms):
                continue
            total += len(terms)
            if total > limits.terms:
                self.exceed(f"has over {limits.terms:,} terms in its findings")
            if len(terms) > limits.terms_of_a_finding:
                self.exceed(f"has a finding with over {limits.terms_of_a_finding:,} terms")
            if (
                sum([len(v) for term in terms for v in term.values])
                > limits.characters_of_a_finding
            ):
                most = mebibytes(limits.characters_of_a_finding)
                self.exceed(f"has a finding with over {most} of text")

    def exceed(self, how: str) -> NoReturn:
        self.exceeded = self.exceeded or how
        raise BudgetExceededError(self.exceeded)


def mebibytes(size: int) -> str:
    return f"{size / MIB:,g} MiB"
