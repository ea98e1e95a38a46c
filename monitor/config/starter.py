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
from monitor.model.profile import SiteFile
from monitor.product import NAME

_SUFFIXES = (".json", ".jsonc", ".toml")
_HEAD = f"""\
# After an edit, run `{NAME} validate`.

[defaults]
interval = "1h"    # how often each site is checked
confirm = 2        # how many checks in a row must see a loss before it alerts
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


class FileTables:
    """The tables that read files of sites."""

    def __init__(self, config: Path) -> None:
        self.tables: list[str] = []
        #: Which files were taken, and what was left out.
        self.notes: list[str] = []
        #: Each site's name, with the identity of its entry. A watchlist's row has none.
        self.sites: dict[str, object] = {}
        self._config = config.absolute()

    def add(self, file: Path) -> None:
        """Raises OperatorError."""
        for _, kind in site_files():
            if file.suffix.lower() in _SUFFIXES or read_text(file).lstrip()[:1] in ("{", "/"):
                if not self._add_site_file(file, kind):
                    nothing = f"{file}: lists nothing that can be watched; add a server"
                    raise OperatorError("\n".join([*self.notes, nothing]))
                return
        self.tables.append(f"[[watchlist]]\n{self._key(file)}")
        self.sites |= dict.fromkeys(read_origins(file))

    def find(self, project: Path) -> None:
        """A file that cannot be used is named, and spoils no other."""
        for _, kind in site_files():
            for file in file_module(kind).find_files(project):
                try:
                    if self._add_site_file(file, kind):
                        self.notes.append(f"Found {file}.")
                except OperatorError as error:
                    self.notes += (f"Left out {line}" for line in str(error).split("\n"))

    def _add_site_file(self, file: Path, kind: SiteFile) -> bool:
        """False if it lists nothing to watch."""
        listed, skip = file_module(kind).read_file(file.absolute(), self._config, {}), []
        if wrong := [f"{file}: {quoted(e.name)}: {e.problem}" for e in listed if e.problem]:
            raise OperatorError("\n".join(wrong))
        for each in listed:
            why, identity = each.note, each.source and each.source.identity
            if identity and self.sites.setdefault(each.name, identity) != identity:
                skip.append(each.name)
                why = "an earlier file has another server of that name"
            if why:
                self.notes.append(f"{file}: {quoted(each.name)}: left out, since {why}")
        if not any(each.target for each in listed):
            return False
        table = f"# We run the programs that this file names.\n[[{kind.table}]]\n{self._key(file)}"
        if skip:
            table += f"skip = {_toml(skip)}  # an earlier file has other servers of these names\n"
        self.tables.append(table)
        return True

    def _key(self, file: Path) -> str:
        """From the config, so that the two can be moved or checked out together."""
        real = file.parent.resolve() / file.name
        written = os.path.relpath(real, self._config.parent.resolve())
        home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path's can raise)
        if written.startswith("..") and real.parent == home:
            written = f"~/{file.name}"
        elif written.count("..") > 1:
            written = os.path.abspath(file)  # noqa: PTH100
        return f"file = {_toml(written)}\n"


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _site_tables(urls: Iterable[SiteUrl]) -> Iterable[str]:
    names = set()
    for each in urls:
        name = without_scheme(each.url)
        # The same host under the other scheme needs a name of its own.
        renamed = f'name = "{name}-{each.url.partition(":")[0]}"\n' if name in names else ""
        names.add(name)
        yield f'[[site]]\nurl = "{each.reveal()}"\n{renamed}'
