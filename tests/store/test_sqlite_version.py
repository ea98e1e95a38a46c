"""The store runs on the oldest SQLite that we support, and refuses an older one."""

import ast
import re
import sqlite3

import pytest

from monitor.store.database import StoreError, open_database, read_database
from tests.support.programs import ROOT

# From SQLite's release notes, for 3.35 and later.
NEWER_SQL = re.compile(
    r"""\b(RETURNING|MATERIALIZED|STRICT|DROP\ COLUMN|DISTINCT\ FROM|(RIGHT|FULL)(\ OUTER)?\ JOIN)\b
    | ->>? \s* ['?:] | \b(pragma_|PRAGMA\ )table_list\b | ON\ CONFLICT .* ON\ CONFLICT
    | \b(unixepoch|timediff|format|concat|concat_ws|string_agg|unhex|octet_length|if|sign|jsonb\w*
        |json_pretty|json_error_position|ceil|ceiling|floor|trunc|mod|pow|power|sqrt|ln|log|exp)\(
    """,
    re.VERBOSE | re.DOTALL,
)


def strings_in(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def test_no_statement_needs_a_newer_sqlite():
    statements = [text for path in ROOT.glob("monitor/store/**/*.py") for text in strings_in(path)]
    assert any("INSERT INTO silences" in text for text in statements)
    assert [text for text in statements if NEWER_SQL.search(text)] == []


@pytest.mark.parametrize("opening", [open_database, read_database])
def test_an_older_sqlite_is_refused_before_anything_is_created(opening, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(StoreError, match=r"needs SQLite 3\.34 or newer.*uses SQLite 3\.31\.1"):
        opening(tmp_path / "xenia-monitor.db")
    assert not list(tmp_path.iterdir())
