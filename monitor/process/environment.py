"""A child's environment. It does not inherit ours, which holds the monitor's own secrets."""

import os
from collections.abc import Mapping

INHERITED = (
    *("PATH", "Path", "PATHEXT", "SystemRoot", "COMSPEC"),
    *("LANG", "LC_ALL", "TERM", "TZ", "TMPDIR"),
)
HOMES = ("HOME", "USERPROFILE")
#: Otherwise a text that a Python program joins from a set differs at each start.
_STEADY = {"PYTHONHASHSEED": "0"}


def clean_environment(
    given: Mapping[str, str], home: str | None = None, also: tuple[str, ...] = ()
) -> dict[str, str]:
    """The variables that any program needs, `also`, then `given`. The default home is ours."""
    inherited = {name: os.environ[name] for name in INHERITED + also if name in os.environ}
    home = home or os.environ.get("HOME")
    return _STEADY | inherited | (dict.fromkeys(HOMES, home) if home else {}) | dict(given)
