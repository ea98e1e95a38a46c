"""A document as an observation. It runs in a process that can be ended."""

from pkgutil import resolve_name
from typing import NamedTuple

from monitor.errors import OperatorError
from monitor.model.observation import ManifestStatus, Observation
from monitor.profiles import PROFILES


class Source(NamedTuple):
    #: As the operator knows it.
    name: str
    data: bytes


def observe(source: Source) -> Observation:
    from monitor.schemas.load import reading  # The command imports this only for its types.

    readers = [profile for profile in PROFILES.values() if profile.read_document]
    try:
        document = reading.read(source.data)
        for profile in readers:
            observation: Observation | None = resolve_name(profile.read_document)(
                document, source.data
            )
            if observation and observation.reading is not ManifestStatus.WHOLE:
                raise OperatorError(observation.note)
            if observation:
                return observation
    except OperatorError as error:
        raise OperatorError(f"{source.name} cannot be compared: {error}") from None
    titles = ", ".join(profile.title for profile in readers)
    raise OperatorError(f"{source.name} is no document of these kinds: {titles}")
