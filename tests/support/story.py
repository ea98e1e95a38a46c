"""The real ledger on a real database, fed observations that are written by hand."""

from pathlib import Path

from msgspec.structs import replace

from monitor.ledger.accept import accept
from monitor.ledger.record import Recorded, record
from monitor.ledger.reload import reload
from monitor.ledger.sweep import sweep
from monitor.model.config import Config, Settings
from monitor.model.lane import Reason
from monitor.model.observation import Cause, Finding, ManifestStatus, Observation, Outcome, Verdict
from monitor.model.report import Report
from monitor.model.site import Site
from monitor.model.terms import Rule, Term
from monitor.model.watch import CheckResult, Uncompared
from monitor.store import incidents, observations, standings, watches
from monitor.store.database import read_database
from tests.support.judging import compared

START = 1_800_000_000.0
STATES = ("asserted", "tested", "attested")


def claim(name="a", outcome="pass", state="tested", scope=("GET /",), says="", expired=False):
    terms = (
        Term(Rule.FLOOR, "evidence state", (state,), STATES.index(state)),
        *(Term(Rule.PROMISE, f"scope {entry}") for entry in scope),
        Term(Rule.WORDING, "statement", (says,)),
    )
    observed = f"declared {outcome}, {state}"
    return Finding(
        "claim", name, Outcome(outcome), observed, terms=terms, declared=True, expired=expired
    )


def assertion(name="cart", outcome="pass", path="/cart", status=("200",), more=()):
    terms = (Term(Rule.PROMISE, "request", (path,)), Term(Rule.ANSWERS, "status", status), *more)
    observed = "status 200" if outcome == "pass" else "status 500"
    return Finding(
        "assertion", name, Outcome(outcome), observed, request=f"GET {path}", terms=terms
    )


def affordance(name="checkout", outcome="pass", requires=("cart",)):
    terms = tuple(Term(Rule.PROMISE, f"requires {each}") for each in requires)
    because = (f"assertion:{requires[0]}",) if outcome == "fail" else ()
    return Finding("affordance", name, Outcome(outcome), terms=terms, because=because)


def check(name="manifest", outcome="pass", parent=""):
    return Finding("check", name, Outcome(outcome), parent=parent, listed=False)


def seen(*findings, reading=ManifestStatus.WHOLE, manifest="pass", **fields):
    """An observation, without its profile and time."""
    findings = (check(outcome=manifest), *findings)
    verdict = Verdict.PASS if all(finding.ok for finding in findings) else Verdict.FAIL
    return Observation("", 0.0, verdict, reading, findings, Report.of({}), **fields)


DOWN = seen(
    reading=ManifestStatus.DOWN, manifest="unknown", cause=Cause.REFUSED, observed="Refused."
)
THROTTLED = seen(reading=ManifestStatus.UNJUDGED, manifest="unknown", observed="It answered 429.")
BROKEN = seen(reading=ManifestStatus.BROKEN, manifest="fail")
ABSENT = seen(
    check("json"), reading=ManifestStatus.ABSENT, manifest="fail", observed="It answered 404."
)
UNSEEN = Observation.unseen("", 0.0, "The checker failed.")


class Story:
    """One site, with a clock that moves a minute for each observation."""

    def __init__(self, db=None, **keys):
        self.db = db or read_database(Path("/nonexistent/xenia-monitor.db"))
        self.now = START
        self.site = Site("shop", "https://shop.example", profiles=("surface",))
        self.configure(**keys)

    @property
    def retrying(self):
        """Whether the next check is sooner because the last settled nothing."""
        return self.watch.pace.lane.reason in (Reason.RETRY, Reason.OUTAGE)

    def configure(self, present=True, **keys):
        self.site = replace(self.site, **keys)
        sites = {self.site.key: self.site} if present else {}
        self.config = Config(Path("sites.toml"), Settings(Path("unused")), sites)
        reload(self.db, self.config, self.now)

    def sees(self, *observations, times=1, profile=None, blind=False):
        for observation in observations * times:
            self.now += 60
            name = profile or self.site.profiles[0]
            result = CheckResult(
                self.site, replace(observation, profile=name, observed_at=self.now), blind
            )
            [receipt] = record(self.db, self.config, [result], self.now)
            if isinstance(receipt, Uncompared):
                result = compared(result, receipt)
                [receipt] = record(self.db, self.config, [result], self.now)
            assert isinstance(receipt, Recorded)
        return self

    def confirms(self, observation, **options):
        return self.sees(observation, times=self.site.confirm, **options)

    def waits(self, seconds):
        self.now += seconds
        sweep(self.db, self.config, self.now)
        return self

    def accepts(self, incident=None, shown=None, only=None):
        return accept(self.db, self.config, self.site, self.now, incident, shown, only)

    @property
    def incidents(self):
        return list(incidents.listing(self.db, only_open=False))[::-1]

    @property
    def told(self):
        """Each incident as a line: `drift claim:a regressed`, then how it ended, if it has."""
        return [
            " ".join(
                [each.kind, *(f"{c.key} {c.change}" for c in each.changes)]
                + ([f"-> {each.resolution}"] if each.resolution else [])
            )
            for each in self.incidents
        ]

    @property
    def history(self):
        entries = list(observations.history(self.db, self.site.key))[::-1]
        return [[f"{change.key} {change.change}" for change in entry.changes] for entry in entries]

    @property
    def watch(self):
        found = watches.of_site(self.db, self.site.key)
        return next(watch for watch in found if watch.profile == self.site.profiles[0])

    @property
    def state(self):
        return self.watch.state_at(self.now)

    @property
    def standings(self):
        return {each.key: each for each in standings.load(self.db, self.watch.id)}
