"""The errors that are shown to the operator without a traceback."""


class OperatorError(Exception):
    """Something the operator can mend. The message names the cause and the fix, never a secret."""


class UnservedError(OperatorError):
    """There is no worker for a check, or no broker to reach one through, so it never ran."""
