"""`export`: history as JSON lines or CSV."""

import csv
import json
import math
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

import click
from sqlite_utils import Database

from monitor.cli.options import config_option
from monitor.cli.session import reading, site_with_history
from monitor.config.duration import parse_duration
from monitor.errors import OperatorError
from monitor.model.watch import HistoryEntry
from monitor.profiles import PROFILES
from monitor.render.documents import Document, entry_json, stored_observation_json
from monitor.store import export as store
from monitor.store import observations
from monitor.text.strings import clip, printable

_JSON_LINES = ("jsonl", "json", "ndjson")
_COLUMNS = ("id", "site", "url", "profile", "observed_at", "verdict", "reading")
#: Where a formula could start. In many locales a spreadsheet also splits cells at a semicolon.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_LONGEST_CELL = 32_000


@click.command()
@click.argument("site", required=False)
@click.option("--profile", type=click.Choice(list(PROFILES)), help="Only this profile.")
@click.option(
    "--since", metavar="WHEN", help="From a time (2026-12-25T09:30Z), a date, or so long ago (7d)."
)
@click.option(
    "--format",
    "form",
    type=click.Choice([*_JSON_LINES, "csv"]),
    metavar="F",
    help="jsonl (the default; also json or ndjson) or csv.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option("--csv", "as_csv", is_flag=True, help="The same as --format csv.")
@click.option("--reports", is_flag=True, help="Add each observation's findings and report.")
@config_option
def export(
    site: str | None,
    profile: str | None,
    since: str | None,
    form: str | None,
    as_json: bool,
    as_csv: bool,
    reports: bool,
) -> None:
    """Stream the history of every site, or of SITE, oldest first."""
    as_csv = as_csv or form == "csv"
    if as_csv and (as_json or form in _JSON_LINES):
        raise OperatorError("both JSON lines and CSV were asked for; choose one")
    start = -math.inf if since is None else _moment(since.strip(), time.time())
    with reading() as (config, db):
        key = None if site is None else site_with_history(config, db, site).key
        documents = _documents(db, store.entries(db, key, profile, start), reports)
        if as_csv:
            _write_csv(documents, ("findings", "report") if reports else ())
        else:
            sys.stdout.writelines(f"{json.dumps(document)}\n" for document in documents)


def _moment(text: str, now: float) -> float:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    # A bare number could be a year, a Unix time or seconds.
    if text[-1:].isalpha():
        with suppress(OperatorError):
            return now - parse_duration(text.removesuffix(" ago"), zero_ok=True)
    raise OperatorError(
        f'--since: "{printable(clip(text, 40))}" is not a time;'
        " write it like 2026-12-25, 2026-12-25T09:30Z or 7d"
    )


def _documents(db: Database, entries: Iterable[HistoryEntry], reports: bool) -> Iterator[Document]:
    for entry in entries:
        if not reports:
            yield entry_json(entry) | {"url": entry.site.url}
        elif stored := observations.get(db, entry.id):  # It may have been pruned meanwhile.
            yield stored_observation_json(*stored)


def _write_csv(documents: Iterable[Document], json_columns: tuple[str, ...]) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow([*_COLUMNS, "changes", *json_columns])
    for document in documents:
        texts = [str(document[column] or "") for column in _COLUMNS]
        texts.append(", ".join(map(_change, document["changes"])))
        nested = (json.dumps(document[column]).replace(";", r"\u003b") for column in json_columns)
        writer.writerow([*map(_cell, texts), *nested])


def _change(change: Document) -> str:
    note = f" ({change['note']})" if "note" in change else ""
    return f"{change['kind']}:{change['id']} {change['change']}{note}"


def _cell(text: str) -> str:
    """One line, which no spreadsheet takes for a formula."""
    return clip(_FORMULA.sub("'", printable(text)), _LONGEST_CELL)
