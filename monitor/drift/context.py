"""What the rules know of the check that they are taking in."""

from collections.abc import Callable

from monitor.model.frozen import Frozen
from monitor.model.observation import Observation
from monitor.model.profile import Profile
from monitor.model.site import Site
from monitor.model.terms import Comparisons


class CheckContext(Frozen, frozen=True):
    site: Site
    profile: Profile
    observation: Observation
    #: The observation's id, and how many checks the watch has had with this one.
    id: int
    number: int
    #: The id of the conclusive observation before it, or None if there has been none.
    previous: int | None
    #: Whether what is new must be reviewed, as it need not be on day one.
    had_baseline: bool
    comparisons: Comparisons
    #: The revision of the profile that set the baseline, unless it is today's.
    older_revision: int | None = None
    #: See `Replaced.digests`.
    replaced: frozenset[str] = frozenset()
    #: For `Change.sizes`.
    sizes: tuple[int, int] | None = None
    #: Called before the work on each finding that is not at rest. It raises if time is up.
    checkpoint: Callable[[], None] = lambda: None
