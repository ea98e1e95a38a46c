"""A watch's badge: the profile, its version, the state and the date observed."""

from sqlite_utils import Database
from starlette.responses import Response

from monitor.model.shown_state import ShownState
from monitor.model.watch import Watch
from monitor.product import NAME
from monitor.profiles import PROFILES, declared_notes
from monitor.render.tones import tone
from monitor.store import observations, watches
from monitor.text.times import to_second
from monitor.web import access, inputs, presentation
from monitor.web.context import RequestContext
from monitor.web.negotiation import PROBLEM, choose
from monitor.web.problems import ProblemError, quoted
from monitor.web.templating import template

_SVG = "image/svg+xml"
_GONE = "not watched"
_CACHE_SECONDS = 60
#: Each is dark enough for white text.
_COLOURS = {"ok": "#1a7f37", "bad": "#c4232f", "warn": "#946200"}
_GREY = "#656d76"
_CHARACTER_WIDTH = 6.4
_PADDING = 7


def badge(context: RequestContext, db: Database) -> Response:
    try:
        watch = _watch(context, db)
    except ProblemError:
        # A program is told what is wrong. An `<img>` could show only a broken picture.
        if choose(context.accept, (PROBLEM, _SVG)) != _SVG:
            raise
        watch = None
    who = "public" if access.reading_is_open(context) else "private"
    seconds = _seconds_to_cache(watch, context.now) if watch else _CACHE_SECONDS
    svg = _of_watch(watch, context.now) if watch else _svg(NAME, _GONE, f"{NAME}: {_GONE}", _GREY)
    caching = f"{who}, max-age={seconds}, must-revalidate"
    return Response(svg, headers={"Cache-Control": caching}, media_type=_SVG)


def _watch(context: RequestContext, db: Database) -> Watch | None:
    """None if it has left the config."""
    site, name = inputs.site(db, context.segment("name")), context.segment("profile")
    if not observations.watch_ids(db, site.key, name):
        detail = f"{quoted(site.name)} is not watched under the profile {quoted(name)}."
        raise ProblemError("watch_not_found", detail, see="/api/watches")
    return watches.find(db, site.key, name)


def _seconds_to_cache(watch: Watch, now: float) -> int:
    left = watch.expires_at - now if watch.expires_at else 0
    return int(max(0, min(left, _CACHE_SECONDS)))


def _of_watch(watch: Watch, now: float) -> str:
    state = ShownState.of(watch, now)
    label, word = PROFILES[watch.profile].label, presentation.label(state)
    # A stale badge dates the result that expired, and not the checks that could not tell.
    observed = watch.status.conclusive.at if state is ShownState.STALE else watch.observed_at
    message = f"{word} · {to_second(observed)[:10]}" if observed else word
    title = f"{label}: {word}" + (f", observed {to_second(observed)}" if observed else "")
    title = ". ".join([title, *declared_notes([watch.profile])])
    return _svg(label, message, title, _COLOURS.get(tone(state), _GREY))


def _svg(label: str, message: str, title: str, colour: str) -> str:
    return template("badge.svg").render(
        title=title,
        label=label,
        message=message,
        left=round(len(label) * _CHARACTER_WIDTH) + 2 * _PADDING,
        right=round(len(message) * _CHARACTER_WIDTH) + 2 * _PADDING,
        padding=_PADDING,
        colour=colour,
    )
