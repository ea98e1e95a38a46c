"""Changes as cards to review, as pure functions. Those with one cause share a card.

A finding is accepted whole, so it is on just one card, and that card shows all that it has lost.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from monitor.ledger.since import Onset
from monitor.model.change import LOSSES, Change, ChangeType, Detail
from monitor.model.incident import Incident, Resolution
from monitor.model.standing import Standing, Transition
from monitor.render import advice, causes, grouping
from monitor.render.advice import Commands
from monitor.web import presentation


class Item(NamedTuple):
    """A change, and how it stands now."""

    change: Change
    acceptable: bool = False
    #: `require` keeps it from being accepted.
    required: bool = False
    #: The latest check saw it hold.
    recovering: bool = False
    progress: str = ""
    #: The newer incident that shows it as it now is.
    superseded_by: int | None = None
    ended: Resolution | None = None
    onset: Onset | None = None
    #: What the site said of a finding that is gone.
    description: str = ""


class Advice(NamedTuple):
    expected: str
    because: tuple[str, ...]
    reproduce: str
    fix: str


class Card(NamedTuple):
    items: list[Item]
    #: Those of its causes that an earlier card shows.
    told: frozenset[Hashable] = frozenset()

    @property
    def lead(self) -> Item:
        return self.items[0]

    @property
    def components(self) -> list[str]:
        return sorted({detail.cause for detail in self.lead.change.losses} - {""})

    @property
    def details(self) -> list[Detail]:
        """Each way in which the terms changed, once however many findings share it."""
        uses = (use for use in self._uses if causes.cause_of(*use) not in self.told)
        return sorted(causes.distinct(uses), key=lambda d: (-d.type.gravity, not d.example))

    @property
    def repeated(self) -> list[Detail]:
        """What accepting it also takes."""
        return causes.distinct(use for use in self._uses if causes.cause_of(*use) in self.told)

    @property
    def _uses(self) -> list[tuple[Change, Detail]]:
        return causes.of_terms(item.change for item in self.items)

    @property
    def before(self) -> str:
        return ", ".join(dict.fromkeys(item.change.before for item in self.items))

    def advice(self, site: str, incident: int | None) -> Advice:
        commands, lead = Commands(site, incident=incident or 0), self.lead.change
        fix = advice.fix([item.change for item in self.items], commands)
        return Advice(lead.expected, lead.because, advice.reproduce(lead, commands), fix)

    @property
    def harmless(self) -> list[Detail]:
        """The last of `details`: edits that came with a loss, and would alert nobody alone."""
        if self.lead.change.change not in LOSSES:
            return []
        return [each for each in self.details if not each.type.gravity]

    @property
    def is_new(self) -> bool:
        return grouping.is_new(self.lead.change)

    @property
    def is_destructive(self) -> bool:
        change = self.lead.change
        return grouping.rank_of(change, change.change) is grouping.Rank.DESTRUCTIVE

    @property
    def shows_outcome(self) -> bool:
        """Whether `before` and `after` say something that the details do not."""
        return bool(self.lead.change.after or self.before) and not (self.is_new and self.details)


def of_standing(standing: Standing, confirm: int, onset: Onset | None) -> Item | None:
    """A finding's loss as it now is, confirmed or not."""
    change = standing.shown_loss
    if change is None:
        return None
    # What has moved on since it was confirmed is not offered for acceptance.
    settled = standing.latest_loss is not None and standing.latest_loss.token == change.token
    is_gone = change.change is ChangeType.WITHDRAWN
    return Item(
        standing.latest_loss or change,
        acceptable=standing.acceptable and settled,
        required=standing.loss is not None and not standing.acceptable,
        recovering=standing.streak.transition is Transition.BACK,
        progress=presentation.progress(standing.streak, confirm),
        onset=onset,
        description=presentation.description(standing.terms) if is_gone else "",
    )


def of_incident(
    incident: Incident, current: Mapping[str, Item], newer: Iterable[Incident]
) -> tuple[list[Item], list[Item]]:
    """What is still lost, and what is over. `current` is by key."""
    holders = {key: each.id for each in newer for key in each.outstanding}
    lost, over, outstanding = [], [], set(incident.outstanding)
    for change in incident.changes:
        if change.key not in outstanding:
            over.append(Item(change, ended=incident.ended.get(change.key, incident.resolution)))
        elif change.key in holders:
            lost.append(Item(change, superseded_by=holders[change.key]))
        else:
            lost.append(current.get(change.key) or Item(change))
    return lost, over


def cards(items: Iterable[Item]) -> list[Card]:
    """In the order of a report. What is recovering comes last."""
    given = list(items)
    places: dict[str, int] = {}
    for place, entry in enumerate(grouping.entries([item.change for item in given])):
        for change in entry.changes:
            places.setdefault(change.key, place)
    groups: dict[Hashable, list[Item]] = {}
    for item in sorted(given, key=lambda each: (each.recovering, places[each.change.key])):
        standing = (item.acceptable, item.required, item.progress, item.superseded_by, item.ended)
        groups.setdefault((standing, causes.signature(item.change)), []).append(item)
    found: list[Card] = []
    told: set[Hashable] = set()
    for group in groups.values():
        own = {causes.cause_of(*use) for use in causes.of_terms(item.change for item in group)}
        is_new = grouping.is_new(group[0].change)
        found.append(Card(group, frozenset(() if is_new else own & told)))
        told.update(() if is_new else own)
    return found


def of_changes(changes: Iterable[Change]) -> list[Card]:
    return cards(map(Item, changes))


def leads(changes: Iterable[Change]) -> dict[str, Change]:
    """For each that shares a card with an earlier one, by key, the first on that card."""
    shared = of_changes(change for change in changes if change.details)
    return {item.change.key: card.lead.change for card in shared for item in card.items[1:]}


def acceptable(shown: Sequence[Card]) -> list[Item]:
    return [item for card in shown for item in card.items if item.acceptable]
