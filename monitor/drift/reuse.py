"""When a check that finds what the last one found may take over its judgement."""

from hashlib import blake2b

from monitor.drift.findings import Judgement
from monitor.model.answers import Answers
from monitor.model.site import Site
from monitor.model.standing import Standings
from monitor.model.status import Expiring, WatchStatus
from monitor.model.watch import Watch


def key(salt: bytes, site: Site, answers: Answers) -> str:
    """Two checks of a watch with the same key are judged alike.

    `salt` stands for the config and for this program, so it must change when either may have.
    """
    now = answers.observed_at
    dates = [
        (life, now >= life.warn_at(site.warn_before), now >= life.ends)
        for life in answers.lifetimes
    ]
    return blake2b(answers.digest + ascii(dates).encode(), key=salt, digest_size=12).hexdigest()


def is_at_rest(before: Standings, judgement: Judgement, status: WatchStatus) -> bool:
    """Whether the same observation once more would change only the time and the count of checks.

    `status` is the one that `judgement` led to.
    """
    counting = status.waiting.any or status.outage.confirmed or status.expiring != Expiring()
    return (
        judgement.conclusive
        and not (counting or judgement.changes or judgement.ended)
        and judgement.standings == before
        # A blip is forgotten after so many checks, whatever they see.
        and not any(s.shortfall or s.loss or (s.problem and s.streak.blips) for s in before)
    )


def applies(watch: Watch, key: str) -> bool:
    """Whether the watch's latest check had this key, and left it at rest."""
    last = watch.status.conclusive
    return last.reuse_key == key and last.id == watch.observation_id
