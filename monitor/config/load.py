"""Reading a whole config."""

import os
from pathlib import Path

from msgspec.structs import replace

from monitor.config import sources
from monitor.config.includes import read_entries
from monitor.config.maintenance import read_maintenance
from monitor.config.match import unmatched_sites
from monitor.config.problems import Problems
from monitor.config.roster import Roster
from monitor.config.secrets import check_secrets
from monitor.config.settings import read_settings
from monitor.config.targets import site_files
from monitor.config.webhooks import read_webhooks
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.product import NAME

__all__ = ["check_secrets", "load_config", "load_with_notes"]


def load_config(path: Path | str) -> Config:
    """Raises one OperatorError with a line for each mistake.

    It reads no secret, so that commands which need none work for a user who lacks them.
    """
    return load_with_notes(Path(path))[0]


def load_with_notes(path: Path) -> tuple[Config, list[str]]:
    """The config, and a line for each thing in it that is valid but has no effect."""
    if _is_missing(path):
        raise OperatorError(
            f"{path}: no such config; write one with `{NAME} init URL`, or name yours with --config"
        )
    with sources.noting(path) as read_from:
        config, notes = _read(path)
    return replace(config, sources=read_from), notes


def _is_missing(path: Path) -> bool:
    """A file in a folder that we may not enter is not missing: reading it names the cause."""
    try:
        path.lstat()
    except (OSError, ValueError) as error:
        return not isinstance(error, PermissionError)
    return False


def _read(path: Path) -> tuple[Config, list[str]]:
    problems = Problems()
    entries = read_entries(path, problems)
    settings = read_settings(entries["monitor"], path.absolute().parent)
    roster = Roster(settings)
    roster.add_defaults(entries["defaults"])
    for entry in entries["site"]:
        roster.add_site(entry)
    for profile, file in site_files():
        for entry in entries[file.table]:
            roster.add_site_file(entry, profile, file)
    for entry in entries["watchlist"]:
        roster.add_watchlist(entry)
    webhooks = read_webhooks(entries["webhook"])
    maintenance = read_maintenance(entries["maintenance"])
    problems.raise_any()
    # The last site may be taken out of a config in use. An empty file is an accident.
    in_use = any(entries.values()) and os.path.lexists(settings.database)
    empty = [f"{each}: lists no sites; add one a line" for each in roster.empty_lists]
    if not (roster.sites or roster.notes or in_use):
        fix = f"add a [[site]] with a url, or write a new config with `{NAME} init URL`"
        raise OperatorError("\n".join(empty) or f"{path}: there are no sites to watch; {fix}")
    config = Config(path.absolute(), settings, roster.sites, webhooks, maintenance)
    config = replace(config, file_tables=tuple(roster.file_tables))
    return config, [*roster.notes, *empty, *unmatched_sites(config)]
