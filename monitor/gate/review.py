"""From what a gate found to its verdict, given what the team has approved."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from monitor.errors import OperatorError
from monitor.model.change import LOSSES, Change, ChangeType
from monitor.model.observation import Finding, Verdict
from monitor.profiles import kind_of
from monitor.render.causes import ID_LENGTH, unread_id, with_ids
from monitor.text.decoding import file_text

_ID = re.compile(f"[0-9a-f]{{{ID_LENGTH}}}")
_MOST_BYTES = 10_000_000


class Section(NamedTuple):
    """What was found of one watch, or of two documents."""

    profile: str
    changes: Sequence[Change]
    #: The site's name, where there are sites.
    site: str | None = None
    #: Why it could not be judged.
    unknown: str = ""
    #: The parts that could not be read.
    unread: Sequence[Finding] = ()
    #: What fails and is no loss, since the baseline does not have it.
    failing: Sequence[Finding] = ()

    @property
    def losses(self) -> list[Change]:
        return [each for each in self.changes if each.change in LOSSES]

    @property
    def ids(self) -> set[str]:
        """Of all that can be accepted."""
        lost = (detail.cause_id for change in self.losses for detail in change.losses)
        return {*lost, *map(unread_id, self.unread)}


class Target(NamedTuple):
    """A finding, and a place within it as a change words it."""

    kind: str
    id: str
    where: str = ""
    #: The shared component in which it lies, and its place there.
    cause: str = ""
    within: str = ""


class Review(NamedTuple):
    verdict: Verdict
    #: All that was found, with the ids of the causes; and the same, less what is accepted.
    found: Sequence[Section]
    open: Sequence[Section]
    #: The ids that were given, by whether they match anything.
    accepted: set[str]
    unmatched: list[str]
    only_critical: bool

    def fails(self, profile: str, change: Change, type_: ChangeType) -> bool:
        """Whether a loss of this type, within that change, fails the gate."""
        return not self.only_critical or _is_critical(profile, change, type_)


def review(
    sections: Sequence[Section], accepted: Collection[str], *, only_critical: bool, doubted: bool
) -> Review:
    """`doubted` says that a check which matters was inconclusive."""
    found = [each._replace(changes=with_ids(each.changes)) for each in sections]
    open_ = [_without(accepted, each) for each in found]
    for at, each in enumerate(open_):
        if each.site and each.losses:  # The loss says more than why the rest could not be judged.
            found[at], open_[at] = found[at]._replace(unknown=""), each._replace(unknown="")
    ids = {id_ for each in found for id_ in each.ids}
    verdict = Verdict.UNKNOWN if doubted or any(each.unread for each in open_) else Verdict.PASS
    unmatched = [each for each in accepted if each not in ids]
    result = Review(verdict, found, open_, ids.intersection(accepted), unmatched, only_critical)
    fails = any(result.fails(each.profile, c, c.change) for each in open_ for c in each.losses)
    return result._replace(verdict=Verdict.FAIL) if fails else result


def _without(accepted: Collection[str], section: Section) -> Section:
    changes = []
    for change in section.changes:
        rest = replace(
            change, details=tuple(each for each in change.details if each.cause_id not in accepted)
        )
        if change.change not in LOSSES or len(rest.losses) == len(change.losses):
            changes.append(change)
        elif rest.losses:
            type_ = rest.losses[0].type
            is_critical = _is_critical(section.profile, change, type_)
            changes.append(replace(rest, change=type_, critical=is_critical))
    unread = [each for each in section.unread if unread_id(each) not in accepted]
    return section._replace(changes=changes, unread=unread)


def _is_critical(profile: str, change: Change, type_: ChangeType) -> bool:
    is_grave = type_ is change.change or type_ in kind_of(profile, change.kind).critical
    return change.critical and is_grave


def read_accepted(path: Path) -> dict[str, None]:
    """The ids in a file, in its order. An error shows nothing of it: it may be the wrong file."""
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise OperatorError(f"{path} is over {_MOST_BYTES // 10**6} MB; name a file of ids")
        lines = re.split(r"\r\n?|\n", file_text(data))
    except OSError as error:
        fix = "create it, even empty, or leave out --accepted"
        raise OperatorError(f"{path} cannot be read ({error.strerror}); {fix}") from None
    except UnicodeError as error:
        raise OperatorError(f"{path} is {error}; save it as UTF-8") from None
    ids = [line.partition("#")[0].strip().lower() for line in lines]
    for number, id_ in enumerate(ids, 1):
        if id_ and not _ID.fullmatch(id_):
            fix = f"write one id of {ID_LENGTH} characters a line, and # before a comment"
            raise OperatorError(f"{path}, line {number}, is not an id; {fix}")
    return dict.fromkeys(filter(None, ids))
