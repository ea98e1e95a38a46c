"""Sites that lose promises and recover by a seeded script, and the record of what they did."""

import asyncio
import contextlib
import itertools
import threading
import time
from dataclasses import dataclass

from tests.support import sites
from tests.support.sites import PROBE_MANIFEST, SURFACE_MANIFEST, claim, route

HEALTHY = "healthy"
#: So many good checks between faults keep a site from counting as flapping.
REST = 12

_PROBE, _SURFACE = sites.probe_routes(), sites.surface_routes()
_OUTAGES = {
    "unavailable status": [route(None, status=503)],
    "unavailable refused": [route(None, fault="hang-up")],
}
#: By profile: what a site serves, under the words that its incident must have.
CONDITIONS = {
    "probe": {
        HEALTHY: _PROBE,
        "drift regressed": [route("/cart", status=500), *_PROBE],
        "drift withdrawn": sites.probe_routes(affordances=[]),
        **_OUTAGES,
    },
    "surface": {
        HEALTHY: _SURFACE,
        "drift regressed": sites.surface_routes([claim("no-tracking", outcome="fail")]),
        "drift weakened": sites.surface_routes([claim("no-tracking", state="asserted")]),
        "drift withdrawn": sites.surface_routes([]),
        **_OUTAGES,
    },
}


@dataclass
class Spell:
    """A run of checks that all met a site in one condition."""

    site: str
    confirm: int
    condition: str
    began: float
    ended: float = float("inf")
    served: int = 0
    #: Checks after which the same process came again, which it does only once it has stored them.
    stored: int = 0

    @property
    def lasted(self):
        """One to spare, for a check that was made again because the machine stood still."""
        return self.stored > self.confirm


class Stagehand:
    """Takes the place of a site's list of requests, and may change the site as a check begins."""

    def __init__(self, routes=()):
        self.site = sites.Site(list(routes), requests=self)

    def append(self, request):
        if request.path in (PROBE_MANIFEST, SURFACE_MANIFEST):
            self.before_check()

    def before_check(self):
        pass


class Actor(Stagehand):
    """A site that is healthy, then at fault for a blip or for longer, then healthy again."""

    def __init__(self, name, profile, confirm, random):
        super().__init__(CONDITIONS[profile][HEALTHY])
        self.name, self.profile, self.confirm = name, profile, confirm
        self.spells = [Spell(name, confirm, HEALTHY, time.time())]
        self.retiring = False
        self._random = random
        self._same_process = False
        self._most_served = None

    @property
    def at_rest(self):
        return self.spells[-1].condition == HEALTHY and self.spells[-1].stored >= REST

    def daemon_was_killed(self):
        self._same_process = False

    def before_check(self):
        self.spells[-1].stored += self._same_process
        self._same_process = True
        if self._is_over(self.spells[-1]):
            self._move_on()
        self.spells[-1].served += 1

    def _is_over(self, spell):
        if spell.condition == HEALTHY:
            return self.at_rest and not self.retiring
        return spell.served == self._most_served or spell.lasted

    def _move_on(self):
        conditions, last = CONDITIONS[self.profile], self.spells[-1]
        condition = HEALTHY
        if last.condition == HEALTHY:
            condition = self._random.choice(list(conditions)[1:])
            self._most_served = self._random.choice([self.confirm - 1, self.confirm, None, None])
        last.ended = time.time()
        self.spells.append(Spell(self.name, self.confirm, condition, last.ended))
        self.site.routes = conditions[condition]


class Restless(Stagehand):
    """A site that serves `routes_for(n)` to its nth check."""

    def __init__(self, routes_for):
        super().__init__()
        self._script = map(routes_for, itertools.count())

    def before_check(self):
        self.site.routes = next(self._script)


@contextlib.contextmanager
def staged(stagehands):
    """Serve all their sites from one thread."""
    with contextlib.closing(asyncio.new_event_loop()) as loop, contextlib.ExitStack() as stack:
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, loop.stop)
        for each in stagehands:
            stack.callback(sites.ServedSite(each.site, loop).stop)
        yield
