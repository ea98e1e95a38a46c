"""A config and a database whose history a test writes by hand, with no network and no waiting."""

import time
from contextlib import closing

from click.testing import CliRunner

from monitor.cli.root import root
from monitor.config.load import load_config
from monitor.ledger.record import record
from monitor.ledger.reload import reload
from monitor.model.observation import Cause, Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report, Varying
from monitor.model.watch import CheckResult
from monitor.store.database import open_database
from tests.support.daemon import site_table


def site(name="shop", host=None, profiles=("probe",), **keys):
    return site_table(f"https://{host or name}.example", name, profiles=profiles, **keys)


def holds(name="checkout", kind="affordance", **fields):
    return Finding(kind, name, Outcome.PASS, **{"observed": "status 200"} | fields)


def fails(name="checkout", kind="affordance", **fields):
    taught = {"observed": "status 500", "reproduce": "curl -i /cart", "fix": "Mend the cart."}
    return Finding(kind, name, Outcome.FAIL, **taught | fields)


class Stage:
    """Its clock starts an hour ago, and moves a second with each observation."""

    def __init__(self, folder):
        self.path = folder / "sites.toml"
        self.now = float(int(time.time()) - 3600)

    def configure(self, *tables, settings=""):
        head = f'[monitor]\ndatabase = "monitor.db"\n{settings}\n'
        self.path.write_text("\n".join([head, *tables]), encoding="utf-8")
        self.config = load_config(self.path)
        with self.database() as db:
            reload(db, self.config, self.now)

    def database(self):
        return closing(open_database(self.config.settings.database))

    def observe(self, *findings, name="shop", profile="probe", times=1, report=None, **fields):
        """Record an observation so many times, and return the id of the last."""
        [watched] = (each for each in self.config.sites.values() if each.name == name)
        failing = any(finding.outcome is Outcome.FAIL for finding in findings)
        verdict = Verdict.FAIL if failing else Verdict.PASS
        fields = {
            "verdict": verdict,
            "reading": ManifestStatus.WHOLE,
            "findings": findings,
        } | fields
        results = []
        for _ in range(times):
            self.now += 1
            whole = Report.of({"at": Varying(int(self.now)), **(report or {})})
            results.append(
                CheckResult(watched, Observation(profile, self.now, report=whole, **fields))
            )
        with self.database() as db:
            return record(db, self.config, results, self.now)[-1].watch.observation_id

    def go_down(self, **where):
        said = {"observed": "the connection was refused", "fix": "Start the server."}
        down = {"verdict": Verdict.UNKNOWN, "reading": ManifestStatus.DOWN, "cause": Cause.REFUSED}
        return self.observe(**said, **down, **where)

    def run(self, *arguments):
        """What a command prints. An `OperatorError` is raised."""
        arguments = ["--config", str(self.path), *map(str, arguments)]
        return CliRunner().invoke(root, arguments, catch_exceptions=False).stdout
