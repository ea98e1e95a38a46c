"""One check: what it changed, and every finding."""

from sqlite_utils import Database
from starlette.responses import Response

from monitor.ledger.since import lapses
from monitor.model.status import CheckHealth
from monitor.store import views
from monitor.web import inputs, presentation, review, timeline
from monitor.web.context import RequestContext
from monitor.web.pages import common
from monitor.web.responses import page


def show(context: RequestContext, db: Database) -> Response:
    entry, seen = inputs.observation(context, db)
    earlier, later = views.neighbours(db, entry.id)
    known = lapses(db, entry.site.key, entry.profile, entry.id, entry.id)

    def word(key: str, alone: str) -> str:
        return timeline.word_in_check(alone, entry.id, entry.health, known.get(key, ()))

    words = {each.key: word(each.key, presentation.finding_word(each)) for each in seen.findings}
    # Where a profile was never offered, its checks fail only because there is nothing to check.
    findings = () if entry.health is CheckHealth.ABSENT else seen.findings
    return page(
        context,
        "observation.html",
        entry=entry,
        seen=seen,
        words=words,
        troubled=[each for each in findings if presentation.is_trouble(words[each.key])],
        holding=[each for each in findings if not presentation.is_trouble(words[each.key])],
        gone=[key for key in known if key not in words and word(key, "") == "withdrawn"],
        cards=common.paged(context, review.of_changes(entry.changes), common.CARDS_PER_PAGE),
        earlier=earlier,
        later=later,
    )
