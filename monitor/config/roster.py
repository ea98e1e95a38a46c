"""Every site of a config, each once, from its `[[site]]` tables and watchlists."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace

from monitor.config import values
from monitor.config.entry import Entry, Place, Reader
from monitor.config.labels import LabelNames
from monitor.config.origin import DEFAULT_PORTS, authority_of, host_of
from monitor.config.problems import quoted
from monitor.config.settings import is_excluded
from monitor.config.sites import (
    Fields,
    can_resolve,
    is_plain_http,
    read_fields,
    resolve,
    shared_readers,
    site_readers,
    without_surface,
)
from monitor.config.watchlist import Line, Row, read_rows
from monitor.model.config import Settings
from monitor.model.errors import OperatorError
from monitor.model.site import Site
from monitor.model.text import counted


def watchlist_readers(folder: Path) -> dict[str, Reader]:
    return {"file": partial(values.path, folder), **shared_readers(folder)}


class Roster:
    """Add the defaults, then sites, then watchlists, since a site wins over a row."""

    def __init__(self, settings: Settings) -> None:
        self.sites: dict[str, Site] = {}
        #: What was left out, for `validate` to mention.
        self.notes: list[str] = []
        self._exclude = settings.exclude
        self._defaults: Fields = {"ca_file": settings.ca_file, "proxy": settings.proxy}
        self._label_names = LabelNames()
        self._places: dict[str, Place | Line] = {}  # by site name
        self._label_sets: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    def add_defaults(self, entry: Entry) -> None:
        readers = shared_readers(entry.place.document.folder)
        self._defaults |= read_fields(entry, readers, self._label_names)

    def add_site(self, entry: Entry) -> None:
        own = read_fields(entry, site_readers(entry.place.document.folder), self._label_names)
        url = own.get("url")
        if "url" not in entry.data and not _stands_without_url(entry, own):
            return
        if url:
            own.setdefault("name", authority_of(url))
        if "name" not in own or not (url or "ax" in own):
            return
        if can_resolve(entry, own):
            own = self._resolve_site(entry, own)
        if url and is_excluded(url, self._exclude):
            self.notes.append(f"{entry.place}: left out, since exclude covers {host_of(url)}")
        else:
            own["labels"] = self._shared(own.get("labels", {}))
            self._keep_site(entry, Site(**own))

    def add_watchlist(self, entry: Entry) -> None:
        own = read_fields(entry, watchlist_readers(entry.place.document.folder), self._label_names)
        entry.require("file", '"domains.txt"')
        if "file" not in own:
            return
        path = Path(own.pop("file"))
        if can_resolve(entry, own):
            fields = resolve(entry, own, self._defaults, plain_http=False)
        else:
            fields = {}
        template = Site("", from_watchlist=True, **fields)
        try:
            self._add_rows(entry, path, template, "profiles" in self._defaults | own)
        except OperatorError as error:
            entry.report("file", str(error))

    def _resolve_site(self, entry: Entry, own: Fields) -> Fields:
        if "url" in own:
            return resolve(entry, own, self._defaults, plain_http=is_plain_http(own["url"]))
        defaults = self._defaults | {"profiles": (), "assertions": (), "affordances": ()}
        return resolve(entry, own, defaults, plain_http=False)

    def _keep_site(self, entry: Entry, site: Site) -> None:
        if site.url and site.key in self.sites:
            first = self._places[self.sites[site.key].name]
            entry.report("url", f"{site.url} is listed twice, also at {first}; remove one")
        elif site.name in self._places:
            entry.report("", self._name_taken(site.name))
        else:
            self.sites[site.key] = site
            self._places[site.name] = entry.place

    def _add_rows(self, entry: Entry, path: Path, template: Site, profiles_written: bool) -> None:
        plain_template = without_surface(template)
        excluded = 0
        known_labels: set[str] = set()
        for row in read_rows(path, entry.problems):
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
            elif profiles_written and "surface" in template.profiles:
                fix = 'use https://, or set profiles = ["probe"] for this list'
                entry.problems.add(row.line, f"surface needs HTTPS beyond loopback; {fix}")
            else:
                self._keep_row(entry, row, plain_template)
        if excluded:
            self.notes.append(f"{path}: {counted(excluded, 'row')} left out, under exclude")

    def _keep_row(self, entry: Entry, row: Row, template: Site) -> None:
        name = row.name or authority_of(row.origin)
        if not row.name and name in self._places and name == host_of(row.origin):
            # The same host under the other scheme. A plain list has no way to give it a name.
            name += f":{DEFAULT_PORTS[row.origin.partition(':')[0]]}"
        if name in self._places:
            entry.problems.add(row.line, self._name_taken(name))
            return
        labels = self._shared(template.labels | row.labels) if row.labels else template.labels
        self.sites[row.origin] = replace(template, name=name, url=row.origin, labels=labels)
        self._places[name] = row.line

    def _merge_row(self, row: Row, template: Site) -> None:
        """A repeat adds only the labels that the first row left blank."""
        first = self.sites[row.origin]
        if first.from_watchlist and row.labels:
            written = dict(first.labels.items() - template.labels.items())
            labels = self._shared(first.labels | row.labels | written)
            self.sites[row.origin] = replace(first, labels=labels)

    def _shared(self, labels: dict[str, str]) -> dict[str, str]:
        """One dict for all sites with the same labels, which keeps a large list small."""
        return self._label_sets.setdefault(tuple(labels.items()), labels)

    def _name_taken(self, name: str) -> str:
        return f"the name {quoted(name)} is used twice, also at {self._places[name]}; rename one"


def _stands_without_url(entry: Entry, own: Fields) -> bool:
    """Whether it is a program under `ax` and no more. Reports why not."""
    if "ax" not in entry.data:
        entry.require("url", '"shop.example"')
        return False
    entry.require("name", '"my-tool", since the site has no url')
    needing_url: list[str] = [key for key in ("assertion", "affordance") if key in entry.data]
    if set(own.get("profiles", ())) - {"ax"}:
        needing_url.append("profiles")
    for key in needing_url:
        entry.report(key, f"a site with no url has only ax; add a url, or remove {key}")
    return not needing_url
