"""Reading the JSON that database format 1 holds. The upgrade itself must alert nobody."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

Json = dict[str, Any]

_PLAIN_TOOL_TERMS = ("description", "read-only")
_FORMER_INPUT = "the input that it took before this loss"


def status(tally: Json) -> Json:
    def part(**names: str) -> Json:
        return {new: tally[old] for new, old in names.items() if old in tally}

    return part(checks="checks", inconclusive="doubts") | {
        "latest": part(reading="reading", cause="cause", failing="failing"),
        "conclusive": part(id="conclusive_id", at="conclusive_at", state="result"),
        "baseline": part(exists="has_baseline", lost="losses", unconfirmed="unconfirmed"),
        "outage": part(confirmed="down", witnessed="blamed") | {"streak": _streak(tally, "outage")},
        "expiring": part(changes="expiring", streak="expiring_streak"),
        "waiting": part(any="unsettled", is_new="news"),
    }


def standings(body: bytes, profile: str) -> list[Json]:
    """As format 2 held them."""
    return [_standing(old, profile) for old in json.loads(body)]


def keep_open(tool: Json) -> None:
    """Format 1 kept no schema that a rollback could return to, so the loss must be accepted."""
    held = tool["baseline"].setdefault("terms", [])
    names = {term["name"] for term in held}
    still = {term["name"] for term in tool["loss"].get("remains", {}).get("terms", ())}
    if not names & {"input", _FORMER_INPUT} and "read-only" not in names - still:
        held.append({"rule": "promise", "name": _FORMER_INPUT})


def _standing(old: Json, profile: str) -> Json:
    is_claim = (profile, old["kind"]) == ("surface", "claim")
    is_tool = (profile, old["kind"]) == ("ax", "tool")
    convert: Callable[[list[Json]], list[Json]] = _tool_terms if is_tool else list
    if is_claim:
        convert = partial(_claim_terms, latest=old.get("terms", []))
    held, short, loss = old.get("held"), old.get("short"), old.get("loss", {})
    new: Json = old | {"terms": convert(old.get("terms", ())), "problem": short}
    new["streak"] = _streak(old, "streak")
    if held is not None:
        new["baseline"] = {"terms": convert(held), "observed": old.get("before", "")}
    elif is_claim and short == "weakened" and not loss and _is_asserted(old["terms"]):
        # It is declared `unknown`, which format 1 kept out of the baseline.
        observed = "declared unknown, asserted"
        baseline = {"terms": new["terms"], "outcome": "unknown", "observed": observed}
        return new | {"baseline": baseline, "problem": None, "streak": {}}
    if loss and (leaves := loss.get("leaves")) is not None:
        loss["remains"] = {"terms": convert(leaves), "observed": old.get("before", "")}
    if short and (held is not None or old.get("required_by")):
        told = loss and loss["change"]["change"] == short
        bare = {"kind": old["kind"], "id": old["id"], "change": short}
        new["shortfall"] = loss["change"] if told else bare
    return new


def _streak(holder: Json, key: str) -> Json:
    streak: Json = holder.get(key, {})
    return streak | {"transition": streak.get("heading")}


def _is_asserted(terms: list[Json]) -> bool:
    return any(
        term["name"] == "evidence state" and term["values"] == ["asserted"] for term in terms
    )


def _claim_terms(terms: list[Json], latest: list[Json]) -> list[Json]:
    """Format 1 let a statement change freely, so only the latest one can be held to."""
    statement = [term | {"rule": "wording"} for term in latest if term["name"] == "statement"]
    return [term for term in terms if term["name"] != "statement"] + statement


def _tool_terms(terms: list[Json]) -> list[Json]:
    """The others were read from a schema that was not kept, and have their day one."""
    return [term for term in terms if term["name"] in _PLAIN_TOOL_TERMS]
