"""`why`: a site's present state, in plain words."""

import time
from collections.abc import Sequence

import click

from monitor.alerts import quiet
from monitor.cli.changes import show_changes, show_incident
from monitor.cli.explanation import Explanation, Trouble, advice, explain, summary, waiting
from monitor.cli.findings import not_offered, show_causes
from monitor.cli.options import config_option, full_option, json_option
from monitor.cli.session import reading
from monitor.cli.status import configured_watches
from monitor.cli.terminal import bold, dim, print_json, say, toned
from monitor.config.lookup import find_site
from monitor.model.incident import Incident, Kind
from monitor.model.observation import ManifestStatus
from monitor.model.profile import DECLARED
from monitor.model.silence import Quiet
from monitor.model.site import SiteRef
from monitor.model.status import WatchState
from monitor.product import NAME
from monitor.profiles import PROFILES, kind_of
from monitor.render.advice import Commands, watch_line
from monitor.render.documents import (
    Document,
    changes_json,
    finding_json,
    incident_json,
    quiet_json,
    watch_json,
)
from monitor.store import incidents
from monitor.store.database import snapshot
from monitor.store.lock import daemon_is_running
from monitor.text.times import rfc3339_or_none, when


@click.command()
@click.argument("site")
@full_option
@json_option
@config_option
def why(site: str, as_json: bool) -> None:
    """Explain SITE's present state: what is wrong, since when, and what to do."""
    with reading() as (config, db), snapshot(db):
        now = time.time()
        found = find_site(config, site)
        ref = SiteRef.of(found)
        its_watches = list(configured_watches(config, db, found))
        explanations = [explain(db, found, watch, now) for watch in its_watches]
        open_now = incidents.open_at(db, found.key)
        if any(w.down_while_offline for w in its_watches) and (blind := incidents.open_blind(db)):
            open_now.append(blind)
        held = quiet.for_site(db, config, ref, now)
    running = daemon_is_running(config.settings.database)
    if as_json:
        print_json(
            {
                "site": ref.name,
                "url": ref.url,
                "labels": ref.labels,
                "daemon_running": running,
                "quiet": quiet_json(held),
                "incidents": [incident_json(each, config.settings.public_url) for each in open_now],
                "watches": [_explanation_json(each, open_now, now) for each in explanations],
            }
        )
        return
    _show_site(ref, held, running, now)
    absent = [
        e.watch.profile for e in explanations if found.never_offered(e.watch.profile, e.state)
    ]
    alike: dict[object, list[Explanation]] = {}
    for each in sorted(explanations, key=lambda each: each.state.rank):
        if each.watch.profile not in absent:
            alike.setdefault(_group(each), []).append(each)
    for group in alike.values():
        _show_watch(", ".join(each.watch.profile for each in group), group[0], open_now, now)
    if absent:
        say()
        say(dim(not_offered(absent)))
    _show_incidents(open_now, now)


def _group(each: Explanation) -> object:
    """A site that is down, or not checked yet, would say the same under every profile."""
    has_own_story = each.troubles or each.other_findings
    if has_own_story or each.state not in (WatchState.UNAVAILABLE, WatchState.PENDING):
        return each.watch.profile
    return each.state, each.watch.status.latest.cause or each.watch.note, *waiting(each)


def _explanation_json(
    explanation: Explanation, open_now: Sequence[Incident], now: float
) -> Document:
    profile = explanation.watch.profile
    return watch_json(explanation.watch, now) | {
        "summary": summary(explanation, open_now, now),
        "since": rfc3339_or_none(explanation.since),
        "reproduce": _reproduce(explanation) or None,
        "losses": _troubles_json(explanation),
        "findings": [finding_json(profile, finding) for finding in explanation.other_findings],
        "waiting": list(waiting(explanation)),
        "not_tested": list(explanation.latest.not_tested if explanation.latest else ()),
        "advice": list(advice(explanation)),
    }


def _troubles_json(explanation: Explanation) -> list[Document]:
    troubles, commands = explanation.troubles, Commands(explanation.site.name)
    changes = changes_json(explanation.watch.profile, [each.change for each in troubles], commands)
    return [change | _trouble_json(each) for change, each in zip(changes, troubles, strict=True)]


def _trouble_json(trouble: Trouble) -> Document:
    loss = trouble.standing.loss
    return {
        "confirmed_at": rfc3339_or_none(loss.since if loss else None),
        "required": trouble.standing.required_by is not None,
        "alerts": trouble.alerts,
    }


def _reproduce(explanation: Explanation) -> str:
    """For a manifest that was not read, which has no findings to speak for it."""
    latest = explanation.latest
    if latest is None or latest.reading in (ManifestStatus.WHOLE, ManifestStatus.UNSEEN):
        return ""
    given = next((finding.reproduce for finding in latest.findings if finding.reproduce), "")
    return given or watch_line(explanation.site, latest.profile)


def _show_site(site: SiteRef, held: Quiet | None, running: bool, now: float) -> None:
    say(bold(site.name), dim(f"  {site.url or ''}"))
    if not running:
        say("No daemon is running, so nothing is rechecked and nobody is told.")
    if held:
        reason = f": {held.why}" if held.why else "."
        say(f"Its alerts are silenced until {when(held.until, now)}{reason}")


def _show_watch(
    title: str, explanation: Explanation, open_now: Sequence[Incident], now: float
) -> None:
    watch, latest = explanation.watch, explanation.latest
    profile = PROFILES[watch.profile]
    since = "" if explanation.since is None else f" since {when(explanation.since, now)}"
    say()
    say(bold(f"{title} "), toned(explanation.state), since)
    say(f"  {summary(explanation, open_now, now)}")
    if watch.note:
        say(f"  Latest check: {watch.note}")
    _field("reproduce", _reproduce(explanation))
    _show_findings(explanation)
    for line in waiting(explanation):
        say(f"  {line}")
    if latest:
        checked = when(latest.observed_at, now)
        _field("checked", f"{checked}, {profile.label}, observation {watch.observation_id}")
    if watch.expires_at is not None:
        _field("expires" if watch.expires_at > now else "expired", when(watch.expires_at, now))
    if watch.next_due is not None:
        _field("next check", when(watch.next_due, now) if watch.next_due > now else "due now")
    if latest and explanation.state in (WatchState.PASSING, WatchState.PARTIAL):
        _field("not tested", "; ".join(latest.not_tested))
    if latest and any(kind_of(watch.profile, finding.kind).declared for finding in latest.findings):
        _field("claims", DECLARED)
    for line in advice(explanation):
        _field("to do", line)


def _show_findings(explanation: Explanation) -> None:
    profile, confirmed = explanation.watch.profile, explanation.confirmed
    commands = Commands(explanation.site.name)
    groups = {
        "Lost:": [trouble for trouble in confirmed if trouble.alerts],
        "Lost, and not told because of `only` or `ignore`:": [t for t in confirmed if not t.alerts],
        "Not confirmed yet:": explanation.unconfirmed,
    }
    for title, troubles in groups.items():
        if troubles:
            say(dim(f"  {title}"))
            show_changes(profile, [trouble.change for trouble in troubles], commands)
    if others := explanation.other_findings:
        say(dim("  Not passing, and not a loss:"))
        show_causes(profile, others)


def _show_incidents(open_now: Sequence[Incident], now: float) -> None:
    if open_now:
        say()
        say(bold("Open incidents"))
    for incident in open_now:
        # Its watch has already said the rest.
        repeats = incident.kind in (Kind.DRIFT, Kind.UNAVAILABLE, Kind.STALE)
        show_incident(incident, now, brief=repeats)
        if incident.kind is Kind.DRIFT and incident.last_good and incident.first_bad:
            _field("compare", f"{NAME} diff {incident.last_good} {incident.first_bad}")


def _field(label: str, text: str) -> None:
    if text:
        say(dim(f"  {label:<13}"), text)
