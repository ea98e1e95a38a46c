"""What a profile has read from its table in the config."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from monitor.model.frozen import Frozen
from monitor.secrets.secret import Secret

if TYPE_CHECKING:
    from monitor.model.site import Site


class SecretUse(NamedTuple):
    #: Where it stands in the config: `ax: env: TOKEN`.
    key: str
    secret: Secret
    #: What the value is used as, which decides what it may hold.
    form: Literal["header", "variable"]


class Target(Frozen, frozen=True):
    """Each profile with a table has a subclass."""

    @property
    def runs_programs(self) -> bool:
        """Such checks have slots of their own, and never go to a worker."""
        return False

    def credentials_url(self) -> str | None:
        """For a site with no `url`: the URL whose origin is sent the site's credentials."""
        return None

    def secrets(self) -> Iterable[SecretUse]:
        """Tried at start, so that none fails for the first time during an incident."""
        return ()

    def fingerprint(self) -> object:
        """All that decides what a check sees, which the daemon and a worker must agree on.

        A secret counts only as set. Override this to leave out paths, which differ by machine.
        """
        return self

    def reproduce(self, site: "Site", key: str) -> str:
        """A shell line that shows one finding, or with no `key` all. Empty if it knows none."""
        return ""

    def masked(self, text: str) -> str:
        """A text without the parts that the operator has said may change."""
        return text

    def covers(self, kind: str, id_: str) -> bool:
        """False for a finding that the operator no longer asks for, so that it is not missed."""
        return True
