"""Sites that lose promises and recover by a seeded script, and the record of what they did."""

import asyncio
import contextlib
import itertools
import ssl
import threading
import time
from dataclasses import dataclass

import trustme

from tests.faults.scripts import SCRIPTS
from tests.support import sites
from tests.support.daemon import table

HEALTHY = "healthy"
#: So many good checks between faults keep a site from counting as flapping.
REST = 12
#: So many checks in a row, with a fault in every second, must be told as flapping.
FLAPS = 20
#: So many good checks in a row end the incident of something that flaps.
STEADY = 10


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
    #: It is the loss of the spell before with another symptom, so nothing new must be told.
    is_same_loss: bool = False
    #: It is MCP text that nobody has reviewed, so one stored check is enough to tell it.
    is_unreviewed: bool = False

    @property
    def lasted(self):
        """One to spare, for a check that was made again because the machine stood still."""
        return self.stored > (FLAPS if self.flaps else self.confirm)

    @property
    def must_be_told(self):
        seen = self.lasted or (self.is_unreviewed and self.stored > 0)
        return self.condition != HEALTHY and seen and not self.is_same_loss

    @property
    def is_blip(self):
        """It must not be told."""
        return self.served < self.confirm and not self.is_unreviewed


class Stagehand:
    """Takes the place of a site's list of requests, and may change the site as a check begins."""

    def __init__(self, routes=(), profile="probe", tls=None, script=None):
        self.profile, self.script = profile, script or SCRIPTS[profile]
        self.site = sites.Site(list(routes), requests=self, tls=tls)

    def table(self, name, **keys):
        """Its entry in the config."""
        keys |= self.script.keys(self.site.origin)
        return table("[[site]]", name=name, profiles=[self.profile], **keys)

    def append(self, request):
        if self.script.begins_check(request):
            self.before_check()

    def before_check(self):
        pass


class Actor(Stagehand):
    """A site that is healthy, then at fault in one of several ways, then healthy again.

    A fault is a blip, lasts, or flaps. One that lasts may get worse or change its symptom before
    it is mended, or stay until it is accepted.
    """

    def __init__(self, name, profile, confirm, random, tls=None, script=None):
        super().__init__(SCRIPTS[profile].healthy(0), profile, tls, script)
        self.name, self.confirm = name, confirm
        self.spells = [Spell(name, confirm, HEALTHY, time.time())]
        self.retiring = False
        self._random = random
        self._same_process = False
        self._most_served = None
        #: Checks since the last fault that is known to be stored, and whether the latest held.
        self._since_fault, self._holds = 0, True
        self._edition = 0
        self._fault = None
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
            if not self._holds:
                self._since_fault = 0
        elif spell.flaps:
            spell.stored = 0
        self._same_process = True
        if self._is_over(spell):
            spell = self._move_on(spell)
        spell.served += 1
        self._since_fault += 1
        self._holds = holds = self._fault is None or (spell.flaps and spell.stored % 2 == 0)
        self.site.routes = self.script.healthy(self._edition) if holds else self._fault.routes

    def _is_over(self, spell):
        if spell.condition == HEALTHY:
            return self.at_rest and not self.retiring
        if spell.accepted:
            return self._was_accepted
        # Each life begins with a good check, so in a run of short lives it has in truth recovered.
        has_steadied = spell.flaps and self._since_fault >= STEADY - 1
        return spell.served == self._most_served or spell.lasted or has_steadied

    def _move_on(self, last):
        last.ended = time.time()
        spell = Spell(self.name, self.confirm, HEALTHY, last.ended)
        self._edition += last.accepted
        self._was_accepted, self._since_fault = False, 0
        if last.condition == HEALTHY:
            self._begin_fault(spell)
        else:
            self._fault = self._fault.then if last.lasted and not last.flaps else None
        if self._fault:
            spell.condition, spell.is_same_loss = self._fault.condition, self._fault.is_same_loss
            spell.is_unreviewed = self._fault.is_unreviewed
        self.spells.append(spell)
        return spell

    def _begin_fault(self, spell):
        self._fault = fault = self._random.choice(self.script.faults(self._edition))
        lengths = [] if fault.always_lasts else [self.confirm - 1, self.confirm]
        lengths = [1] if fault.is_brief else [*lengths, None, None, None]
        self._most_served = self._random.choice(lengths)
        lasts = self._most_served is None
        may_flap = lasts and fault.may_flap and not fault.always_lasts
        spell.flaps = may_flap and self._random.random() < 0.15
        spell.accepted = lasts and not spell.flaps and fault.is_accepted


class Restless(Stagehand):
    """A site that serves `routes_for(n)` to its nth check."""

    def __init__(self, routes_for, profile="probe", tls=None):
        super().__init__(profile=profile, tls=tls)
        self._turns = map(routes_for, itertools.count())

    def before_check(self):
        self.site.routes = next(self._turns)


def tls_trusted_by(ca_file):
    """A server's context for loopback, whose authority is written to the file."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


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
