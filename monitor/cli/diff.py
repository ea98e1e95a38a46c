"""`diff`: how two observations differ."""

import asyncio
from collections.abc import Iterator
from typing import NamedTuple

import click
from msgspec.structs import replace
from sqlite_utils import Database

from monitor.cli.options import config_option, json_option
from monitor.cli.session import find_observation, reading
from monitor.cli.terminal import bold, dim, print_json, say, toned
from monitor.drift.findings import is_out_of_sight
from monitor.errors import OperatorError
from monitor.gate.memory import between
from monitor.model.change import LOSSES, ChangeType, Detail
from monitor.model.observation import Finding, Observation
from monitor.model.site import Site
from monitor.model.watch import HistoryEntry
from monitor.profiles import declared_suffix
from monitor.render.details import sides_of
from monitor.render.documents import Document, entry_json, finding_json
from monitor.store import documents
from monitor.text.strings import clip, counted
from monitor.text.times import to_second

_UNREAD = "unread"

#: By the key of a finding.
_Terms = dict[str, tuple[Detail, ...]]


class _Difference(NamedTuple):
    #: As last seen.
    finding: Finding
    #: `added`, `removed`, `changed`, or `unread` where one side could not see what is listed.
    difference: str
    before: Finding | None
    after: Finding | None
    terms: tuple[Detail, ...] = ()


@click.command()
@click.argument("before_id", metavar="ID", type=int)
@click.argument("after_id", metavar="ID", type=int)
@json_option
@config_option
def diff(before_id: int, after_id: int, as_json: bool) -> None:
    """Show the findings, outcomes and terms that differ from one observation to another.

    What varies on every run, such as times and digests, is left out. The two may be of
    different sites.
    """
    with reading() as (_, db):
        sides = find_observation(db, before_id), find_observation(db, after_id)
        before, after = (observation for _, observation in sides)
        differences = list(_differences(before, after, _changed_terms(db, before, after)))
    reports_differ = before.report.shape != after.report.shape
    if as_json:
        print_json(
            {
                "before": _side_json(*sides[0]),
                "after": _side_json(*sides[1]),
                "findings": [_difference_json(before, after, each) for each in differences],
                "reports_differ": reports_differ,
            }
        )
        return
    _show_side("---", *sides[0])
    _show_side("+++", *sides[1])
    seen = [each for each in differences if each.difference != _UNREAD]
    for each in seen:
        _show_difference((after if each.after else before).profile, each)
    if unread := len(differences) - len(seen):
        say()
        say(f"{counted(unread, 'finding')} could not be compared: one side could not be read.")
    if not differences:
        say("No finding differs.")
        if reports_differ:
            say("The reports differ in other details: `show ID --json` prints each.")


def _changed_terms(db: Database, before: Observation, after: Observation) -> _Terms:
    """By the daemon's rules, as if `before` were the baseline."""
    if before.profile != after.profile:
        return {}
    terms = (term for each in (before, after) for found in each.findings for term in found.terms)
    schemas = [term.schema for term in terms if term.schema and term.schema.document]
    before = replace(before, documents=documents.of_schemas(db, schemas))
    if any(schema.document not in before.documents for schema in schemas):
        say(dim("Schemas are not compared: a document that held them has been pruned."), err=True)
        before, after = _without_schemas(before), _without_schemas(after)
    judged = asyncio.run(between(Site(""), before, after)).latest[after.profile]
    if judged.state.status.latest.obstacle is not after.obstacle:
        raise OperatorError(judged.note)
    return {c.key: tuple(each for each in c.details if each.is_of_terms) for c in judged.changes}


def _without_schemas(seen: Observation) -> Observation:
    findings = (
        replace(each, terms=tuple(term for term in each.terms if not term.schema))
        for each in seen.findings
    )
    return replace(seen, findings=tuple(findings))


def _differences(before: Observation, after: Observation, terms: _Terms) -> Iterator[_Difference]:
    olds, news = ({finding.key: finding for finding in side.findings} for side in (before, after))
    for key, finding in (olds | news).items():
        old, new = olds.get(key), news.get(key)
        if old is None or new is None:
            word, lacking = ("added", before) if old is None else ("removed", after)
            unread = is_out_of_sight(key, lacking, finding.source)
            yield _Difference(finding, _UNREAD if unread else word, old, new)
        elif terms.get(key) or _result(old) != _result(new):
            yield _Difference(finding, "changed", old, new, terms.get(key, ()))


def _result(finding: Finding) -> tuple[str, str]:
    return ChangeType.EXPIRED if finding.expired else finding.outcome, finding.observed


def _side_json(entry: HistoryEntry, observation: Observation) -> Document:
    return entry_json(entry) | {"url": entry.site.url, "note": observation.note or None}


def _difference_json(before: Observation, after: Observation, each: _Difference) -> Document:
    return {
        "kind": each.finding.kind,
        "id": each.finding.id,
        "difference": each.difference,
        "before": each.before and finding_json(before.profile, each.before),
        "after": each.after and finding_json(after.profile, each.after),
        "terms": list(map(_edit_json, each.terms)),
    }


def _edit_json(edit: Detail) -> Document:
    before, after = sides_of(edit)
    return {"before": before, "after": after, "change": edit.type}


def _show_side(mark: str, entry: HistoryEntry, observation: Observation) -> None:
    title = f"{mark} {entry.id}  {entry.site.name}  {entry.profile}"
    say(bold(title), f"  {to_second(entry.observed_at)}  ", toned(entry.verdict))
    if observation.note:
        say(f"    {observation.note}")


def _show_difference(profile: str, each: _Difference) -> None:
    finding = each.finding
    declared = declared_suffix(profile, finding.kind)
    say()
    say(bold(f"{finding.kind} {clip(finding.id, 120)}"), f" {each.difference}", dim(declared))
    old, new = (side and _result(side) for side in (each.before, each.after))
    for mark, result in (("-", old), ("+", new)):
        if result and old != new:
            outcome, observed = result
            say(f"  {mark} ", toned(outcome), f": {observed}" if observed else "")
    for edit in each.terms:
        before, after = sides_of(edit)
        if before:
            say(f"  - {before}")
        say(f"  + {after}  ", toned(edit.type) if edit.type in LOSSES else "")
