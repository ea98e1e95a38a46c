"""The limit on a comparison's work. It counts steps, so it is the same on every machine."""

#: For one pair of schemas. A step is one keyword checked, alternative formed or place visited.
STEPS = 200_000
#: For all the pairs that share a budget, such as those of one OpenAPI document.
TOTAL_STEPS = 4_000_000


class OverBudgetError(Exception):
    """What has been found so far stands, and the rest is risky."""


class UndecidedError(Exception):
    """One check has no answer, as when a pattern never ends. The message says why."""


class Budget:
    def __init__(self, steps: int = STEPS, total: int = TOTAL_STEPS) -> None:
        self._steps = steps
        self._total = total
        self._limit = min(steps, total)
        self.spent = 0

    def renew(self) -> None:
        """Begin another pair of schemas."""
        self._limit = min(self.spent + self._steps, self._total)

    def spend(self, steps: int = 1) -> None:
        self.spent += steps
        if self.spent > self._limit:
            raise OverBudgetError
