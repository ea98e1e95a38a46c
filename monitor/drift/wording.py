"""What a change and an incident say."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from monitor.drift.streak import Turn
from monitor.drift.terms import Pair
from monitor.model.incident import Change, ChangeType
from monitor.model.observation import Finding, Lifetime, Observation, Outcome
from monitor.model.site import Site
from monitor.model.standing import Standing
from monitor.model.terms import Rule, Term
from monitor.model.text import clip, counted, first_sentence
from monitor.model.times import duration, to_second
from monitor.model.watch import Tally, Watch
from monitor.profiles import PROFILES

_RESTORE = "Restore it. If this is meant, run `xenia-monitor accept SITE`."
#: What agents rely on comes before the checks that it rests on.
_SUPPORTING = {"assertion": 1, "check": 2}
_MOST_TERMS = 12
_MOST_TEXT = 2000
#: How much of a long text is shown before the place where it changed.
_CONTEXT = 80


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    """By kind, and within a kind the grave ones first, since the first makes the summary."""
    return tuple(sorted(changes, key=lambda c: (_SUPPORTING.get(c.kind, 0), not c.change.grave)))


def reproduce(site: Site, profile: str) -> str:
    """A shell line that shows what the site lists under a profile."""
    if path := PROFILES[profile].manifest:
        return f"curl -i {shlex.quote(f'{site.url}{path}')}"
    return f"xenia-monitor recheck {shlex.quote(site.name)}"


def outcome_change(standing: Standing, finding: Finding, shift: ChangeType) -> Change:
    return Change(
        finding.kind,
        finding.id,
        shift,
        before=standing.before,
        after=finding.observed,
        expected=finding.expected,
        reproduce=finding.reproduce,
        fix=finding.fix or _RESTORE,
        request=finding.request,
        because=finding.because,
    )


def terms_change(finding: Finding, shift: ChangeType, pairs: Sequence[Pair]) -> Change:
    before, after = zip(*map(_spell, pairs[:_MOST_TERMS]), strict=True)
    more = f"; and {len(pairs) - _MOST_TERMS} more" if len(pairs) > _MOST_TERMS else ""
    is_loss = shift is not ChangeType.EDITED
    return Change(
        finding.kind,
        finding.id,
        shift,
        before="; ".join(before) + more,
        after="; ".join(after) + more,
        reproduce=finding.reproduce if is_loss else "",
        fix=_RESTORE if is_loss else "",
    )


def edited_to_pass(finding: Finding, pairs: Sequence[Pair]) -> Change:
    change = terms_change(finding, ChangeType.WEAKENED, pairs)
    return replace(change, after=f"{change.after}, edited while it was failing")


def withdrawal(standing: Standing, turn: Turn) -> Change:
    after = "not offered" if standing.placeholder else "no longer listed"
    return Change(
        standing.kind,
        standing.id,
        ChangeType.WITHDRAWN,
        before=standing.before or "required",
        after=f"{after}: {turn.note}" if turn.note else after,
        reproduce=turn.reproduce,
        fix="Publish it, or take it out of `require`." if standing.required_by else _RESTORE,
    )


def addition(finding: Finding) -> Change:
    return Change(finding.kind, finding.id, ChangeType.ADDED, after=finding.observed)


def removal(standing: Standing) -> Change:
    """Something went that nobody relied on."""
    return Change(standing.kind, standing.id, ChangeType.EDITED, "listed", "no longer listed")


def recovery(standing: Standing, finding: Finding) -> Change:
    before = standing.loss.change.after if standing.loss else str(standing.short)
    return Change(finding.kind, finding.id, ChangeType.RECOVERED, before, finding.observed)


def expiring(site: Site, life: Lifetime, turn: Turn) -> Change:
    is_certificate = life.kind == "certificate"
    left = duration(life.ends - turn.at)
    return Change(
        life.kind,
        life.id,
        ChangeType.EXPIRING,
        before=f"valid from {to_second(life.starts)}",
        after=f"ends at {to_second(life.ends)}, {left} after this check",
        reproduce=f"curl -vI {shlex.quote(site.key)}" if is_certificate else turn.reproduce,
        fix="Renew the certificate." if is_certificate else "Publish fresh evidence for the claim.",
    )


def remark(observation: Observation, tally: Tally) -> str:
    """What a valid manifest leaves open, where no loss says more."""
    doubts = [finding for finding in observation.findings if not (finding.ok or finding.because)]
    kinds = {
        "could not be judged": [f for f in doubts if not f.known],
        "skipped": [f for f in doubts if f.outcome is Outcome.SKIPPED and not tally.losses],
        "with expired evidence": [f for f in doubts if f.expired and not tally.losses],
    }
    for words, found in kinds.items():
        if found:
            example = f"{clip(found[0].key, 80)} ({found[0].observed})"
            return f"{counted(len(found), 'finding')} {words}. First: {example}."
    return ""


def unavailable(site: Site, watch: Watch) -> str:
    came = first_sentence(watch.note).removeprefix("no response: ")
    cause, what = str(watch.tally.cause), clip(came, 200)
    return f"{site.name}: unavailable ({what if cause in what.lower() else f'{cause}: {what}'})"


def stale(site: Site, watch: Watch) -> str:
    title = PROFILES[watch.profile].title
    checks = counted(watch.tally.doubts, "inconclusive check")
    return f"{site.name}: the {title} result has expired after {checks}"


def _spell(pair: Pair) -> tuple[str, str]:
    old, new = pair
    name = next(term.name for term in pair if term)
    before, after = _values(old), _values(new)
    if max(len(before), len(after)) > _MOST_TEXT:
        same = takewhile(lambda both: both[0] == both[1], zip(before, after, strict=False))
        start = sum(1 for _ in same) - _CONTEXT
        if start > 0:
            before, after = f"…{before[start:]}", f"…{after[start:]}"
    return _phrase(name, old, before), _phrase(name, new, after)


def _values(term: Term | None) -> str:
    if term is None:
        return ""
    if term.rule in (Rule.FLOOR, Rule.CAP) and not term.values:
        return f"{term.number:g}"
    return ", ".join(term.values)


def _phrase(name: str, term: Term | None, values: str) -> str:
    return clip(f"{name} {values}".rstrip() if term else f"no {name}", _MOST_TEXT)
