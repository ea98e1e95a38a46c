"""A watch's badge: the profile, its version, the state and the date observed."""

from sqlite_utils import Database
from starlette.responses import Response

from monitor.model.shown_state import ShownState
from monitor.model.status import WatchState
from monitor.model.watch import Watch
from monitor.profiles import PROFILES, declared_notes
from monitor.render.tones import tone
from monitor.store import watches
from monitor.text.times import to_second
from monitor.web import access, inputs
from monitor.web.context import RequestContext
from monitor.web.problems import ProblemError, quoted
from monitor.web.templating import template

_CACHE_SECONDS = 60
#: Each is dark enough for white text.
_COLOURS = {"ok": "#1a7f37", "bad": "#c4232f", "warn": "#946200"}
_GREY = "#656d76"
_CHARACTER_WIDTH = 6.4
_PADDING = 7


def badge(context: RequestContext, db: Database) -> Response:
    site, name = inputs.site(db, context.segment("name")), context.segment("profile")
    watch = next((each for each in watches.of_site(db, site.key) if each.profile == name), None)
    if watch is None:
        detail = f"{quoted(site.name)} is not watched under the profile {quoted(name)}."
        raise ProblemError("watch_not_found", detail, see="/api/watches")
    who = "public" if access.reading_is_open(context) else "private"
    caching = f"{who}, max-age={_seconds_to_cache(watch, context.now)}, must-revalidate"
    return Response(
        _svg(watch, context.now), headers={"Cache-Control": caching}, media_type="image/svg+xml"
    )


def _seconds_to_cache(watch: Watch, now: float) -> int:
    left = watch.expires_at - now if watch.expires_at else 0
    return int(max(0, min(left, _CACHE_SECONDS)))


def _svg(watch: Watch, now: float) -> str:
    profile, word = PROFILES[watch.profile], str(watch.state_at(now))
    if word == WatchState.PASSING and ShownState.of(watch, now) is not ShownState.PASSING:
        word = ShownState.UNCONFIRMED
    # A stale badge dates the result that expired, and not the checks that could not tell.
    observed = watch.status.conclusive.at if word == WatchState.STALE else watch.observed_at
    label = profile.label
    message = f"{word} · {to_second(observed)[:10]}" if observed else word
    title = f"{label}: {word}" + (f", observed {to_second(observed)}" if observed else "")
    title = ". ".join([title, *declared_notes([watch.profile])])
    return template("badge.svg").render(
        title=title,
        label=label,
        message=message,
        left=round(len(label) * _CHARACTER_WIDTH) + 2 * _PADDING,
        right=round(len(message) * _CHARACTER_WIDTH) + 2 * _PADDING,
        padding=_PADDING,
        colour=_COLOURS.get(tone(word), _GREY),
    )
