"""Modes, security and sign-in URLs as terms, and whether a caller loses by a change of one.

They are judged by meaning: `*/*` includes `text/plain`, and fewer scopes are less to ask.
"""

import json
from collections.abc import Iterator
from typing import Any

from monitor.model.change import short_digest
from monitor.model.difference import Difference, Effect
from monitor.model.terms import Rule, Schema, SchemaPair, Term
from monitor.profiles.a2a.security import Security
from monitor.profiles.openapi.media import covering
from monitor.profiles.openapi.security import Credential, Requirement, compare_security

_SECURITY = "security"
SIGN_IN = "sign-in URLs"


def modes_term(name: str, modes: frozenset[str]) -> Term:
    return _term(name, sorted(modes), sorted(modes))


def security_term(security: Security) -> Term:
    words = (" and ".join(sorted(map(str, each))) or "no credentials" for each in security)
    ordered = sorted(sorted(credential.key for credential in each) for each in security)
    source = [[_stored(*key) for key in each] for each in ordered]
    return _term(_SECURITY, sorted(words), source)


def sign_in_term(urls: dict[str, list[str]]) -> Term:
    return _term(SIGN_IN, sorted({url for each in urls.values() for url in each}), urls)


def compare(pairs: list[SchemaPair], documents: dict[str, bytes]) -> list[list[Difference]]:
    return [list(_differences(pair)) for pair in pairs]


def _stored(kind: str, flows: list[str], scopes: list[str]) -> dict[str, object]:
    """People review this in the lock file."""
    given = {"flows": flows, "needs": kind, "scopes": scopes}
    return {name: value for name, value in given.items() if value}


def _term(name: str, words: list[str], source: object) -> Term:
    schema = Schema(short_digest(source), json.dumps(source))
    return Term(Rule.SCHEMA, name, tuple(words), schema=schema)


def _differences(pair: SchemaPair) -> Iterator[Difference]:
    if pair.term == _SECURITY:
        yield from compare_security(_requirements(pair.old), _requirements(pair.new))
        return
    old, new = (json.loads(schema.source) for schema in (pair.old, pair.new))
    if pair.term == SIGN_IN:
        yield from _moves(old, new)
        return
    offered = set(new)
    lost = [mode for mode in old if not covering(mode, offered)]
    # A difference for each, so that a second mode that goes is told too.
    for mode in lost:
        where = f"{pair.term.removesuffix('s')} {mode}"
        yield Difference(Effect.BREAKING, where, "offered", "not offered")
    if not lost or not offered.issubset(old):
        before, after = (", ".join(each) or "none" for each in (old, new))
        yield Difference(Effect.SAFE, pair.term, before, after)


def _moves(old: dict[str, list[str]], new: dict[str, list[str]]) -> Iterator[Difference]:
    """A URL that only comes or goes does so with its scheme, which `security` judges."""
    for name in sorted(old | new):
        before, after = set(old.get(name, ())), set(new.get(name, ()))
        if before != after:
            effect = Effect.BREAKING if before - after and after - before else Effect.SAFE
            was, now = (", ".join(sorted(each)) or "none" for each in (before, after))
            yield Difference(effect, name, was, now)


def _requirements(schema: Schema) -> list[Requirement]:
    return [frozenset(map(_credential, each)) for each in json.loads(schema.source)]


def _credential(stored: dict[str, Any]) -> Credential:
    flows, scopes = (frozenset(stored.get(name, ())) for name in ("flows", "scopes"))
    return Credential(stored["needs"], flows, scopes)
