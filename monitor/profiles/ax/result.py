"""A finished run, and the standard's JSON report of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from monitor.product import NAME, VERSION
from monitor.profiles.ax import PROFILE
from monitor.profiles.ax.claims import CLAIMS, judge_all
from monitor.profiles.ax.claims.claim import MUST, Claim, ClaimResult
from monitor.profiles.ax.evidence import Evidence, RateLimit
from monitor.profiles.ax.inputs import Inventory
from monitor.profiles.ax.rows import Row, RowVerdict
from monitor.profiles.ax.safety import MockProof
from monitor.profiles.ax.target import AxTarget
from monitor.text.strings import clip, counted
from monitor.text.times import rfc3339

#: As published. It covers the standard's own wording, so it cannot be computed from ours.
CLAIM_SET_HASH = "dfcf73422b9f718d709d2210649ec1e3b98c5d19650cc1180b358368fb6b1feb"

_LONGEST_NOTE = 400

#: Wraps a text that may differ between two runs on an unchanged target.
Vary = Callable[[str], object]


@dataclass(frozen=True)
class AxRun:
    target: AxTarget
    proof: MockProof
    inventory: Inventory | None
    seen: Evidence

    @cached_property
    def claims(self) -> list[ClaimResult]:
        """Large output takes seconds to judge, so a watch reads this only in a child process."""
        return judge_all(self.seen)

    @property
    def musts(self) -> list[ClaimResult]:
        return [judged for judged in self.claims if judged.claim.tier == MUST]

    @property
    def unanswered(self) -> list[str]:
        """A note for each target that would not start or answer."""
        notes = [outage.note for outage in self.seen.outages]
        if (mcp := self.seen.mcp) and mcp.problem and isinstance(mcp.outage, RateLimit):
            notes.append(f"the MCP server is limiting requests: {mcp.problem}")
        return notes

    @property
    def conformant(self) -> bool:
        surfaces = {judged.claim.surface for judged in self.claims}
        return (
            self.inventory is not None
            and surfaces <= set(self.inventory.surfaces)
            and all(row.mark is RowVerdict.PASS for judged in self.musts for row in judged.rows)
            # The standard would let these pass, since no must claim is left to fail.
            and not self.seen.outages_and_limits
            and not (self.seen.mcp and self.seen.mcp.problem)
        )

    @property
    def passed(self) -> bool:
        if self.target.conformance:
            return self.conformant
        failed = any(judged.marked(RowVerdict.FAIL) for judged in self.musts)
        return not self.unanswered and not failed


def report(result: AxRun, now: float, vary: Vary = str) -> dict[str, Any]:
    # Each row appears twice in the report. Building it once stores its varying text once.
    rows = [[_row(judged, row, vary) for row in judged.rows] for judged in result.claims]
    return {
        "tool": NAME,
        "checker": {"name": NAME, "version": VERSION},
        "claimSet": _claim_set(),
        "at": vary(rfc3339(now)),
        "target": _target(result),
        "safety": {"ok": result.proof.ok, "checks": [c._asdict() for c in result.proof.conditions]},
        "inventory": {
            "given": result.inventory is not None,
            "surfaces": result.inventory.surfaces if result.inventory else [],
        },
        "effects": [
            {"surface": effect.surface, "note": vary(clip(effect.note, _LONGEST_NOTE))}
            for effect in result.seen.effects
        ],
        "unanswered": [vary(note) for note in result.unanswered],
        "conformant": result.conformant,
        "summary": _summary(result),
        "claims": [_claim(*both) for both in zip(result.claims, rows, strict=True)],
        "results": [row for of_claim in rows for row in of_claim],
    }


def claim_list() -> dict[str, Any]:
    """Every claim of the set, whatever the target."""
    return {**_claim_set(), "claims": [_definition(claim) for claim in CLAIMS]}


def _claim_set() -> dict[str, str]:
    return {"version": PROFILE.version, "hash": CLAIM_SET_HASH}


def _target(result: AxRun) -> dict[str, Any]:
    target: dict[str, Any] = {"commit": result.target.commit}
    if cli := result.seen.cli:
        calls, commands = len(cli.logged), len(cli.help.commands)
        target["cli"] = {"name": cli.help.name, "calls": calls, "commands": commands}
    if http := result.seen.http:
        routes = len(http.manifest.routes)
        target["http"] = {"origin": http.origin, "routes": routes, "requests": http.requests}
    if mcp := result.seen.mcp:
        target["mcp"] = {"tools": len(mcp.tools)}
    return target


def _summary(result: AxRun) -> dict[str, Any]:
    checks = {mark.value: sum(len(j.marked(mark)) for j in result.claims) for mark in RowVerdict}
    judged = checks["pass"] + checks["fail"]
    return {
        "claims": len(result.claims),
        "holding": sum(each.holds for each in result.claims),
        "must": len(result.musts),
        "mustHolding": sum(each.holds for each in result.musts),
        "mustSkipped": sum(bool(each.marked(RowVerdict.SKIP)) for each in result.musts),
        "checks": checks,
        # Halves go up, as in JavaScript; Python's `round` takes them to the even side.
        "score": (2000 * checks["pass"] + judged) // (2 * judged) / 10 if judged else None,
    }


def _definition(claim: Claim) -> dict[str, str]:
    keys = ("id", "surface", "tier", "applies", "rule", "why", "check", "fix")
    return {key: getattr(claim, key) for key in keys}


def _claim(judged: ClaimResult, rows: list[dict[str, Any]]) -> dict[str, Any]:
    surfaces = counted(len({row.about for row in judged.rows}), "surface")
    return {
        **_definition(judged.claim),
        "evidence": f"{counted(len(rows), 'check')} on {surfaces} in this run.",
        **{mark.value: len(judged.marked(mark)) for mark in RowVerdict},
        "holds": judged.holds,
        "failing": [row for row in rows if row["verdict"] == RowVerdict.FAIL],
        "skipped": [row for row in rows if row["verdict"] == RowVerdict.SKIP],
    }


def _row(judged: ClaimResult, row: Row, vary: Vary) -> dict[str, Any]:
    request, _, output, _ = row.trace
    note = f"`{clip(request, 120)}` → {row.observed}" if request else row.observed
    note = clip(f"{note}; {output[:_LONGEST_NOTE]}" if output else note, _LONGEST_NOTE)
    return {
        "claim": judged.claim.id,
        "surface": row.about.surface,
        "verdict": row.mark.value,
        "note": vary(note) if output or request else note,
    }
