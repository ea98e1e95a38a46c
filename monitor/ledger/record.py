"""Recording an observation, with its standings, incidents, deliveries and next due time."""

import time
from collections.abc import Iterable

from msgspec.structs import replace
from sqlite_utils import Database

from monitor import cadence
from monitor.drift import health, scope, status
from monitor.drift.judge import JudgeState, judge
from monitor.drift.watch import WatchSnapshot, observe
from monitor.ledger import blindness, limits, snapshots
from monitor.model.budget import LIMITS, BudgetExceededError
from monitor.model.config import Config
from monitor.model.frozen import Frozen
from monitor.model.incident import Incident
from monitor.model.observation import Observation
from monitor.model.watch import CheckResult, Uncompared, Watch
from monitor.profiles import PROFILES
from monitor.store import documents, observations, periods, standings, uptime, watches
from monitor.store.database import transaction


class Recorded(Frozen, frozen=True):
    watch: Watch
    #: Those that opened, changed or resolved.
    incidents: tuple[Incident, ...] = ()


#: None stands for a result that came too late to count.
Receipt = Recorded | Uncompared | None


def record(
    db: Database, config: Config, results: Iterable[CheckResult], now: float
) -> list[Receipt]:
    with transaction(db):
        return [_record_if_current(db, config, result, now) for result in results]


def _record_if_current(db: Database, config: Config, result: CheckResult, now: float) -> Receipt:
    site, seen = result.site, result.observation
    # What was checked under a config since replaced is dropped; the watch is still due.
    if config.sites.get(site.key) != site:
        return None
    started = time.thread_time()
    snapshot = snapshots.load(db, site, seen.profile)
    if snapshot is None or _is_superseded(snapshot.watch, seen.observed_at, now):
        return None
    receipt = _record(db, config, snapshot, result, now)
    spent = time.thread_time() - started
    if isinstance(receipt, Recorded) and (rest := limits.rest_after(spent, LIMITS)):
        watch = replace(
            receipt.watch, next_due=max(receipt.watch.next_due or 0, now + spent + rest)
        )
        watches.save(db, watch)
        return replace(receipt, watch=watch)
    return receipt


def _record(
    db: Database, config: Config, snapshot: WatchSnapshot, result: CheckResult, now: float
) -> Receipt:
    site, observation = result.site, result.observation
    state, id_ = JudgeState(snapshot.watch.status, snapshot.standings), observations.next_id(db)
    try:
        judgement = judge(state, result, id_, _others(db, snapshot), limits.RulesTimer(LIMITS))
        if isinstance(judgement, Uncompared):
            schemas = (schema for pair in judgement.pairs for schema in (pair.old, pair.new))
            return replace(judgement, documents=documents.of_schemas(db, schemas))
        update = observe(snapshot, result, id_, judgement, now)
        if observation.reading.judged:
            limits.admit(snapshot, update, LIMITS)
    except BudgetExceededError as error:
        given_up = Observation.given_up(observation.profile, observation.observed_at, str(error))
        return _record(
            db, config, snapshot, CheckResult(site, given_up, seconds=result.seconds), now
        )
    stored = observations.add(db, snapshot.watch.id, observation, result.seconds)
    assert stored == id_
    watch = update.watch
    due, pace = cadence.next_check(site, watch.status, watch.pace, observation, now)
    judged = health.of_check(site, watch.status, update.standings)
    watch = replace(watch, next_due=due, pace=pace, health=judged)

    if update.changes:
        observations.set_changes(db, id_, update.changes)
    if update.changes or _summary(watch) != _summary(snapshot.watch):
        observations.keep(db, [id_, snapshot.watch.status.conclusive.id])
    if update.changes or _period_key(watch) != _period_key(snapshot.watch):
        periods.begin(db, watch.id, id_, judged)
    # While our own network is down, nothing is known of the site.
    up = None if result.blind else health.is_up(site, judged, update.standings)
    uptime.record(db, snapshot.watch, watch, up=up)
    watches.save_gauges(
        db, watch.id, status.gauges(PROFILES[watch.profile], update.standings, observation)
    )
    touched = snapshots.apply(db, config, snapshot, replace(update, watch=watch), now)
    if watch.down_while_offline:
        touched += blindness.begin(db, config, replace(snapshot, watch=watch), now)
    return Recorded(watch, tuple(touched))


def _is_superseded(watch: Watch, observed_at: float, now: float) -> bool:
    """Whether this check or a later one is on record. A time still to come is a clock set back."""
    return watch.observed_at is not None and observed_at <= watch.observed_at <= now


def _summary(watch: Watch) -> tuple[object, ...]:
    return watch.verdict, watch.state, *_period_key(watch)


def _period_key(watch: Watch) -> tuple[object, ...]:
    """What all the checks of one period share."""
    return watch.health, watch.status.latest.reading


def _others(db: Database, snapshot: WatchSnapshot) -> scope.Others:
    if not (snapshot.site.require or snapshot.site.only):
        return {}
    return {
        watch.profile: standings.load(db, watch.id)
        for watch in snapshot.siblings
        if watch.status.conclusive.id is not None or watch.status.outage.confirmed
    }
