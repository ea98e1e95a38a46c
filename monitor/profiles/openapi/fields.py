"""The fields of OpenAPI's objects that no rule of their own covers, compared as they are written.

So a field that we do not know is told when it changes.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from monitor.model.difference import Difference, Effect
from monitor.profiles.openapi.prose import is_prose
from monitor.schemas.node import as_json
from monitor.schemas.words import REMOVED, UNDECLARED, short
from monitor.text.jsonvalues import Raw

#: As JSON, by name.
Fields = Mapping[str, str]

#: They offer something more, so no caller can have relied on their absence.
_OFFERS = frozenset({"operationId", "link", "refreshUrl", "oauth2MetadataUrl", "allowEmptyValue"})


def other_fields(given: Raw, known: frozenset[str]) -> dict[str, str]:
    """Those that are neither `known` nor prose. Generators write null or false for "not set"."""
    return {
        key: as_json(given[key])
        for key in given.keys() - known
        if not is_prose(key) and _is_set(given[key])
    }


def compare_fields(where: str, old: Fields, new: Fields) -> Iterator[Difference]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            is_offer = name not in old and name.partition(" ")[0] in _OFFERS
            yield Difference(
                Effect.SAFE if is_offer else Effect.RISKY,
                f"{where} {short(name)}".lstrip(),
                short(old.get(name, UNDECLARED), 200),
                short(new.get(name, REMOVED), 200),
            )


def _is_set(value: Any) -> bool:
    return value is not False and value not in (None, "", [], {})
