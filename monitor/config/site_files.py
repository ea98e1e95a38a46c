"""The sites in another program's file, such as `.mcp.json`, which may change while we run."""

from pathlib import Path

from msgspec.structs import replace

from monitor import fixes
from monitor.config import credentials, sources, values
from monitor.config.problems import Problems, name_taken, quoted
from monitor.config.targets import file_module
from monitor.errors import OperatorError
from monitor.model.config import Config, FileTable, Listed
from monitor.model.site import Site
from monitor.text.patterns import first_match


def read_table(table: FileTable, config: Path) -> FileTable:
    """With what its file lists now. Raises OperatorError if the whole file is unusable."""
    with sources.noting(config) as read_from:
        listed = file_module(table.file).read_file(table.path, config, table.options)
    return replace(table, listed=tuple(listed), files=tuple(read_from.files))


def add_sites(
    table: FileTable, sites: dict[str, Site], places: dict[str, object], problems: Problems
) -> FileTable:
    """Adds to `sites`, and to `places`, which has where each name is used.

    Returns the table with what was learnt.
    """
    left_out = []
    origins: dict[str, str] = {}
    for listed in table.listed:
        where = f"{table.path}: {quoted(listed.name)}"
        if why := "skip names it" if first_match(table.skip, listed.name) else listed.note:
            left_out.append(f"{where}: left out, since {why}")
            continue
        try:
            site = _site(table, listed)
        except OperatorError as error:
            problems.add(where, error)
            continue
        if site.name not in places:
            sites[site.key], places[site.name] = site, table.path
        elif merged := _merged(table, sites.get(site.key), site):
            sites[site.key] = merged
            if _would_lose_keys(table, merged, site):
                first = merged.listed_in
                left_out.append(f"{where}: is also in {first}, whose table's keys apply to it")
        else:
            taken = name_taken(site.name, places[site.name])
            problems.add(table.path, f"{taken}, or add it to skip")
            continue
        if listed.origin:
            origins.setdefault(listed.origin, site.name)
    if problem := _stray_credentials(table, origins):
        problems.add(table.path, problem)
    aimed_at = frozenset(origins) if table.origins is None else table.origins
    return replace(table, origins=aimed_at, left_out=tuple(left_out))


def changed_files(config: Config) -> list[Path]:
    """The paths of the tables of which any file has changed."""
    files = {table.path: table.files for table in config.file_tables}
    return [
        path
        for path in files
        # A pipe can be read only once.
        if not path.is_fifo()
        and any(sources.file_digest(Path(f)) != config.sources.files.get(f) for f in files[path])
    ]


def read_again(config: Config, path: Path) -> Config:
    """The config with the sites that one file now lists.

    Files that share an entry with it are read too, since one edit of that entry changes them all.
    """
    tables = config.file_tables
    names = {each.name for table in tables if table.path == path for each in table.listed}
    sharing = {t.path for t in tables if t.path != path and any(e.name in names for e in t.listed)}
    paths = {path, *sharing.intersection(changed_files(config) if sharing else ())}
    with sources.noting(config.path) as read_from:
        tables = tuple(read_table(t, config.path) if t.path in paths else t for t in tables)
    noted = replace(config.sources, files=config.sources.files | read_from.files)
    if tables == config.file_tables:  # Some clients keep other state in the same file.
        return replace(config, sources=noted)
    sites = {key: site for key, site in config.sites.items() if not site.listed_in}
    places: dict[str, object] = {site.name: config.path for site in sites.values()}
    problems = Problems()
    tables = tuple(add_sites(table, sites, places, problems) for table in tables)
    problems.raise_any()
    return replace(config, sites=sites, file_tables=tables, sources=noted)


def _merged(table: FileTable, first: Site | None, second: Site) -> Site | None:
    """The one site for the same entry in two files."""
    if not (first and first.source and second.source):
        return None
    if first.source.identity != second.source.identity:
        return None
    merge = file_module(table.file).merge
    return replace(
        first, targets={k: merge(v, second.targets[k]) for k, v in first.targets.items()}
    )


def _would_lose_keys(table: FileTable, merged: Site, second: Site) -> bool:
    """Whether the second table asks for something that the merged site does not have."""
    ((profile, target),) = second.targets.items()
    same = {"listed_in": merged.listed_in, "source": merged.source, "targets": merged.targets}
    return replace(second, **same) != merged or any(
        getattr(target, key, None) != getattr(merged.targets[profile], key, None)
        for key in table.options.keys() - {"clients"}
    )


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
        fix = f"if that is meant, {fixes.RELOAD}"
        return f"{what} would go to a new origin, that of {names[0]}; {fix}"
    return None
