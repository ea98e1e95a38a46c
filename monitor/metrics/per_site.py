"""The series of each site. They are written directly, as the client takes far too long for them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator

from monitor.model.incident import Kind
from monitor.model.status import WatchState
from monitor.profiles import declared_notes
from monitor.render.sizes import tokens
from monitor.store.figures import SiteFigures
from monitor.text.strings import printable

#: Dashboards and rules depend on these numbers: a new state takes a new one.
STATE_CODES = {
    WatchState.PASSING: 0,
    WatchState.PARTIAL: 1,
    WatchState.ABSENT: 2,
    WatchState.PENDING: 3,
    WatchState.FAILING: 4,
    WatchState.DRIFTED: 5,
    WatchState.STALE: 6,
    WatchState.UNAVAILABLE: 7,
}
LONGEST_ID = 128
_UP = "xenia_site_up"
_CUT = "…"
_DIGEST_LENGTH = 24
_OUTSIDE_LABEL_NAME = re.compile(r"[^a-zA-Z0-9_]")

#: A family's samples for one site, each from just after its `site` label: `,kind="tool"} 1`.
Samples = Callable[[SiteFigures], Iterable[str]]


def exposition(batches: Iterable[list[SiteFigures]], *, is_every_site: bool) -> Iterator[bytes]:
    """The format wants the lines of each family together."""
    # Sampled only while a site is in trouble, its uptime would be far too low.
    families = {name: each for name, each in _FAMILIES.items() if is_every_site or name != _UP}
    parts: dict[str, list[bytes]] = {name: [] for name in families}
    for batch in batches:
        names = [_escaped(site.name) for site in batch]
        for family, (samples, _) in families.items():
            lines = [
                f'{family}{{site="{name}"{sample}\n'
                for name, site in zip(names, batch, strict=True)
                for sample in samples(site)
            ]
            parts[family].append("".join(lines).encode(errors="replace"))
    for family, (_, description) in families.items():
        yield f"# HELP {family} {description}\n# TYPE {family} gauge\n".encode()
        yield from parts[family]


def _info(site: SiteFigures) -> Iterator[str]:
    labels = "".join(
        f',label_{_OUTSIDE_LABEL_NAME.sub("_", name)}="{_escaped(value)}"'
        for name, value in site.labels.items()
    )
    yield f',url="{_escaped(site.url or "")}"{labels}}} 1'


def _labels(site: SiteFigures) -> list[str]:
    return [f',label="{_escaped(f"{name}={value}")}"}} 1' for name, value in site.labels.items()]


def _up(site: SiteFigures) -> list[str]:
    return [] if (up := site.up) is None else [f"}} {up}"]


def _states(site: SiteFigures) -> list[str]:
    return [f',profile="{w.profile}",state="{w.state!s}"}} 1' for w in site.watches]


def _state_codes(site: SiteFigures) -> list[str]:
    return [f',profile="{w.profile}"}} {STATE_CODES[w.state]}' for w in site.watches]


def _expiries(site: SiteFigures) -> list[str]:
    return [f',profile="{w.profile}"}} {w.expires_at:.3f}' for w in site.watches if w.expires_at]


def _durations(site: SiteFigures) -> list[str]:
    return [
        f',profile="{w.profile}"}} {w.milliseconds / 1000}' for w in site.watches if w.milliseconds
    ]


def _bytes(site: SiteFigures) -> list[str]:
    return [f"}} {w.size}" for w in site.watches if w.size]


def _tokens(site: SiteFigures) -> list[str]:
    return [f"}} {tokens(w.size)}" for w in site.watches if w.size]


def _findings(site: SiteFigures) -> Iterator[str]:
    for profile, state, _, gauges, *_ in site.watches:
        current = state not in (WatchState.STALE, WatchState.UNAVAILABLE)
        for kind, id_, ok in gauges:
            if isinstance(ok, bool) and (current or not ok):
                yield f',profile="{profile}",kind="{kind}",id="{_id(id_)}"}} {"1" if ok else "0"}'


def _refusals(site: SiteFigures) -> list[str]:
    return [
        f',client="{_id(client)}"}} {count}'
        for watch in site.watches
        for _, client, count in watch.gauges
        if not isinstance(count, bool) and watch.state is not WatchState.STALE
    ]


def _incidents(site: SiteFigures) -> Iterator[str]:
    for id_, kind, severity, profile, opened_at in site.incidents:
        scope = profile if kind in (Kind.DRIFT, Kind.STALE) else ""
        yield (
            f',profile="{scope}",kind="{kind}",severity="{severity}",incident="{id_}"}}'
            f" {opened_at:.3f}"
        )


def _id(text: str) -> str:
    """A site's own text, printable and short. Only an altered id has the mark, so none collide."""
    if len(text) > LONGEST_ID or not text.isprintable() or _CUT in text:
        digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
        room = LONGEST_ID - _DIGEST_LENGTH - len(_CUT)
        text = printable(text[:room])[:room] + _CUT + digest
    return _escaped(text)


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


_FAMILIES: dict[str, tuple[Samples, str]] = {
    "xenia_site_info": (_info, "A site's URL and the operator's labels, each as label_NAME."),
    "xenia_site_label": (_labels, "Each of the operator's labels of a site, as NAME=VALUE."),
    _UP: (_up, "1 if a site answers and has lost nothing critical. Absent while it is not judged."),
    "xenia_watch_state": (_states, "1 for the present state of a watch, from its stored checks."),
    "xenia_watch_state_code": (
        _state_codes,
        "The state as a number: " + ", ".join(f"{n} {s}" for s, n in STATE_CODES.items()) + ".",
    ),
    "xenia_result_expiry_timestamp_seconds": (
        _expiries,
        "When a watch's latest conclusive result expires, and the watch turns stale.",
    ),
    "xenia_watch_check_duration_seconds": (_durations, "How long a watch's latest check took."),
    "xenia_finding_ok": (
        _findings,
        "Whether something that agents use held in the latest stored check. "
        + " ".join(declared_notes()),
    ),
    "xenia_client_refusals": (
        _refusals,
        "What a client would refuse of an MCP server's tools: one for each tool and rule.",
    ),
    "xenia_listing_size_bytes": (
        _bytes,
        "The size of the tools and instructions that an MCP server last listed.",
    ),
    "xenia_listing_size_tokens": (_tokens, "The same in tokens, estimated at four bytes each."),
    "xenia_incident_opened_timestamp_seconds": (
        _incidents,
        "When an open incident opened. Its profile is empty if it concerns the whole site.",
    ),
}
