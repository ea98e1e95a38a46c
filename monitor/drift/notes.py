"""What a watch's note says where the checker gave none: what came, and what to do."""

from monitor.drift import scope
from monitor.drift.context import CheckContext
from monitor.model.observation import ManifestStatus, Observation, Outcome
from monitor.model.standing import Standings
from monitor.model.status import WatchStatus
from monitor.text.strings import clip, counted


def on_doubts(observation: Observation, status: WatchStatus) -> tuple[str, str]:
    """What a valid manifest leaves open, where no loss says more, and where to look."""
    doubts = [finding for finding in observation.findings if not (finding.ok or finding.because)]
    lost = status.baseline.lost
    kinds = {
        "could not be judged": [f for f in doubts if not f.known],
        "skipped": [f for f in doubts if f.outcome is Outcome.SKIPPED and not lost],
        "with expired evidence": [f for f in doubts if f.expired and not lost],
    }
    for words, found in kinds.items():
        if found:
            example = f"{clip(found[0].key, 80)} ({found[0].observed})"
            return f"{counted(len(found), 'finding')} {words}", f"First: {example}."
    unread = [each.observed for each in observation.absences if not each.known]
    is_open = unread and status.inconclusive
    return f"Not all could be read: {'; '.join(unread)}." if is_open else "", ""


def on_only(check: CheckContext, standings: Standings, others: scope.Others) -> tuple[str, str]:
    """A mistyped pattern of `only` would keep every loss from alerting."""
    site = check.site
    if not site.only or check.observation.reading is not ManifestStatus.WHOLE:
        return "", ""
    offered = (key for each in standings for key in (each.key, each.parent) if key)
    unmet = scope.unmet(site, site.only, check.profile.name, offered, others)
    if patterns := ", ".join(pattern for pattern, is_certain in unmet.items() if is_certain):
        return f"Nothing matches {patterns} in `only`", "It watches nothing, so correct it."
    return "", ""
