"""Every site of a config, each once, from its `[[site]]` tables and the files that it names."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace

from monitor.config import credentials, values
from monitor.config.entry import Entry, Reader
from monitor.config.labels import LabelNames
from monitor.config.origin import host_of, is_plain_http, without_scheme
from monitor.config.problems import name_taken
from monitor.config.settings import is_excluded
from monitor.config.site_files import add_sites, read_table
from monitor.config.sites import (
    Fields,
    https_problem,
    over_plain_http,
    read_fields,
    resolve,
    shared_readers,
    site_readers,
    take_targets,
)
from monitor.config.targets import file_module, read_targets, tables
from monitor.config.watchlist import WatchlistRow, read_rows
from monitor.errors import OperatorError
from monitor.model.config import FileTable, Settings
from monitor.model.profile import SiteFile
from monitor.model.site import WATCHLIST_PROFILES, Scope, Site, Target
from monitor.profiles import ALL, PROFILES
from monitor.text.hosts import DEFAULT_PORTS
from monitor.text.strings import counted


def watchlist_readers(folder: Path) -> dict[str, Reader]:
    return {"file": partial(values.path, folder), **shared_readers(folder)}


def site_file_readers(folder: Path, file: SiteFile) -> dict[str, Reader]:
    """Its sites have one profile, so there are no keys for choosing or configuring others."""
    of_profiles = {"profiles", *(key for _, table in tables() for key in table.keys)}
    readers = {k: v for k, v in watchlist_readers(folder).items() if k not in of_profiles}
    return readers | {"skip": values.several(values.text)} | file_module(file).readers(folder)


class Roster:
    """Add the defaults, then sites, then watchlists, since a site wins over a row."""

    def __init__(self, settings: Settings) -> None:
        self.sites: dict[str, Site] = {}
        self.file_tables: list[FileTable] = []
        #: What was left out, for `validate` to mention.
        self.notes: list[str] = []
        self.empty_lists: list[Path] = []
        self._exclude = settings.exclude
        self._defaults: Fields = {"ca_file": settings.ca_file, "proxy": settings.proxy}
        #: Kept apart, since only a `[[site]]` inherits them: a file may name anyone's servers.
        self._default_credentials: Fields = {}
        self._default_targets: dict[str, Target] = {}
        self._label_names = LabelNames()
        self._places: dict[str, object] = {}  # where each site stands, by its name
        self._label_sets: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def add_defaults(self, entries: list[Entry]) -> None:
        """Each included file may have a `[defaults]`, with keys that no other sets."""
        for entry in entries:
            readers = shared_readers(entry.place.document.folder)
            self._defaults |= read_fields(entry, readers, self._label_names)
        for key in self._defaults.keys() & credentials.KEYS:
            self._default_credentials[key] = self._defaults.pop(key)
        for _, table in tables(only_shared=True):
            if own := {key: self._defaults.pop(key) for key in table.keys if key in self._defaults}:
                place = next(entry for key in own for entry in entries if key in entry.data).place
                joined = Entry(own, place, entries[0].problems)
                self._default_targets = read_targets(joined, own, None, self._default_targets)

    def add_site(self, entry: Entry) -> None:
        own = read_fields(entry, site_readers(entry.place.document.folder), self._label_names)
        if "url" in own:
            own |= own["url"]._asdict()
        url = own.get("url")
        # Default tables are about a site's pages, and one document has none.
        has_pages = url and Scope.of(url) is not Scope.DOCUMENT
        can_resolve = take_targets(entry, own, self._default_targets if has_pages else {})
        if not _url_fits_profiles(entry, own):
            return
        if url:
            own.setdefault("name", without_scheme(url))
        if "name" not in own or not (url or own["targets"]):
            return
        if can_resolve:
            own = self._resolve_site(entry, self._with_credentials(entry, own))
        if url and is_excluded(url, self._exclude):
            self.notes.append(f"{entry.place}: left out, since exclude covers {host_of(url)}")
        else:
            own["labels"] = self._shared(own.get("labels", {}))
            self._keep_site(entry, Site(**own))

    def add_site_file(self, entry: Entry, profile: str, file: SiteFile) -> None:
        document = entry.place.document
        own = read_fields(entry, site_file_readers(document.folder, file), self._label_names)
        entry.require("file", f'"{file.example}"')
        if "file" not in own:
            return
        path, skip = Path(own.pop("file")), own.pop("skip", ())
        of_profile = file_module(file).readers(document.folder)
        options = {key: own.pop(key) for key in of_profile if key in own}
        # Which profile it is decides the fields, which are the same for every entry.
        fields = self._resolve_site(entry, own | {"targets": {profile: Target()}})
        table = FileTable(path, file, Site("", listed_in=str(path), **fields), skip, options)
        try:
            table = read_table(table, document.root)
        except OperatorError as error:
            entry.report("file", str(error))
            return
        table = add_sites(table, self.sites, self._places, entry.problems)
        self.file_tables.append(table)
        self.notes += table.left_out
        if not table.listed:
            self.notes.append(f"{path}: lists nothing")
        if table.origins:
            self._note_withheld(entry, "its servers do not", "put each key in its server's entry")

    def add_watchlist(self, entry: Entry) -> None:
        own = read_fields(entry, watchlist_readers(entry.place.document.folder), self._label_names)
        can_resolve = take_targets(entry, own, self._default_targets)
        entry.require("file", '"domains.txt"')
        if "file" not in own:
            return
        path = Path(own.pop("file"))
        defaults = {"profiles": WATCHLIST_PROFILES} | self._defaults
        fields = resolve(entry, own, defaults, plain_http=False) if can_resolve else {}
        template = Site("", from_watchlist=True, **fields)
        for name, table in tables():
            target = template.targets.get(name)
            if target and target.has_credentials and table.keys[0] not in entry.data:
                entry.report(
                    "",
                    f"every row would be sent the headers of an {table.keys[0]} in [defaults]; "
                    f"set {table.keys[0]} = [] here or, if you trust every row, copy it here",
                )
        if credentials.signs_in(template):
            self._note_withheld(
                entry, "its rows do not", "if you trust every row, set that here too"
            )
        try:
            self._add_rows(entry, path, template, "profiles" in self._defaults | own)
        except OperatorError as error:
            entry.report("file", str(error))

    def _with_credentials(self, entry: Entry, own: Fields) -> Fields:
        """A bare URL is often someone else's site, on which `all` only looks around."""
        has_use = any(PROFILES[name].signs_in for name in own["targets"])
        if has_use or "profiles" in self._defaults | own:
            return credentials.inherit(own, self._default_credentials)
        self._note_withheld(entry, "it does not", "if it should, name its profiles")
        return own

    def _note_withheld(self, entry: Entry, who: str, fix: str) -> None:
        if keys := [k for k, v in self._default_credentials.items() if v and k not in entry.data]:
            named = ", ".join(sorted(keys))
            self.notes.append(f"{entry.place}: {who} get {named} from [defaults]; {fix}")

    def _resolve_site(self, entry: Entry, own: Fields) -> Fields:
        if "url" in own:
            return resolve(entry, own, self._defaults, plain_http=is_plain_http(own["url"]))
        # Only its own tables give such a site a profile, so `all` adds none.
        own.pop("profiles", None)
        return resolve(entry, own, self._defaults | {"profiles": ()}, plain_http=False)

    def _keep_site(self, entry: Entry, site: Site) -> None:
        if site.url and site.key in self.sites:
            first = self._places[self.sites[site.key].name]
            entry.report("url", f"{site.url} is listed twice, also at {first}; remove one")
        elif site.name in self._places:
            entry.report("", name_taken(site.name, self._places[site.name]))
        else:
            self.sites[site.key] = site
            self._places[site.name] = entry.place
            if note := credentials.unused_note(entry, site):
                self.notes.append(note)

    def _add_rows(self, entry: Entry, path: Path, template: Site, profiles_written: bool) -> None:
        plain_template = over_plain_http(template)
        named = tuple(name for name in template.profiles if name not in template.optional)
        needs_https = https_problem(named, "for this list")
        rows = excluded = 0
        known_labels: set[str] = set()
        for row in read_rows(path, entry.problems):
            rows += 1
            for name in [name for name in row.labels if name not in known_labels]:
                known_labels.add(name)
                if problem := self._label_names.problem(name):
                    entry.problems.add(path, "the header", problem)
            if is_excluded(row.origin, self._exclude):
                excluded += 1
            elif row.origin in self.sites:
                self._merge_row(row, template)
            elif not is_plain_http(row.origin):
                self._keep_row(entry, row, template)
            elif profiles_written and needs_https:
                entry.problems.add(row.line, needs_https)
            else:
                self._keep_row(entry, row, plain_template)
        if not rows:
            self.empty_lists.append(path)
        if excluded:
            self.notes.append(f"{path}: {counted(excluded, 'row')} left out, under exclude")

    def _keep_row(self, entry: Entry, row: WatchlistRow, template: Site) -> None:
        name = row.name or without_scheme(row.origin)
        if not row.name and name in self._places and name == host_of(row.origin):
            # The same host under the other scheme. A plain list has no way to give it a name.
            name += f":{DEFAULT_PORTS[row.origin.partition(':')[0]]}"
        if name in self._places:
            entry.problems.add(row.line, name_taken(name, self._places[name]))
            return
        labels = self._shared(template.labels | row.labels) if row.labels else template.labels
        self.sites[row.origin] = replace(template, name=name, url=row.origin, labels=labels)
        self._places[name] = row.line

    def _merge_row(self, row: WatchlistRow, template: Site) -> None:
        """A repeat adds only the labels that the first row left blank."""
        first = self.sites[row.origin]
        if first.from_watchlist and row.labels:
            written = dict(first.labels.items() - template.labels.items())
            labels = self._shared(first.labels | row.labels | written)
            self.sites[row.origin] = replace(first, labels=labels)

    def _shared(self, labels: dict[str, str]) -> dict[str, str]:
        """One dict for all sites with the same labels, which keeps a large list small."""
        return self._label_sets.setdefault(tuple(labels.items()), labels)


def _url_fits_profiles(entry: Entry, own: Fields) -> bool:
    """Whether the site has a `url` if its profiles need one, and none if they forbid it."""
    written = {name: t.keys for name, t in tables() if not entry.data.keys().isdisjoint(t.keys)}
    if alone := next((name for name in written if PROFILES[name].standalone), None):
        allowed, rule = [alone], f"a site with {alone} is known by its name, and has nothing else"
    elif "url" in entry.data:
        return True
    elif allowed := [name for name in written if not PROFILES[name].needs_url]:
        rule = f"a site with no url has only {', '.join(allowed)}"
    else:
        entry.require("url", '"shop.example"')
        return False
    entry.require("name", '"my-tool", since the site has no url')
    foreign = (key for name in written if name not in allowed for key in sorted(written[name]))
    misfits = [key for key in foreign if key in entry.data]
    if "url" in entry.data:
        misfits.append("url")
    if set(own.get("profiles", ())) - {*allowed, ALL}:
        misfits.append("profiles")
    for key in misfits:
        fix = f"move {key} to another [[site]]" if alone else f"add a url, or remove {key}"
        entry.report(key, f"{rule}; {fix}")
    return not misfits
