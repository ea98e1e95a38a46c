"""The details of a change, in words."""

from collections.abc import Sequence

from monitor.model.change import Change, Detail
from monitor.render.text_diff import marked, sides, word_diff
from monitor.text.strings import clip

_MOST_JOINED = 12
_LONGEST = 2000


def before_and_after(change: Change) -> tuple[str, str]:
    """A line for what was, and one for what is. Of a text, each holds the part that changed."""
    details = [each for each in change.losses or change.details if each.is_of_terms]
    shown = [sides_of(detail) for detail in details[:_MOST_JOINED]]
    more = [f"and {len(details) - len(shown):,} more"] if len(details) > len(shown) else []
    before = [clip(before, _LONGEST) for before, _ in shown if before]
    after = [clip(after, _LONGEST) for _, after in shown]
    return (
        "; ".join(filter(None, [change.before, *before])),
        "; ".join(filter(None, [change.after, *after, *more])),
    )


def sentence(detail: Detail) -> str:
    """`argument id: was any string, now at most 8 characters`"""
    label, before, after = detail.label, detail.before, detail.after
    if detail.is_text:
        return f"{label}: {marked(word_diff(before or '', after or ''))}"
    if before is None and after is None:
        return f"{label} fails"
    if after is None:
        said = f"lost: {label} {before}".rstrip()
    elif before is None:
        said = f"new: {label} {after}".rstrip()
    elif before.startswith("may ") and after.startswith("may "):
        said = f"{label}: now {after}"  # What was is only the opposite.
    elif before or after:
        said = f"{label}: was {before}, now {after}"
    else:
        said = f"{label} changed"
    return said + _remark(detail)


def cause_in_words(change: Change, detail: Detail) -> str:
    return sentence(detail) if detail.subject else change.after


def touched(changes: Sequence[Change]) -> str:
    """`operation GET /a and 2 more`"""
    more = len({each.key for each in changes}) - 1
    return f"{changes[0].kind} {clip(changes[0].id, 200)}" + f" and {more:,} more" * bool(more)


def sides_of(detail: Detail) -> tuple[str, str]:
    label, before, after = detail.label, detail.before, detail.after
    if detail.is_text:
        old, new = sides(word_diff(before or "", after or ""))
        return old and f'{label} "{old}"', f'{label} "{new}"'
    if not (before or after) and before == after:
        return "", f"{label} changed{_remark(detail)}"
    separator = ": " if detail.where else " "
    was = "" if before is None else f"{label}{separator}{before}".rstrip()
    now = f"lost: {was}" if after is None else f"{label}{separator}{after}".rstrip()
    return was, now + _remark(detail)


def _remark(detail: Detail) -> str:
    return ", edited while it was failing" if detail.edited_to_pass else ""
