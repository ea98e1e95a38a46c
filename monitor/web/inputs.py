"""Reading what a client sent: the path, the query and the body. What is wrong is a 400 or a 404."""

import asyncio
import json
import re
import unicodedata
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qsl

from sqlite_utils import Database

from monitor.config.lookup import site_urls
from monitor.model.incident import Incident
from monitor.model.observation import Observation
from monitor.model.shown_state import ShownState
from monitor.model.site import SiteRef
from monitor.model.status import WatchState
from monitor.model.watch import HistoryEntry
from monitor.profiles import PROFILES
from monitor.store import incidents, observations, sites
from monitor.store.fleet import Filter
from monitor.web.context import RequestContext
from monitor.web.negotiation import JSON
from monitor.web.problems import ProblemError, quoted

LARGEST = 10**15
#: Rows in one page of a list.
DEFAULT_LIMIT, LARGEST_LIMIT = 1_000, 10_000
#: An Accept form names each loss that its page showed, and there can be thousands.
_BODY_BYTES = 256 * 1024
_BODY_SECONDS = 10
FORM = "application/x-www-form-urlencoded"
_SEARCH_CHARACTERS = 500
_MOST_TERMS = 20
_LISTS = ("finding", "shown")


def site(db: Database, name: str) -> SiteRef:
    """By its name, URL with or without its scheme, or former name, in the config or not."""
    name = unicodedata.normalize("NFC", name)
    for spelling in (name, *site_urls(name), name.lower().rstrip("/")):
        if found := sites.find(db, spelling):
            return found
    if found := sites.find_renamed(db, name):
        return found
    raise ProblemError("site_not_found", f"No site is named {quoted(name)}.", see="/api/watches")


def incident(context: RequestContext, db: Database) -> Incident:
    text = context.segment("id")
    if found := incidents.get(db, _digits(text)):
        return found
    detail = f"No incident has the id {quoted(text)}."
    raise ProblemError("incident_not_found", detail, see="/api/incidents")


def observation(context: RequestContext, db: Database) -> tuple[HistoryEntry, Observation]:
    text = context.segment("id")
    if found := observations.get(db, _digits(text)):
        return found
    detail = f"No observation has the id {quoted(text)}. Old ones go if [monitor] keep is set."
    raise ProblemError("observation_not_found", detail, see="/api/watches")


def whole_number(name: str, value: object, most: int = LARGEST) -> int:
    if not 1 <= (number := _digits(str(value))) <= most:
        bound = f"from 1 to {most:,}" if most < LARGEST else "above 0"
        detail = f"{name} must be a whole number {bound}, not {quoted(str(value))}."
        raise ProblemError("bad_request", detail)
    return number


def number(context: RequestContext, name: str, default: int, most: int = LARGEST) -> int:
    text = context.request.query_params.get(name)
    return whole_number(name, text, most) if text else default


def choice(context: RequestContext, name: str, choices: Collection[str]) -> str | None:
    if len(set(context.request.query_params.getlist(name))) > 1:
        raise ProblemError("bad_request", f"{name} is given more than once. Ask for one at a time.")
    text = context.request.query_params.get(name)
    if text and text not in choices:
        detail = f"{name} must be one of {', '.join(choices)}; not {quoted(text)}."
        raise ProblemError("bad_request", detail)
    return text or None


def flag(context: RequestContext, name: str) -> bool:
    """Its name alone, as in `?all`, turns it on."""
    said = choice(context, name, ("true", "false", "1", "0"))
    return name in context.request.query_params and said not in ("false", "0")


def watch_filter(context: RequestContext, db: Database) -> Filter:
    """Pages set doubts apart in `state`, also when asked for JSON. The API calls that `shown`."""
    query = context.request.query_params
    search = unicodedata.normalize("NFC", query.get("q", "")).replace("\0", " ")
    words, labels = search.split(), list(filter(None, query.getlist("label")))
    if len(search) > _SEARCH_CHARACTERS or len(words) + len(labels) > _MOST_TERMS:
        limits = f"{_MOST_TERMS} words and labels, and {_SEARCH_CHARACTERS} characters"
        raise ProblemError("bad_request", f"A search takes up to {limits}. Shorten it.")
    if not all("=" in label for label in labels):
        raise ProblemError("bad_request", "Write a label as name=value, such as team=payments.")
    is_api = context.path.startswith("/api/")
    state = choice(context, "state", list(WatchState)) if is_api else None
    shown = choice(context, "shown" if is_api else "state", list(ShownState))
    return Filter(
        words=tuple(words),
        labels=tuple(label.partition("=")[::2] for label in labels),
        profile=choice(context, "profile", PROFILES),
        state=WatchState(state) if state else None,
        shown_state=ShownState(shown) if shown else None,
        site=site(db, name) if (name := query.get("site")) else None,
    )


async def fields(context: RequestContext, *known: str) -> dict[str, Any]:
    """From the query and the body. An unknown one is refused, since ignoring it would do more."""
    given = _by_name(context.request.query_params.multi_items())
    given |= await posted(context)
    if unknown := given.keys() - {*known, "next"}:
        takes = " and ".join(known) or "no fields"
        raise ProblemError("bad_request", f"This takes {takes}, not {quoted(min(unknown))}.")
    return {name: value for name, value in given.items() if value is not None}


async def posted(context: RequestContext) -> dict[str, Any]:
    """The fields of the body alone."""
    return _parse(context, await _body(context))


def texts(fields: dict[str, Any], name: str) -> list[str] | None:
    """A field that takes a text, or a list of them."""
    if name not in fields:
        return None
    given = fields[name] if isinstance(fields[name], list) else [fields[name]]
    if not all(isinstance(each, str) for each in given):
        raise ProblemError("bad_request", f"{name} must be text, or a list of texts.")
    return list(given)


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    """Of a repeated field the last value counts, unless it is one that takes a list."""
    lists = {name: [v for n, v in pairs if n == name] for name in _LISTS}
    return dict(pairs) | {name: values for name, values in lists.items() if values}


async def _body(context: RequestContext) -> bytes:
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in context.request.stream():
                body += chunk
                if len(body) > _BODY_BYTES:
                    raise ProblemError("body_too_large", f"Send {_BODY_BYTES:,} bytes at most.")
    except TimeoutError:
        detail = f"Send the whole body within {_BODY_SECONDS} seconds."
        raise ProblemError("request_timeout", detail, headers={"Connection": "close"}) from None
    return body


def _parse(context: RequestContext, body: bytes) -> dict[str, Any]:
    if not body.strip():
        return {}
    media_type = context.request.headers.get("content-type", FORM).partition(";")[0].strip().lower()
    if media_type not in (JSON, FORM):
        raise ProblemError("unsupported_media_type", f"Send {JSON} or {FORM}.")
    try:
        text = body.decode("utf-8-sig").strip()
        # `curl -d` calls whatever it sends a form.
        if media_type == FORM and not text.startswith("{"):
            return _by_name(parse_qsl(text, keep_blank_values=True, errors="strict"))
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise ProblemError("bad_request", "The body must be a JSON object or a form, in UTF-8.")
    return document


def _digits(text: str) -> int:
    """0, which nothing has as its id, if it is not a number that SQLite can hold."""
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text) else 0
