"""The sites in another program's file, such as `.mcp.json`, which may change while we run."""

from pathlib import Path

from msgspec.structs import replace

from monitor.config import credentials, sources, values
from monitor.config.problems import Problems, name_taken, quoted
from monitor.config.targets import Listed, file_module
from monitor.errors import OperatorError
from monitor.model.config import Config, FileTable
from monitor.model.site import Site
from monitor.text.patterns import first_match


def read_sites(
    table: FileTable, config: Path, places: dict[str, object], problems: Problems
) -> tuple[FileTable, dict[str, Site]]:
    """The table with what was learnt, and its sites by key.

    `places` has where each name is used, and gains these. Raises OperatorError if the whole file
    is unusable.
    """
    sites, left_out = {}, []
    origins: dict[str, str] = {}
    for listed in file_module(table.file).read_file(table.path, config, table.options):
        where = f"{table.path}: {quoted(listed.name)}"
        if why := "skip names it" if first_match(table.skip, listed.name) else listed.note:
            left_out.append(f"{where}: left out, since {why}")
            continue
        try:
            site = _site(table, listed)
        except OperatorError as error:
            problems.add(where, error)
            continue
        if site.name in places:
            taken = name_taken(site.name, places[site.name])
            problems.add(table.path, f"{taken}, or add it to skip")
            continue
        sites[site.key], places[site.name] = site, table.path
        if listed.origin:
            origins.setdefault(listed.origin, site.name)
    if problem := _stray_credentials(table, origins):
        problems.add(table.path, problem)
    aimed_at = frozenset(origins) if table.origins is None else table.origins
    return replace(table, origins=aimed_at, left_out=tuple(left_out)), sites


def changed_files(config: Config) -> list[Path]:
    return [
        path
        for path in dict.fromkeys(table.path for table in config.file_tables)
        # A pipe can be read only once.
        if not path.is_fifo() and sources.file_digest(path) != config.sources.files.get(str(path))
    ]


def read_again(config: Config, path: Path) -> Config:
    """The config with the sites that one file now lists. No other file is read."""
    sites = {key: site for key, site in config.sites.items() if site.listed_in != str(path)}
    places: dict[str, object] = {s.name: s.listed_in or config.path for s in sites.values()}
    tables, problems = list(config.file_tables), Problems()
    with sources.noting(config.path) as read_from:
        for at, table in enumerate(tables):
            if table.path == path:
                tables[at], found = read_sites(table, config.path, places, problems)
                sites |= found
    problems.raise_any()
    noted = replace(config.sources, files=config.sources.files | read_from.files)
    return replace(config, sites=sites, file_tables=tuple(tables), sources=noted)


def _site(table: FileTable, listed: Listed) -> Site:
    try:
        name = values.composed(values.name(listed.name))
    except OperatorError as error:
        raise OperatorError(f"the name {error}") from None
    if listed.target is None:
        raise OperatorError(listed.problem)
    targets = dict.fromkeys(table.template.targets, listed.target)
    return replace(table.template, name=name, targets=targets, source=listed.source)


def _stray_credentials(table: FileTable, origins: dict[str, str]) -> str | None:
    """`origins` has the name of a server at each."""
    keys = ", ".join(key for key in credentials.KEYS if getattr(table.template, key))
    if not keys:
        return None
    what, names = f"{keys} of [[{table.file.table}]]", list(map(quoted, origins.values()))
    if len(origins) > 1:
        return (
            f"{what} would go to several origins, those of {names[0]} and {names[1]}; put each "
            "key in its server's entry, or write a table for each origin, with skip"
        )
    if table.origins is not None and not table.origins.issuperset(origins):
        return f"{what} would go to a new origin, that of {names[0]}; if that is meant, send SIGHUP"
    return None
