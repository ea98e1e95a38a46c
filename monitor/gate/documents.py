"""One document as the baseline of another. It runs in a process that can be ended."""

from pkgutil import resolve_name
from typing import NamedTuple

from msgspec.structs import replace

from monitor.drift import gate
from monitor.errors import OperatorError
from monitor.model.change import Change, ChangeType
from monitor.model.observation import Observation, Reading
from monitor.model.site import Site
from monitor.profiles import PROFILES


class Source(NamedTuple):
    #: As the operator knows it.
    name: str
    data: bytes


class Compared(NamedTuple):
    profile: str
    changes: list[Change]


def compare(old: Source, new: Source) -> Compared:
    before, after = _observe(old), _observe(new)
    profile = PROFILES[before.profile]
    if after.profile != profile.name:
        kinds = (
            f"{old.name} is for {profile.title}, and {new.name} for {PROFILES[after.profile].title}"
        )
        raise OperatorError(f"{kinds}; give two documents of one kind")
    site = Site("", profiles=(profile.name,))
    baseline = gate.first_baseline(site, before, {}).standings
    comparisons = {}
    if pairs := gate.needed(site, baseline, after):
        found = resolve_name(profile.compare)(pairs, before.documents | after.documents)
        comparisons = {pair.key: tuple(each) for pair, each in zip(pairs, found, strict=True)}
    changes = gate.changes(gate.judge(site, baseline, after, comparisons, {}))
    # There is no site to run a command on, and no baseline to accept into.
    return Compared(
        profile.name,
        [replace(c, reproduce="", fix=c.fix * (c.change is ChangeType.REGRESSED)) for c in changes],
    )


def _observe(source: Source) -> Observation:
    from monitor.schemas.load import reading  # The command imports this only for its types.

    readers = [profile for profile in PROFILES.values() if profile.read_document]
    try:
        document = reading.read(source.data)
        for profile in readers:
            observation: Observation | None = resolve_name(profile.read_document)(
                document, source.data
            )
            if observation and observation.reading is not Reading.WHOLE:
                raise OperatorError(observation.note)
            if observation:
                return observation
    except OperatorError as error:
        raise OperatorError(f"{source.name} cannot be compared: {error}") from None
    titles = ", ".join(profile.title for profile in readers)
    raise OperatorError(f"{source.name} is no document of these kinds: {titles}")
