"""Reading the JSON that database format 1 holds. The upgrade itself must alert nobody."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from monitor.model.change import short_digest
from monitor.model.standing import Standings
from monitor.model.terms import OUTLINE

Json = dict[str, Any]

_VALUES: dict[str, list[Any]] = {"null": [None], "boolean": [True, False]}
_LISTED_KINDS = ("string", "number", "boolean", "array", "object")
_PLAIN_TOOL_TERMS = ("description", "read-only", "hints", "details")
#: Keeps a loss open that an outline does not show, until it is accepted.
_FORMER_INPUT = {"rule": "promise", "name": "the input that it took before this loss"}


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


def standings(body: bytes, profile: str) -> Standings:
    return msgspec.convert([_standing(old, profile) for old in json.loads(body)], Standings)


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
        if is_tool and held and loss["change"]["change"] == "weakened" and _deep_edit(held, leaves):
            new["baseline"]["terms"].append(_FORMER_INPUT)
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
    """Format 1 kept no schema, only terms read from it. An outline can be rebuilt from those."""
    by_name = {term["name"]: term for term in terms}
    kept = [term for term in terms if term["name"] in _PLAIN_TOOL_TERMS]
    properties = {}
    for place in _outermost(terms, "promise", "argument "):
        types = by_name.get(f"type of argument {place}", {}).get("values")
        properties[_key(place)] = _property(place, types, by_name) if types else {}
        if types and "object" not in types:
            kept.append(by_name[f"description of argument {place}"] | {"within": ""})
    required = list(map(_key, _outermost(terms, "demand", "required argument ")))
    outline = {"type": "object", "properties": properties, "required": required}
    schema = {"fingerprint": OUTLINE + short_digest(outline), "source": json.dumps(outline)}
    return [*kept, {"rule": "schema", "name": "input", "schema": schema}]


def _outermost(terms: list[Json], rule: str, prefix: str) -> list[str]:
    names = (t["name"] for t in terms if t["rule"] == rule and not t.get("within"))
    places = (name.removeprefix(prefix) for name in names if name.startswith(prefix))
    return [place for place in places if not place.startswith((".", "["))]


def _key(place: str) -> str:
    return str(json.JSONDecoder().raw_decode(place)[0]) if place.startswith('"') else place


def _property(place: str, types: list[str], by_name: dict[str, Json]) -> Json:
    values: list[Any] = []
    for kind in dict.fromkeys("number" if each == "integer" else each for each in types):
        if listed := by_name.get(f"{kind} values of argument {place}"):
            values += map(json.loads, listed["values"])
        elif kind in _VALUES:
            values += _VALUES[kind]
        else:
            return {"type": types}
    return {"type": types, "enum": values}


def _deep_edit(held: list[Json], seen: list[Json]) -> bool:
    """Whether a term changed that an outline leaves out, such as a bound or a nested argument."""
    common = {term["name"] for term in held} & {term["name"] for term in seen}
    starts = ("", "required ", "type of ", *(f"{kind} values of " for kind in _LISTED_KINDS))
    shown = {
        f"{start}argument {place}"
        for terms in (held, seen)
        for place in _outermost(terms, "promise", "argument ")
        for start in starts
    }
    before, after = (
        [
            term
            for term in terms
            if term["rule"] not in ("note", "wording")
            and term.get("within", "") in {"", *common}
            and term["name"] not in {"read-only", *shown}
        ]
        for terms in (held, seen)
    )
    return before != after
