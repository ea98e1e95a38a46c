"""Comparing the schemas that the rules ask for, away from the event loop and the writer."""

from collections.abc import Mapping, Sequence

from monitor.model.difference import Difference
from monitor.model.terms import SchemaPair
from monitor.process import offload
from monitor.profiles import PROFILES


async def compare_schemas(
    profile: str, pairs: Sequence[SchemaPair], documents: Mapping[str, bytes]
) -> dict[str, tuple[Difference, ...]]:
    """By `SchemaPair.key`. Raises `OffloadError`, with a whole sentence, if they cost too much."""
    if not pairs:
        return {}
    try:
        found = await offload.call(PROFILES[profile].compare, list(pairs), dict(documents))
    except offload.OffloadError as error:
        raise offload.OffloadError(f"Comparing the schemas that changed {error}.") from None
    return {pair.key: tuple(each) for pair, each in zip(pairs, found, strict=True)}
