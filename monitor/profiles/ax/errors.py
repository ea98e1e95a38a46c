"""The ways in which a run ends without a report."""

from monitor.errors import OperatorError


class InputFileError(OperatorError):
    """A file that describes the target cannot be used. `xray` exits 1, as the standard says."""


class OutputLimitError(Exception):
    """The target's answers add up to more than one run may hold."""
