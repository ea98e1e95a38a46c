"""From database format 2, whose changes held finished sentences, to changes as facts.

Format 2 also converted the standings of format 1 at each read. Here that is done for good.
"""

import json
import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

from sqlite_utils import Database

from monitor.profiles import kind_of
from monitor.store import damage
from monitor.store.migrations import format_1

Json = dict[str, Any]

_REMEDIES = {
    "review": r"Review the change\. If it is fine, run .*",
    "restore": r"Restore it(?: at (\S+))?\. If this is meant, run .*",
    "restore_required": r"Restore it(?: at (\S+))?, or take it out of `require`\.",
    "publish_required": r"Publish it, or take it out of `require`\.",
}
#: Most standings hold none of these, and are left as they are.
_NEEDS_WORK = re.compile(rb'"shortfall"|"loss"|"compared"|"outline:')
_OF_MANIFEST = re.compile(r"[^(]*: the [\w ]+ manifest \w+ \(")
_PROFILE = "(SELECT profile FROM watches WHERE id = watch_id)"


def convert(db: Database) -> None:
    _standings(db)
    _column(db, "observations", "changes", _PROFILE, _changes)
    _column(db, "acceptances", "changes", _PROFILE, _changes)
    _column(db, "incidents", "body", "NULL", lambda body, _: _incident(body))
    _column(db, "deliveries", "event", "NULL", lambda body, _: _event(body))


def _column(
    db: Database, table: str, column: str, profile: str, new: Callable[[Any, str], Any]
) -> None:
    def converted(old: bytes, profile: str) -> str | None:
        try:
            return json.dumps(new(json.loads(old), profile), separators=(",", ":"))
        except (*damage.UNREADABLE, AttributeError):
            return None  # The first to read it reports the damage.

    db.conn.create_function("converted", 2, converted)
    value = f"coalesce(converted(CAST({column} AS BLOB), {profile}), {column})"
    db.execute(f"UPDATE {table} SET {column} = {value} WHERE {column} IS NOT NULL")


def _standings(db: Database) -> None:
    query = f"SELECT body, format, {_PROFILE} FROM standings WHERE watch_id = ?"
    for (id_,) in db.execute("SELECT watch_id FROM standings").fetchall():
        body, format_, profile = db.conn.execute(query, [id_]).fetchone()
        try:
            text = zlib.decompress(body)
            if format_ != 1 and not _NEEDS_WORK.search(text):
                continue
            found = format_1.standings(text, profile) if format_ == 1 else json.loads(text)
            # As a list, since it also changes each standing.
            is_older = any([_standing(each, profile) for each in found]) or format_ == 1  # noqa: C419
        except (*damage.UNREADABLE, AttributeError):
            continue
        body = zlib.compress(json.dumps(found, separators=(",", ":")).encode())
        db.conn.execute("UPDATE standings SET body = ? WHERE watch_id = ?", [body, id_])
        if is_older:
            status = f"json_set({damage.valid_json('status', 'null')}, '$.revision', 0)"
            db.conn.execute(f"UPDATE watches SET status = {status} WHERE id = ?", [id_])


def _standing(standing: Json, profile: str) -> bool:
    """Changes it in place. Returns whether it still had something of format 1."""
    standing.pop("compared", None)
    loss, baseline = standing.get("loss") or {}, standing.get("baseline") or {}
    is_older = bool(loss) and not loss["change"].get("details")
    if latest := standing.pop("shortfall", None):
        standing["latest_loss"] = _with_details(_change(dict(latest), profile))
    if loss:
        loss["change"] = _with_details(_change(loss["change"], profile))
    for holder in (standing, baseline, loss.get("remains") or {}):
        terms = holder.get("terms", [])
        whole = [
            t
            for t in terms
            if not t.get("schema", {}).get("fingerprint", "").startswith("outline:")
        ]
        if len(whole) < len(terms):
            holder["terms"], is_older = whole, True
    if is_older and loss and standing["kind"] == "tool" and loss["change"]["change"] == "weakened":
        format_1.keep_open(standing)
    return is_older


def _with_details(change: Json) -> Json:
    """Format 1 kept only the type of a loss. The next check restates it: see `drift.revisions`."""
    return {"details": [{"type": change["change"], "variant": "unknown"}]} | change


def _event(event: Json) -> Json:
    if incident := event.get("incident"):
        _changes_of(incident)
    return event


def _incident(incident: Json) -> Json:
    _changes_of(incident)
    outstanding = set(incident.get("outstanding", ()))
    if incident["kind"] == "drift" and outstanding:
        told = incident.setdefault("told", {})
        for change in incident["changes"]:
            if (key := f"{change['kind']}:{change['id']}") in outstanding:
                told.setdefault(key, _with_details(change)["details"])
        if _OF_MANIFEST.match(incident["summary"]):  # Format 1 said so only there.
            incident["of_manifest"] = True
        incident["summary"] = ""
    return incident


def _changes_of(incident: Json) -> None:
    for change in _changes(incident.get("changes", []), incident.get("profile", "")):
        change["critical"] &= incident["severity"] == "critical"


def _changes(changes: list[Json], profile: str) -> list[Json]:
    return list(map(partial(_change, profile=profile), changes))


def _change(change: Json, profile: str) -> Json:
    """Changes it in place."""
    change["critical"] = change["change"] in kind_of(profile, change["kind"]).critical
    for remedy, pattern in _REMEDIES.items():
        if found := re.fullmatch(pattern, change.get("fix", "")):
            change |= {"fix": "", "remedy": remedy, "url": "".join(found.groups(""))}
    details = change.get("details", [])
    for detail in details:
        if detail.pop("may_break", False):
            detail["after"] = f"{detail.get('after', '')} (may break callers)"
    of_terms = [each for each in details if each.get("subject") and each["type"] != "regressed"]
    labels = "|".join(re.escape(each.get("where") or each["subject"]) for each in of_terms[:20])
    for side in ("before", "after") if of_terms else ():
        # What was observed came first, and then the sentences that were made from the details.
        observed = re.split(rf"; (?:lost: )?(?:{labels})", change.get(side, ""), maxsplit=1)[0]
        change[side] = "" if details[0] is of_terms[0] else observed
    return change
