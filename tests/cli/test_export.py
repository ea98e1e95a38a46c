import csv
import io
import json
import subprocess

import pytest

from monitor.errors import OperatorError
from monitor.store import export
from monitor.text.times import rfc3339
from tests.support.programs import XENIA_MONITOR
from tests.support.staged import Stage, fails, holds, site


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    stage.configure(site(profiles=["probe", "surface"]), site("blog"))
    stage.observe(holds())
    stage.observe(holds(), name="blog")
    stage.observe(profile="surface")
    stage.observe(fails(), report={"subject": "a;=b"})
    return stage


def lines(stage, *arguments):
    return [json.loads(line) for line in stage.run("export", *arguments).splitlines()]


def ids(stage, *arguments):
    return [line["id"] for line in lines(stage, *arguments)]


def rows(stage, *arguments):
    return list(csv.DictReader(io.StringIO(stage.run("export", "--csv", *arguments))))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], [1, 2, 3, 4]),
        (["--json"], [1, 2, 3, 4]),
        (["--format", "json"], [1, 2, 3, 4]),
        (["--format", "ndjson"], [1, 2, 3, 4]),
        (["shop"], [1, 3, 4]),
        (["https://blog.example/"], [2]),
        (["--profile", "probe"], [1, 2, 4]),
        (["shop", "--profile", "surface", "--format", "jsonl"], [3]),
        (["--since", "2h"], [1, 2, 3, 4]),
        (["--since", "10 minutes ago"], []),
        (["--since", "2001-01-01"], [1, 2, 3, 4]),
    ],
)
def test_history_comes_oldest_first_and_filtered(stage, arguments, expected):
    assert ids(stage, *arguments) == expected


def test_since_takes_a_time_as_we_print_it_and_one_with_no_zone_is_utc(stage):
    assert ids(stage, "--since", rfc3339(stage.now - 1)) == [3, 4]
    assert ids(stage, "--since", rfc3339(stage.now)[:-1]) == [4]


@pytest.mark.parametrize("text", ["yesterday", "2026", "2026-13-01", ""])
def test_a_since_that_is_no_time_is_refused(stage, text):
    with pytest.raises(OperatorError, match="is not a time; write it like"):
        stage.run("export", "--since", text)


def test_two_formats_are_refused(stage):
    with pytest.raises(OperatorError, match="choose one"):
        stage.run("export", "--json", "--csv")


def test_with_reports_a_line_is_what_show_prints(stage):
    assert lines(stage, "--reports")[3] == json.loads(stage.run("show", 4, "--json"))


def test_a_site_that_left_the_config_keeps_its_history(stage):
    stage.configure(site())
    assert ids(stage, "blog") == [2]


def test_csv_has_a_row_for_each_observation(stage):
    assert rows(stage)[3] == {
        "id": "4",
        "site": "shop",
        "url": "https://shop.example",
        "profile": "probe",
        "observed_at": rfc3339(stage.now),
        "verdict": "fail",
        "reading": "whole",
        "changes": "affordance:checkout regressed",
    }
    assert stage.run("export", "--format", "csv") == stage.run("export", "--csv")


def test_a_report_survives_csv_with_no_semicolon_to_split_at(stage):
    cell = rows(stage, "--reports")[3]["report"]
    assert ";" not in cell
    assert json.loads(cell)["subject"] == "a;=b"


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\uff1d"])
def test_no_cell_is_a_formula(stage, start):
    name = f"{start}SUM(1)"
    stage.configure(site(name, host="shop"))
    stage.observe(fails(), holds(f'x; {start}1,"\r\n\ud800'), name=name)
    row = rows(stage)[-1]
    assert row["site"] == f"'{name}"
    assert row["changes"] == rf"""affordance:x;' {start}1,"\r\n\ud800 added"""


@pytest.mark.parametrize("site_key", [None, "https://shop.example"])
def test_a_slow_reader_holds_no_lock_and_gets_each_row_once(stage, site_key):
    last = stage.observe(holds(), times=1100)
    with stage.database() as db:
        entries = export.entries(db, site_key, None, 0)
        first = next(entries)
        stage.observe(holds())
        with stage.database() as other:
            blocked, *_ = other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        exported = [first.id, *(entry.id for entry in entries)]
    assert not blocked
    assert exported == [id_ for id_ in range(1, last + 1) if id_ != 2 or not site_key]


def test_a_reader_that_stops_early_is_no_error(stage):
    stage.observe(holds(), times=1100)
    command = [XENIA_MONITOR, "export", "--config", stage.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == 1
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
