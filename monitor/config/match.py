"""The `match` of a webhook or a maintenance window."""

from collections.abc import Iterator
from functools import partial

from monitor.config import values
from monitor.config.entry import Entry, Reader
from monitor.config.labels import label_value
from monitor.config.problems import quoted
from monitor.config.site_url import parse_site_url
from monitor.errors import OperatorError
from monitor.model.change import LOSSES, ChangeType
from monitor.model.config import Config
from monitor.model.incident import Kind, Severity
from monitor.model.webhook import Match
from monitor.profiles import PROFILES

_FIELDS = {
    "sites": "site",
    "label": "labels",
    "profiles": "profile",
    "kinds": "kind",
    "severities": "severity",
    "changes": "change",
}
match_table = partial(values.table, example='{ site = "shop" }')


def match_readers() -> dict[str, Reader]:
    readers: dict[str, Reader] = {
        "site": values.several(_site),
        "labels": _labels,
        "profile": values.several(values.one_of(PROFILES)),
        "kind": values.several(values.one_of([kind.value for kind in Kind])),
        "severity": values.several(values.one_of([severity.value for severity in Severity])),
        "change": values.several(values.one_of([*LOSSES, ChangeType.EXPIRING])),
    }
    return readers | {other: readers[field] for other, field in _FIELDS.items()}


def read_match(entry: Entry) -> Match:
    found = {}
    for key, value in entry.read(match_readers()).items():
        field = _FIELDS.get(key, key)
        if field in found:
            entry.report(key, "is set in both singular and plural; keep one")
        elif value == ():
            entry.report(key, "is an empty list; name something, or remove it to match all")
        found[field] = value
    return Match(**found)


def unmatched_sites(config: Config) -> Iterator[str]:
    """A misspelt name sends alerts nowhere. It is no error, since a site may leave its list."""
    owners = [(f"[[webhook]] {quoted(hook.name)}", hook.match) for hook in config.webhooks]
    owners += [(f"[[maintenance]] {n}", each.match) for n, each in enumerate(config.maintenance, 1)]
    wanted = [(owner, site) for owner, match in owners for site in match.site if _is_exact(site)]
    if wanted:
        known = config.sites.keys() | (site.name for site in config.sites.values())
        for owner, site in wanted:
            if site not in known:
                yield f'{owner}: match: "{site}" is no site\'s name or URL, so it fits nothing'


def _is_exact(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern


def _site(value: object) -> str:
    pattern = values.composed(values.text(value))
    return parse_site_url(pattern).url if "://" in pattern and _is_exact(pattern) else pattern


def _labels(value: object) -> dict[str, tuple[str, ...]]:
    patterns = values.several(label_value)
    labels = {values.composed(name): patterns(given) for name, given in values.table(value).items()}
    for name, given in labels.items():
        if not given:
            raise OperatorError(f"{quoted(name)} is an empty list; give it a value, or remove it")
    return labels
