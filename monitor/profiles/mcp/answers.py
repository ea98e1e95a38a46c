"""The answer to a call, as a finding. The server decides what this costs, so run it in a child.

An answer may hold anyone's data. Unless it is pinned, no part of it leaves this module: a fault is
worded from the config and the tool's schema alone.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from monitor.mcp.calling import needs_input
from monitor.model.change import short_digest
from monitor.model.observation import Finding, Outcome
from monitor.model.terms import Rule, Term
from monitor.net import Exchange
from monitor.profiles.custom.expect import read_check, separated
from monitor.profiles.mcp.target import Call
from monitor.profiles.mcp.volatile import masked_text
from monitor.profiles.probe.checks import Predicate
from monitor.profiles.probe.judge import Judge, TooCostlyError
from monitor.schemas.budget import TOTAL_STEPS, Budget, OverBudgetError
from monitor.schemas.validation import Validator
from monitor.secrets.masking import Mask
from monitor.text.jsonvalues import dig, text_at
from monitor.text.strings import collapse_whitespace, excerpt

#: Of a pinned answer, this many characters are kept, with a digest of the whole.
_PINNED = 20_000


def judge_answer(
    call: Call, schema: Any, result: Any, seconds: float, mask: Mask, volatile: Sequence[str]
) -> Finding:
    """`schema` is the tool's `outputSchema`, if it has one."""
    if needs_input(result):
        return call.finding(Outcome.FAIL, "it asks for input, which the monitor declines to give")
    if not isinstance(result, dict) or not result.keys() & {"content", "structuredContent"}:
        return call.finding(Outcome.FAIL, "an answer with no content")
    parts = result.get("content", [])
    if not (isinstance(parts, list) and all(isinstance(each, dict) for each in parts)):
        return call.finding(Outcome.FAIL, "an answer whose content is not a list of objects")
    text = "\n".join(filter(None, map(_text_of, parts)))
    if result.get("isError") is True:
        said = f": {excerpt(masked_text(mask.error(text), volatile))}" if call.pin and text else ""
        return call.finding(Outcome.FAIL, f"a result with isError{said}")
    structured = result.get("structuredContent")
    bodies = [text] if structured is None else [_as_json(structured), text]
    try:
        faults = [*_schema_faults(schema, result), *_unmet(call, bodies, seconds)]
    except (OverBudgetError, TooCostlyError):
        return call.finding(Outcome.UNKNOWN, "judging its answer takes too long")
    if faults:
        return call.finding(Outcome.FAIL, "; ".join(faults))
    if not call.pin:
        return call.finding(Outcome.PASS, "answered")
    # Before it is written as JSON, whose escapes would hide a secret from the mask.
    pinned = mask.text(text) or ("" if structured is None else _as_json(mask.json(structured)))
    return call.finding(Outcome.PASS, "answered", _pinned(masked_text(pinned, volatile)))


def _text_of(part: Any) -> str:
    return text_at(part, "text") or text_at(dig(part, "resource"), "text")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _schema_faults(schema: Any, result: dict[str, Any]) -> Iterator[str]:
    """A schema that cannot be used is the listing's fault, and not the call's."""
    if not isinstance(schema, dict):
        return
    structured = result.get("structuredContent")
    fits = Validator(Budget(TOTAL_STEPS)).accepts_as_written(schema, structured)
    if "structuredContent" not in result or (structured is None and not fits):
        yield "no structuredContent, though the tool has an output schema"
    elif fits is False:
        yield "its structuredContent does not fit the tool's output schema"


def _unmet(call: Call, bodies: Sequence[str], seconds: float) -> Iterator[str]:
    answers = (Exchange("", body=each.encode(errors="replace"), seconds=seconds) for each in bodies)
    judges = [Judge(each, lambda _: True, by_charset=False) for each in answers]
    for check in separated(call.expect):
        for predicate in read_check(check):
            if not _holds(predicate, judges):
                is_text = predicate.source == "json" and judges[0].not_json
                yield "its answer is not JSON" if is_text else f"not true: {predicate.claim}"


def _holds(predicate: Predicate, judges: Sequence[Judge]) -> bool:
    """`json` looks at the structured content, if there is any. `body` also looks at the text."""
    if predicate.source == "json":
        return not judges[0].not_json and judges[0].objection(predicate) is None
    held = (judge.objection(predicate) is None for judge in judges)
    return all(held) if predicate.test == "lacks" else any(held)


def _pinned(text: str) -> Term:
    if text[_PINNED:]:
        words = collapse_whitespace(text)
        text = f"{words[:_PINNED]}… (the whole has the digest {short_digest(words)})"
    return Term(Rule.WORDING, "answer", (text,))
