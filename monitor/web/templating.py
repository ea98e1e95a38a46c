"""Jinja, set up so that whatever a site wrote stays text."""

import re
import time
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from monitor.model.change import reference
from monitor.model.profile import DECLARED
from monitor.product import NAME, VERSION
from monitor.profiles import PROFILES, declared_notes, kind_of
from monitor.render.tones import tone
from monitor.store.views import Mark
from monitor.text import times
from monitor.text.strings import clip, counted, printable
from monitor.web import differences, presentation
from monitor.web.address import is_page


def _as_text(value: object) -> object:
    """Escaping leaves control characters, direction overrides and lone surrogates as they are."""
    if not isinstance(value, str) or isinstance(value, Markup) or value.isprintable():
        return value
    return "\n".join(map(printable, value.split("\n")))


def _duration(seconds: float) -> str:
    """A page does not tick, so past two minutes the seconds are noise."""
    return times.duration(seconds if seconds < 2 * times.MINUTE else seconds // 60 * 60)


def _relative(moment: float, now: float) -> str:
    if abs(moment - now) < 1:
        return "now"
    return f"in {_duration(moment - now)}" if moment > now else f"{_duration(now - moment)} ago"


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(times.in_calendar(moment)))


def _strip(marks: Iterable[Mark]) -> Markup:
    """Not in a template, since the front page has thousands of marks. They hold no site's text."""
    cells = (
        f'<i class="{tone(health)}" title="{health!s}, {_clock(at)}"></i>'
        for _, at, health in marks
    )
    return Markup("".join(cells))


def _code_spans(text: str) -> Markup:
    """Messages are written for terminals too, and mark what to type with backticks."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(_as_text(text)))))


_ENVIRONMENT = Environment(
    loader=PackageLoader("monitor.web"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters |= {
    "clip": clip,
    "clock": _clock,
    "code_spans": _code_spans,
    "counted": counted,
    "duration": _duration,
    "number": "{:,}".format,
    "relative": _relative,
    "reference": reference,
    "strip": _strip,
    "visible": differences.visible,
    "rfc3339": times.rfc3339,
}
_ENVIRONMENT.globals |= {
    "NAME": NAME,
    "VERSION": VERSION,
    "DECLARED": DECLARED,
    "PROFILES": PROFILES,
    "is_page": is_page,
    "kind_of": kind_of,
    "declared_notes": declared_notes,
    "differences": differences,
    "presentation": presentation,
}
template = _ENVIRONMENT.get_template
