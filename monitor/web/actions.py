"""Everything that is posted. A program gets JSON, and a browser goes back to its page."""

import time
from typing import Any

from starlette.responses import RedirectResponse, Response

from monitor.config.duration import parse_duration
from monitor.errors import OperatorError
from monitor.ledger import accept as accepting
from monitor.ledger import silences
from monitor.model.acceptance import Decision
from monitor.model.incident import Resolution
from monitor.model.site import Site, SiteRef
from monitor.model.status import CheckHealth
from monitor.render.documents import Document, acceptance_json, silence_json
from monitor.store import incidents
from monitor.store.database import StoreError
from monitor.text.strings import clip
from monitor.web import access, api, inputs, notices
from monitor.web.context import RequestContext
from monitor.web.links import Links
from monitor.web.problems import ProblemError, quoted
from monitor.web.responses import as_json, page


async def recheck(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context)
    await context.backend.recheck(site)
    context.now = time.time()
    document = await context.read(lambda db: api.site_document(context, db, SiteRef.of(site)))
    healths = {watch["health"] for watch in document["watches"]}
    doubts = (each for each in (CheckHealth.DOWN, CheckHealth.UNKNOWN) if each in healths)
    return _done(context, site, fields, next(doubts, "rechecked"), document)


async def accept(context: RequestContext) -> Response:
    site = await _site(context)
    fields = await inputs.fields(context, "incident", "finding", "shown")
    id_ = inputs.whole_number("incident", fields["incident"]) if "incident" in fields else None
    only, tokens = inputs.texts(fields, "finding"), inputs.texts(fields, "shown")
    shown = None if tokens is None else set(" ".join(tokens).split())
    try:
        done = await context.backend.write(
            lambda db: accepting.accept(db, context.config, site, time.time(), id_, shown, only)
        )
    except StoreError:
        raise
    except OperatorError as error:
        # A second click, or a page that was left open, finds its incident resolved.
        incident = await context.read(lambda db: incidents.get(db, id_ or 0))
        if context.from_browser and incident and incident.resolution:
            again = incident.resolution is Resolution.ACCEPTED
            return _done(context, site, fields, "again" if again else "nothing", None)
        raise ProblemError("cannot_accept", str(error), see="/api/incidents") from error
    refusals = " ".join(done.refusals())
    if refusals and not done.accepted:
        code = "required_loss" if done.decided(Decision.REQUIRED) else "cannot_accept"
        raise ProblemError(code, refusals, see="/api/incidents")
    document = acceptance_json(done, context.settings.public_url)
    outcome = "partly" if refusals else "unwatched" if done.warning else "accepted"
    outcome = outcome if done.accepted else "nothing"
    return _done(context, site, fields, outcome, document)


async def silence(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context, "for", "why")
    try:
        seconds = _duration(context, str(fields.get("for", "1h")))
    except OperatorError as error:
        if not context.from_browser:
            raise ProblemError("bad_request", f"for: {error}") from error
        form = {"site": SiteRef.of(site), "back": _back(context, site, fields), "typed": fields}
        return page(context, "silence.html", 400, error=str(error), **form)
    why = fields.get("why", "")
    if not isinstance(why, str):
        raise ProblemError("bad_request", "why must be text.")
    made = await context.backend.write(
        lambda db: silences.silence(db, site, seconds, why, time.time())
    )
    quiet = await context.read(
        lambda db: silences.quiet_until(db, context.config, made.site, made.starts_at)
    )
    outcome = "outlasted" if quiet and quiet.until > made.ends_at else "silenced"
    return _done(context, site, fields, outcome, silence_json(made))


async def unsilence(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context)
    ended = await context.backend.write(lambda db: silences.unsilence(db, site.key, time.time()))
    return _done(context, site, fields, "unsilenced", [silence_json(each) for each in ended])


async def login_form(context: RequestContext) -> Response:
    access.require_actions_on(context)
    back = Links(context).local(context.request.query_params.get("next"))
    return page(context, "login.html", back=back, error=access.token_fault(context))


async def login(context: RequestContext) -> Response:
    access.require_actions_on(context)
    fields = await inputs.posted(context)
    back = Links(context).local(fields.get("next", context.request.query_params.get("next")))
    if not access.is_token(context, str(fields.get("token", "")).encode(errors="surrogatepass")):
        error = access.token_fault(context) or access.WRONG_TOKEN
        refused = page(context, "login.html", 401, back=back, error=error)
        refused.headers.update(access.CHALLENGE)
        return refused
    response = RedirectResponse(back, 303)
    access.sign_in(context, response)
    return response


async def logout(context: RequestContext) -> Response:
    response = RedirectResponse(Links(context).to("/"), 303)
    await access.sign_out(context, response)
    return response


async def _site(context: RequestContext) -> Site:
    found = await context.read(lambda db: inputs.site(db, context.segment("name")))
    if found.key not in context.config.sites:
        detail = f"{quoted(found.name)} has left the config. Only its history is left."
        raise ProblemError("site_not_found", detail, see="/api/watches")
    return context.config.sites[found.key]


def _done(
    context: RequestContext, site: Site, fields: Document, outcome: str, document: Any
) -> Response:
    """`outcome` names one of the notices."""
    if not context.from_browser:
        return as_json(document)
    response = RedirectResponse(_back(context, site, fields), 303)
    notices.leave(context, response, outcome)
    return response


def _back(context: RequestContext, site: Site, fields: Document) -> str:
    links = Links(context)
    return links.local(fields.get("next") or links.site(SiteRef.of(site)))


def _duration(context: RequestContext, text: str) -> float:
    """A bare number is seconds to a program, but a person who types 30 rarely means that."""
    if context.from_browser and (number := text.strip()).replace(".", "", 1).isdecimal():
        number = clip(number, 10)
        raise OperatorError(f"add a unit: {number}m is minutes, and {number}h is hours")
    return parse_duration(text)
