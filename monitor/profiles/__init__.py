"""The checkers: one for each profile, all with one signature."""

from collections.abc import Awaitable, Callable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from monitor.model.observation import Observation
from monitor.model.site import Site

if TYPE_CHECKING:
    from monitor.net import Session

#: Takes the site, its session and the time. A checker has no history and no clock of its own.
Checker = Callable[[Site, "Session", float], Awaitable[Observation]]

_CHECKERS = {
    "surface": "monitor.profiles.surface:check",
    "probe": "monitor.profiles.probe:check",
    "custom": "monitor.profiles.probe:check_custom",
    "ax": "monitor.profiles.ax:check",
}


@cache
def checker(profile: str) -> Checker:
    """A profile's checker, imported at its first use to keep start-up short."""
    found: Checker = resolve_name(_CHECKERS[profile])
    return found
