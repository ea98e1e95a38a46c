"""Uptime, as spans of time. They do not depend on observations, which may be pruned."""

from collections.abc import Sequence

from sqlite_utils import Database

from monitor.model.frozen import decode, encode
from monitor.model.status import WatchState
from monitor.model.uptime import LONGEST_WINDOW, Span, Uptime, by_window
from monitor.model.watch import Watch

_END = "UPDATE spans SET ends_at = ? WHERE watch_id = ? AND first_id = ?"
#: For a query on `watches`: 1 or 0 while a result stands, as in `record`. Binds `:now`.
UP_AT = """(SELECT iif(:now - ends_at < ends_at - watches.observed_at, up != 0, NULL) FROM spans
    WHERE watch_id = watches.id ORDER BY first_id DESC LIMIT 1)"""


def record(db: Database, before: Watch, after: Watch, *, up: bool | None) -> None:
    """Take in the check that led from `before` to `after`. `up` is None if it could not tell.

    A result stands until the next check. If that is late by more than the wait itself, as when
    the daemon was stopped, the time since it was due stays unjudged.
    """
    at, due, previous = after.observed_at, after.next_due, before.observed_at
    assert at is not None
    assert due is not None
    latest = db.conn.execute(
        "SELECT first_id, ends_at, up FROM spans WHERE watch_id = ? ORDER BY first_id DESC LIMIT 1",
        [after.id],
    ).fetchone()
    if latest and previous is not None:
        first_id, ends_at, was_up = latest
        if at < previous:  # The clock was set back.
            db.conn.execute(_END, [min(ends_at, previous), after.id, first_id])
        elif at - ends_at <= ends_at - previous:
            goes_on = up == was_up
            db.conn.execute(_END, [max(at, due) if goes_on else at, after.id, first_id])
            if goes_on:
                return
    if up is not None:
        row = [after.id, after.observation_id, at, max(at, due), up]
        db.conn.execute("INSERT INTO spans VALUES (?, ?, ?, ?, ?)", row)


def of(db: Database, watches: Sequence[Watch], now: float) -> dict[str, Uptime]:
    """Of one watch, or of a site's. Profiles that it never offered count only if all are such."""
    offered = [each for each in watches if each.status.conclusive.state is not WatchState.ABSENT]
    [(text,)] = db.execute(
        """SELECT json_group_array(json_array(starts_at, ends_at, json(iif(up, 'true', 'false'))))
        FROM spans WHERE watch_id IN (SELECT value FROM json_each(?)) AND ends_at > ?""",
        [encode([each.id for each in offered or watches]), now - LONGEST_WINDOW],
    )
    return by_window(decode(text, list[Span]), now)


def prune(db: Database, before: float) -> None:
    db.execute("DELETE FROM spans WHERE ends_at < ?", [before - LONGEST_WINDOW])
