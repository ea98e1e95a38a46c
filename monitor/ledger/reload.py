"""Bringing the database in line with a config. No history is ever lost to an edit."""

import hashlib

import msgspec
from msgspec.structs import replace
from sqlite_utils import Database

from monitor.alerts.announce import forget_webhooks
from monitor.drift.watch import retire, review
from monitor.ledger import blindness, snapshots
from monitor.model.config import Config
from monitor.model.incident import Resolution
from monitor.model.site import Site, SiteRef
from monitor.store import config_sources, incidents, schedule, sites, watches
from monitor.store.database import transaction


def reload(db: Database, config: Config, now: float) -> None:
    """A site that is new, or is to be checked in another way, is due at once."""
    with transaction(db):
        before = config_sources.load(db)
        watched = before.files if before.revision == config.sources.revision else {}
        config_sources.save(db, config.sources)
        forget_webhooks(db, config, now)
        new = dict(config.sites)
        stale = []
        for stored, definition in sites.configured(db):
            site = new.pop(stored.key, None)
            if site is None or definition != _definition(site) or stored != SiteRef.of(site):
                stale.append((stored, definition))
        for stored, definition in stale:
            if site := config.sites.get(stored.key):
                _update(db, config, site, definition, now)
            else:
                _remove(db, config, stored, now)
        for site in new.values():
            _enter(db, site, now)
            if site.listed_in in watched:
                _ask_for_review(db, site)
        blind = incidents.open_blind(db)
        if blind and not any(site.key in config.sites for site in blind.sites):
            blindness.end(db, config, Resolution.REMOVED, now)


def _definition(site: Site) -> bytes:
    """A digest of how a site is checked and judged. A secret counts by where it is kept."""
    described = msgspec.json.encode(replace(site, name="", url=None, labels={}), enc_hook=repr)
    return hashlib.sha256(described + site.source_digest().encode()).digest()[:8]


def _enter(db: Database, site: Site, now: float) -> None:
    sites.save(db, SiteRef.of(site), _definition(site))
    for profile in site.profiles:
        schedule.enter(db, site, profile, now)


def _ask_for_review(db: Database, site: Site) -> None:
    """Whoever added it to that file may not be the operator, so its first check alerts."""
    for watch in watches.of_site(db, site.key):
        if not watch.status.baseline.exists:
            watches.save(db, replace(watch, status=replace(watch.status, unreviewed=True)))


def _update(db: Database, config: Config, site: Site, definition: bytes, now: float) -> None:
    if definition == _definition(site):
        sites.save(db, SiteRef.of(site), definition)
        return
    _enter(db, site, now)
    _retire_all_but(db, config, site, now)
    for profile in site.profiles:
        if snapshot := snapshots.load(db, site, profile):
            snapshots.apply(db, config, snapshot, review(snapshot, now), now)


def _remove(db: Database, config: Config, stored: SiteRef, now: float) -> None:
    _retire_all_but(db, config, Site(stored.name, stored.url, profiles=()), now)
    sites.save(db, stored, None)


def _retire_all_but(db: Database, config: Config, site: Site, now: float) -> None:
    """Retire the site's watches whose profile it no longer has."""
    for watch in watches.of_site(db, site.key):
        if watch.profile in site.profiles:
            continue
        if snapshot := snapshots.load(db, site, watch.profile):
            snapshots.apply(db, config, snapshot, retire(snapshot, now), now)
        schedule.leave(db, watch.id)
