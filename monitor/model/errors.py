"""The one kind of error that is shown to the operator without a traceback."""


class OperatorError(Exception):
    """Something the operator can mend. The message names the cause and the fix, never a secret."""
