"""What assertions and affordances promise, however their manifest spells or orders it.

Drift reads a vanished term as a dropped check. So a predicate also has the terms of the weaker
predicates that it implies, and replacing `present` by `type` or `equals` takes none away.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from monitor.model.terms import Rule, Term, Terms
from monitor.net.request import Headers
from monitor.profiles.probe.checks import Check, JsonPath, Predicate, subject_of
from monitor.profiles.probe.judge import Extension
from monitor.text.jsontext import canonical, type_name

_LONGEST = 200
#: The floor of a value that is fixed outright, so that another such value is only an edit.
_EXACT = float(2**53)
#: A path implies its parents. This many are enough for real ones, and bound hostile ones.
_MOST_PARENTS = 4


def assertion_terms(
    line: str, headers: Headers, body: str | None, checks: Iterable[Check], entry: dict[str, Any]
) -> Terms:
    parts = [line, *sorted(f"{name.lower()}: {value}" for name, value in headers)]
    request = " | ".join(parts if body is None else [*parts, f"body {body}"])
    sent = Term(Rule.PROMISE, "request", (_bounded(request),))
    return (sent, *_check_terms(checks), *_notes(entry, "describe"))


def holding_terms(terms: Terms, checks: list[Check]) -> Terms:
    """An assertion's terms as they would be with only these of its checks."""
    return (terms[0], *_check_terms(checks)) if checks else ()


def affordance_terms(requires: Iterable[str], entry: dict[str, Any]) -> Terms:
    terms = [Term(Rule.PROMISE, _bounded(f"requires {name}")) for name in sorted(set(requires))]
    if via := entry.get("via"):
        if isinstance(via, dict) and isinstance(via.get("method"), str):
            via = via | {"method": via["method"].upper()}
        terms.append(Term(Rule.PROMISE, "via", (_bounded(canonical(via)),)))
    return (*terms, *_notes(entry, "describe", "returns"))


def _check_terms(checks: Iterable[Check]) -> Iterator[Term]:
    predicates = [predicate for check in checks for predicate in check]
    if lists := [each.value for each in predicates if each.source == "status"]:
        yield Term(Rule.ANSWERS, "status", tuple(sorted(map(str, frozenset.intersection(*lists)))))
    yield from _content_terms([each for each in predicates if each.source != "status"])


def _content_terms(predicates: list[Predicate]) -> Iterator[Term]:
    stated: defaultdict[str, list[Term]] = defaultdict(list)
    implied: defaultdict[str, list[Term]] = defaultdict(list)
    for predicate in predicates:
        own = _stated(predicate)
        stated[own.name].append(own)
        for term in _implied(predicate, own.name):
            implied[term.name].append(term)
    for name in sorted(stated.keys() | implied.keys()):
        terms = stated.get(name) or implied[name]
        within = min(term.within for term in terms)
        if terms[0].rule is Rule.FLOOR:
            # What is implied counts too: a bound that another check outdoes promises nothing.
            top = max(stated[name] + implied[name], key=lambda term: term.number)
            yield Term(Rule.FLOOR, name, top.values, top.number, within)
        else:
            values = sorted({value for term in terms for value in term.values})
            yield Term(Rule.PROMISE, name, tuple(values), within=within)


def _stated(predicate: Predicate) -> Term:
    subject, test, value = predicate.subject, predicate.test, predicate.value
    if test == "minLength":
        return _length(subject, value)
    if test == "nonEmpty":
        return _length(subject, 1 if value else _EXACT, spelling="" if value else "exactly 0")
    folds_case = predicate.source == "header" and test == "contains"
    return _promise(subject, test, predicate.spelling.lower() if folds_case else predicate.spelling)


def _implied(predicate: Predicate, by: str) -> Iterator[Term]:
    source, subject, path = predicate.source, predicate.subject, predicate.path
    test, value, spelling = predicate.test, predicate.value, predicate.spelling
    if isinstance(predicate, Extension) or source == "body" or (test == "present" and not value):
        return
    if test != "present":
        yield _promise(subject, "present", "true", by)
    if source == "header":
        if test == "equals":
            yield _promise(subject, "contains", spelling.lower(), by)
        return
    if test == "equals":
        yield _promise(subject, "type", json.dumps(type_name(value)), by)
        yield _length(subject, _EXACT, by, "fixed by equals")
    yield from _parents(path, by)


def _parents(path: JsonPath, by: str) -> Iterator[Term]:
    for depth, step in enumerate(path[:_MOST_PARENTS]):
        parent = subject_of("json", path[:depth])
        yield _promise(parent, "present", "true", by)
        yield _promise(parent, "type", '"array"' if isinstance(step, int) else '"object"', by)
        yield _length(parent, step + 1 if isinstance(step, int) else 1, by)


def _promise(subject: str, test: str, value: str, within: str = "") -> Term:
    return Term(Rule.PROMISE, f"{_bounded(subject)} {test}", (_bounded(value),), within=within)


def _length(subject: str, least: float, within: str = "", spelling: str = "") -> Term:
    number = float(min(max(least, 0), _EXACT))
    name = f"{_bounded(subject)} minLength"
    return Term(Rule.FLOOR, name, (spelling or f"{number:.16g}",), number, within)


def _notes(entry: dict[str, Any], *keys: str) -> Iterator[Term]:
    for key in keys:
        if value := entry.get(key):
            text = value if isinstance(value, str) else canonical(value)
            yield Term(Rule.NOTE, key, (_bounded(text),))


def _bounded(text: str) -> str:
    """Short enough to show, and still different for different texts."""
    if len(text) <= _LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
    return f"{text[: _LONGEST - 17]}…{digest[:16]}"
