"""What the references lead to in a value whose meaning we do not know."""

from typing import Any

from monitor.schemas.cycles import components
from monitor.schemas.digests import digest_of
from monitor.schemas.load.references import References, objects_in, reference_in
from monitor.schemas.node import as_json


class Referenced:
    """Each target is read once, however many values lead to it."""

    def __init__(self, references: References) -> None:
        self._target = references.target
        self._digests: dict[str, str] = {}

    def described(self, value: Any) -> str:
        """Words to follow the value, which change with all that it leads to. Empty for nothing."""
        if not (references := _references_in(value)):
            return ""
        digest = digest_of([self._digest(each) for each in references])
        return f", which leads to content with digest {digest[:12]}"

    def _digest(self, reference: str) -> str:
        if reference not in self._digests:
            for group in components(reference, self._unread):
                targets = [self._target(each) for each in sorted(group)]
                below = [self._digests.get(each) for each in _references_in(targets)]
                self._digests |= dict.fromkeys(group, digest_of((as_json(targets), below)))
        return self._digests[reference]

    def _unread(self, reference: str) -> list[str]:
        below = _references_in(self._target(reference))
        return [each for each in below if each not in self._digests]


def _references_in(value: Any) -> list[str]:
    return sorted(set(filter(None, map(reference_in, objects_in(value)))))
