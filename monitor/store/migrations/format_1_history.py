"""Rebuilding the periods and acceptances that database format 1 did not record.

It spared from pruning each observation that changed a finding, the verdict or the reading. Those
and the resolved incidents tell what was lost when. Where they do not, a check is not called held.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from sqlite_utils import Database

from monitor.store.damage import valid_json

_LOSSES = ("regressed", "withdrawn", "weakened", "expired", "redefined")
_BODY = valid_json("body")
_CHECKS = "SELECT watch_id, id, verdict, reading, changes FROM observations"


class _Ending(NamedTuple):
    """Losses that ended with no check to say so."""

    #: The id of the observation before it.
    after: int
    keys: set[str]


def rebuild(db: Database) -> None:
    endings = _endings(db)
    # The latest check is there to be judged by the watch's own count of losses.
    db.execute("UPDATE observations SET kept = 1 WHERE id IN (SELECT observation_id FROM watches)")
    query = "SELECT observation_id, json_extract(status, '$.baseline.lost') FROM watches"
    lost_in_latest = {id_: bool(lost) for id_, lost in db.execute(query)}
    rows = db.execute(f"{_CHECKS} NOT INDEXED WHERE kept ORDER BY watch_id, id")
    for watch_id, checks in groupby(rows, key=lambda row: row[0]):
        found = list(_periods(list(checks), endings[watch_id], lost_in_latest))
        db.conn.executemany("INSERT INTO periods VALUES (?, ?, ?)", [(watch_id, *p) for p in found])
        db.conn.execute("UPDATE watches SET health = ? WHERE id = ?", [found[-1][1], watch_id])


def _endings(db: Database) -> defaultdict[int, list[_Ending]]:
    """By watch. Records each acceptance, and spares the check after each ending."""
    endings = defaultdict(list)
    for watch_id, at, body in db.execute(
        f"""SELECT watches.id, resolved_at, body FROM incidents JOIN watches USING (site_id)
        WHERE kind = 'drift' AND profile = json_extract({_BODY}, '$.profile')
        AND json_extract({_BODY}, '$.resolution') IN ('accepted', 'removed') ORDER BY resolved_at"""
    ).fetchall():
        incident = json.loads(body)
        changes = incident.get("changes", [])
        query = "SELECT max(id) FROM observations WHERE watch_id = ? AND observed_at <= ?"
        after = db.execute(query, [watch_id, at]).fetchone()[0] or 0
        db.execute(
            "UPDATE observations SET kept = 1"
            " WHERE id = (SELECT min(id) FROM observations WHERE watch_id = ? AND id > ?)",
            [watch_id, after],
        )
        endings[watch_id].append(_Ending(after, set(map(_key, changes))))
        if incident["resolution"] == "accepted":
            db.execute(
                "INSERT INTO acceptances (watch_id, accepted_at, observation_id, changes)"
                " VALUES (?, ?, ?, ?)",
                [watch_id, at, after, json.dumps(changes)],
            )
    return endings


def _periods(
    checks: list[Any], endings: list[_Ending], lost_in_latest: dict[int, bool]
) -> Iterator[tuple[int, str]]:
    lost: dict[str, str] = {}
    offered, previous = False, None
    for _, id_, verdict, reading, changes in checks:
        while endings and endings[0].after < id_:
            over = endings.pop(0).keys
            lost = {key: change for key, change in lost.items() if key not in over}
        for change in json.loads(changes or "[]"):
            if change["change"] in _LOSSES:
                lost[_key(change)] = change["change"]
            elif change["change"] in ("recovered", "added"):
                lost.pop(_key(change), None)
        losses = set(lost.values())
        if id_ in lost_in_latest and not endings:
            losses = (losses or {"regressed"}) if lost_in_latest[id_] else set()
        offered = offered or reading in ("whole", "broken")
        health = _health(verdict, reading, losses, offered)
        if changes or (health, reading) != previous:
            yield id_, health
        previous = health, reading


def _health(verdict: str, reading: str, losses: set[str], offered: bool) -> str:
    if reading in ("down", "unjudged", "unseen"):
        return "down" if reading == "down" else "unknown"
    if losses:
        return "changed" if losses == {"redefined"} else "lost"
    if not offered:
        return "absent"
    return {"pass": "held", "fail": "failing"}.get(verdict, "unknown")


def _key(change: dict[str, Any]) -> str:
    return f"{change['kind']}:{change['id']}"
