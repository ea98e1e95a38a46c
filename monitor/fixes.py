"""What to do about faults of the installation, for the messages of several parts."""

import os
import re
import shlex
import sys
from pathlib import Path

from monitor.product import NAME

RELOAD = f"run `systemctl reload {NAME}`, or send the daemon SIGHUP"

_CREDENTIALS = "CREDENTIALS_DIRECTORY"
_ADD_CREDENTIAL = (
    "add its LoadCredential= to the unit, and restart the service: a reload loads no credential"
)


def install_extra(extra: str) -> str:
    """Names our own Python, since the `pip` on an operator's PATH is seldom the service's."""
    command = shlex.join([sys.executable, "-m", "pip", "install", f"{NAME}[{extra}]"])
    return f"run sudo {command}" if _venv_is_not_ours() else f"run {command}"


def _venv_is_not_ours() -> bool:
    """The service's is root's."""
    owner = Path(sys.prefix).stat().st_uid
    return sys.prefix != sys.base_prefix and os.geteuid() not in (0, owner)


def unreadable_file(*paths: str | Path | None) -> str:
    """For files that the config names. A path still starts with its variable if that is unset."""
    credentials = os.environ.get(_CREDENTIALS)
    for path in map(Path, filter(None, paths)):
        if unset := re.match(r"\$\{?(\w+)", str(path)):
            fix = _ADD_CREDENTIAL if unset[1] == _CREDENTIALS else "set it, or write the path out"
            return f"${unset[1]} is not set; {fix}"
        if credentials and path.is_relative_to(credentials) and not os.path.exists(path):  # noqa: PTH110 (Path's can raise)
            return _ADD_CREDENTIAL
    return "check its path and permissions"
