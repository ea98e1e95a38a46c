"""The first config, as `init` writes it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from monitor.config.files import read_text
from monitor.config.origin import without_scheme
from monitor.config.problems import quoted
from monitor.config.site_url import SiteUrl
from monitor.config.targets import file_module, site_files
from monitor.config.watchlist import read_origins
from monitor.errors import OperatorError
from monitor.product import NAME

_HEAD = f"""\
# After an edit, run `{NAME} validate`.

[defaults]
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


def write_starter(path: Path, urls: Iterable[SiteUrl], tables: Iterable[str] = ()) -> None:
    """Never overwrites a file. `tables` are written as they are."""
    text = "\n".join([_HEAD, *_site_tables(urls), *tables, _TAIL])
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


def table_for(file: Path, config: Path) -> tuple[str, list[str]]:
    """The table that reads a file of sites, and their names. Raises OperatorError."""
    # From the config, so that the two can be moved or checked out together.
    relative = os.path.relpath(file.parent.resolve() / file.name, config.parent.resolve())
    written = relative if relative.count("..") <= 1 else os.path.abspath(file)  # noqa: PTH100
    key = f"file = {json.dumps(written, ensure_ascii=False)}\n"
    for _, kind in site_files():
        if file.suffix.lower() in (".json", ".jsonc") or read_text(file).lstrip()[:1] in ("{", "/"):
            listed = file_module(kind).read_file(file.absolute(), config, {})
            if wrong := [f"{file}: {quoted(e.name)}: {e.problem}" for e in listed if e.problem]:
                raise OperatorError("\n".join(wrong))
            if not (names := [each.name for each in listed if each.target]):
                raise OperatorError(f"{file}: lists nothing that can be watched; add a server")
            return f"# We run the programs that this file names.\n[[{kind.table}]]\n{key}", names
    return f"[[watchlist]]\n{key}", read_origins(file)


def _site_tables(urls: Iterable[SiteUrl]) -> Iterable[str]:
    names = set()
    for each in urls:
        name = without_scheme(each.url)
        # The same host under the other scheme needs a name of its own.
        renamed = f'name = "{name}-{each.url.partition(":")[0]}"\n' if name in names else ""
        names.add(name)
        yield f'[[site]]\nurl = "{each.reveal()}"\n{renamed}'
