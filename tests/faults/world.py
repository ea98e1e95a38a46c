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
#: So many checks in a row, with a fault in every second, must be told as flapping.
FLAPS = 20
REDEFINED, WEAKENED = "drift redefined", "drift weakened"

_PROBE = sites.probe_routes()
_OUTAGES = [
    ("unavailable status", [route(None, status=503)]),
    ("unavailable refused", [route(None, fault="hang-up")]),
]


def _surface(edition, others=None, **keys):
    """A tested claim in its nth wording, and one as real sites make them."""
    untested = claim("fair-prices", state="asserted", outcome="unknown")
    worded = claim("no-tracking", statement=f"Reads set no cookie, take {edition}.", **keys)
    return sites.surface_routes([worded, *([untested] if others is None else others)])


def healthy(profile, edition=0):
    return _PROBE if profile == "probe" else _surface(edition)


def faults(profile, edition=0):
    """The words that its incident must have, and what the site serves."""
    if profile == "probe":
        return [
            ("drift regressed", [route("/cart", status=500), *_PROBE]),
            ("drift withdrawn", sites.probe_routes(affordances=[])),
            *_OUTAGES,
        ]
    return [
        ("drift regressed", _surface(edition, outcome="fail")),
        ("drift withdrawn", _surface(edition, others=[])),
        *[(WEAKENED, _surface(edition, state="asserted"))] * 2,
        *[(REDEFINED, _surface(edition + 1))] * 2,
        *_OUTAGES,
    ]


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
    #: The fault shows only in every second check. Then `stored` starts again after a kill.
    flaps: bool = False
    #: The site does not recover: the operator accepts the loss.
    accepted: bool = False

    @property
    def lasted(self):
        """One to spare, for a check that was made again because the machine stood still."""
        return self.stored > (FLAPS if self.flaps else self.confirm)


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
    """A site that is healthy, then at fault in one of several ways, then healthy again.

    A fault is a blip, lasts, or flaps. A weakening that lasts gets worse before it is mended, and
    a rewording that lasts stays until it is accepted.
    """

    def __init__(self, name, profile, confirm, random):
        super().__init__(healthy(profile))
        self.name, self.profile, self.confirm = name, profile, confirm
        self.spells = [Spell(name, confirm, HEALTHY, time.time())]
        self.retiring = False
        self._random = random
        self._same_process = False
        self._most_served = None
        self._edition = 0
        self._routes = self.site.routes
        self._was_accepted = False

    @property
    def at_rest(self):
        return self.spells[-1].condition == HEALTHY and self.spells[-1].stored >= REST

    @property
    def awaits_acceptance(self):
        return self.spells[-1].accepted and self.spells[-1].lasted and not self._was_accepted

    def was_accepted(self):
        self._was_accepted = True

    def daemon_was_killed(self):
        self._same_process = False

    def before_check(self):
        spell = self.spells[-1]
        if self._same_process:
            spell.stored += 1
        elif spell.flaps:
            spell.stored = 0
        self._same_process = True
        if self._is_over(spell):
            spell = self._move_on(spell)
        spell.served += 1
        is_good_turn = spell.flaps and spell.stored % 2 == 0
        self.site.routes = healthy(self.profile, self._edition) if is_good_turn else self._routes

    def _is_over(self, spell):
        if spell.condition == HEALTHY:
            return self.at_rest and not self.retiring
        if spell.accepted:
            return self._was_accepted
        return spell.served == self._most_served or spell.lasted

    def _move_on(self, last):
        last.ended = time.time()
        spell = Spell(self.name, self.confirm, HEALTHY, last.ended)
        self._edition += last.accepted
        self._routes, self._was_accepted = healthy(self.profile, self._edition), False
        if last.condition == HEALTHY:
            spell.condition, self._routes = self._random.choice(faults(self.profile, self._edition))
            self._most_served = self._random.choice([self.confirm - 1, self.confirm, *[None] * 3])
            spell.flaps = self._most_served is None and self._random.random() < 0.15
            lasts = self._most_served is None and not spell.flaps
            spell.accepted = lasts and spell.condition == REDEFINED
        elif self._gets_worse(last):
            spell.condition = WEAKENED
            self._routes = _surface(self._edition, state="asserted", scope=["GET /about"])
        self.spells.append(spell)
        return spell

    def _gets_worse(self, last):
        is_first = self.spells[-2].condition == HEALTHY
        return is_first and last.condition == WEAKENED and last.lasted and not last.flaps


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
