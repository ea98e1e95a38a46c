"""Which differences have one cause. Every view groups changes by this, and by nothing else."""

from collections.abc import Hashable, Iterable, Sequence

from msgspec.structs import replace

from monitor.model.change import LOSSES, Change, ChangeType, Detail, short_digest
from monitor.model.observation import Finding
from monitor.render.text_diff import edit_of

ID_LENGTH = 10


def cause_of(change: Change, detail: Detail) -> Hashable:
    """Equal for the same edit, in whichever findings and at whichever of their places it shows."""
    if not detail.is_of_terms:
        return change.key, detail.type, detail.subject, change.before, change.after
    place = (detail.cause, detail.within) if detail.within else (detail.cause, detail.label)
    return change.kind, detail.type, *place, *_edit(detail)


def _edit(detail: Detail) -> tuple[str | None, str | None]:
    if detail.is_text and detail.before and detail.after:
        return edit_of(detail.before, detail.after)
    return detail.before, detail.after


def with_ids(changes: Sequence[Change]) -> tuple[Change, ...]:
    """With the id of each detail's cause, which for a loss also depends on what it touches.

    An incident leaves out the findings that were only edited, so an edit's id must not.
    """
    if all(each.cause_id for change in changes for each in change.details):
        return tuple(changes)
    found = [[cause_of(change, each) for each in change.details] for change in changes]
    touched: dict[Hashable, set[tuple[str, str, str]]] = {}
    for change, its_causes in zip(changes, found, strict=True):
        for detail, cause in zip(change.details, its_causes, strict=True):
            uses = touched.setdefault(cause, set())
            if detail.type in LOSSES:
                uses.add((change.key, detail.before or "", detail.after or ""))
    ids = {each: short_digest((each, sorted(uses)))[:ID_LENGTH] for each, uses in touched.items()}
    return tuple(
        replace(
            change,
            details=tuple(
                replace(each, cause_id=each.cause_id or ids[cause])
                for each, cause in zip(change.details, its_causes, strict=True)
            ),
        )
        for change, its_causes in zip(changes, found, strict=True)
    )


def by_id(changes: Iterable[Change]) -> dict[str, list[tuple[Change, Detail]]]:
    """The losses of changes that have been through `with_ids`."""
    found: dict[str, list[tuple[Change, Detail]]] = {}
    for change in changes:
        for detail in change.losses:
            found.setdefault(detail.cause_id, []).append((change, detail))
    return found


def unread_id(part: Finding) -> str:
    return short_digest(part.key)[:ID_LENGTH]


def signature(change: Change) -> Hashable:
    """Equal for changes that one entry can show in full."""
    details = change.losses or change.details
    if details and all(each.cause for each in details):
        return change.kind, change.change, frozenset(each.cause for each in details)
    came_or_went = change.change in (ChangeType.ADDED, ChangeType.WITHDRAWN)
    return (
        (change.kind, change.change, change.remedy, change.after, change.because),
        None if came_or_went else change.before,
        (change.request, change.reproduce) if change.change is ChangeType.REGRESSED else None,
        frozenset(cause_of(change, each) for each in details if each.is_of_terms),
    )


def distinct(uses: Iterable[tuple[Change, Detail]]) -> list[Detail]:
    """One for each cause, the gravest first. Of texts that differ, it has only the shared edit."""
    found: dict[Hashable, Detail] = {}
    for change, detail in uses:
        first = found.setdefault(cause := cause_of(change, detail), detail)
        if (first.before, first.after) != (detail.before, detail.after):
            before, after = _edit(detail)
            found[cause] = replace(first, before=before, after=after)
    return sorted(found.values(), key=lambda each: -each.type.gravity)


def of_terms(changes: Iterable[Change]) -> list[tuple[Change, Detail]]:
    return [(change, each) for change in changes for each in change.details if each.is_of_terms]
