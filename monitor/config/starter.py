"""The first config, as `init` writes it."""

from collections.abc import Iterable
from pathlib import Path

from monitor.config.origin import authority_of
from monitor.model.errors import OperatorError
from monitor.model.product import NAME

_HEAD = f"""\
# After an edit, run `{NAME} validate`.

[defaults]
profiles = ["all"] # whatever a site offers to agents
interval = "1h"    # how often each site is checked
confirm = 2        # how many observations in a row must see a loss before it alerts
"""
_TAIL = """\
# Nobody is told of an incident until there is a webhook:
#
# [[webhook]]
# name = "ops"
# url = { env = "OPS_WEBHOOK" }    # or a string, or { file = "ops.url" }
# format = "slack"                 # or standard, discord, teams, pagerduty, alertmanager, apprise
"""


def write_starter(path: Path, origins: Iterable[str]) -> None:
    """Never overwrites a file."""
    text = "\n".join([_HEAD, *_site_tables(origins), _TAIL])
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise OperatorError(
            f"{path} already exists; add a [[site]] to it, or name another file with --config"
        ) from None
    except OSError as error:
        raise OperatorError(
            f"{path} cannot be written ({error.strerror}); name another file with --config"
        ) from None


def _site_tables(origins: Iterable[str]) -> Iterable[str]:
    names = set()
    for origin in origins:
        name = authority_of(origin)
        # The same host under the other scheme needs a name of its own.
        renamed = f'name = "{name}-{origin.partition(":")[0]}"\n' if name in names else ""
        names.add(name)
        yield f'[[site]]\nurl = "{origin}"\n{renamed}'
