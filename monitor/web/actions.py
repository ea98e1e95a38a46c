"""Everything that is posted. A program gets JSON, and a browser goes back to its page."""

import time
from typing import Any

from starlette.responses import RedirectResponse, Response

from monitor.ledger import accept as accepting
from monitor.ledger import silences
from monitor.model.acceptance import Decision
from monitor.model.errors import OperatorError
from monitor.model.site import Site, SiteRef
from monitor.render.documents import Document, acceptance_json, silence_json
from monitor.store.database import StoreError
from monitor.web import access, api, inputs
from monitor.web.context import RequestContext
from monitor.web.links import Links
from monitor.web.problems import ProblemError, quoted
from monitor.web.responses import as_json, page


async def recheck(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context)
    await context.backend.recheck(site)
    context.now = time.time()
    document = await context.read(lambda db: api.site_document(context, db, SiteRef.of(site)))
    return _done(context, site, fields, "rechecked", document)


async def accept(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context, "incident", "shown")
    only = inputs.whole_number("incident", fields["incident"]) if "incident" in fields else None
    shown = set(str(fields["shown"]).split()) if "shown" in fields else None
    try:
        done = await context.backend.write(
            lambda db: accepting.accept(db, context.config, site, time.time(), only, shown)
        )
    except StoreError:
        raise
    except OperatorError as error:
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
        seconds = context.backend.parse_duration(str(fields.get("for", "1h")))
    except OperatorError as error:
        raise ProblemError("bad_request", f"for: {error}") from error
    why = fields.get("why", "")
    if not isinstance(why, str):
        raise ProblemError("bad_request", "why must be text.")
    made = await context.backend.write(
        lambda db: silences.silence(db, site, seconds, why, time.time())
    )
    return _done(context, site, fields, "silenced", silence_json(made))


async def unsilence(context: RequestContext) -> Response:
    site, fields = await _site(context), await inputs.fields(context)
    ended = await context.backend.write(lambda db: silences.unsilence(db, site.key, time.time()))
    return _done(context, site, fields, "unsilenced", [silence_json(each) for each in ended])


async def login_form(context: RequestContext) -> Response:
    access.need_token_set(context)
    return page(
        context, "login.html", back=Links(context).local(context.request.query_params.get("next"))
    )


async def login(context: RequestContext) -> Response:
    access.need_token_set(context)
    fields = await inputs.fields(context, "token")
    back = Links(context).local(fields.get("next"))
    if not access.is_token(context, str(fields.get("token", "")).encode(errors="surrogatepass")):
        refused = page(context, "login.html", 401, back=back, refused=True)
        refused.headers.update(access.CHALLENGE)
        return refused
    response = RedirectResponse(back, 303)
    access.sign_in(context, response)
    return response


async def logout(context: RequestContext) -> Response:
    response = RedirectResponse(Links(context).to("/"), 303)
    access.sign_out(context, response)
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
    """`outcome` picks one of the notices in base.html."""
    if not context.from_browser:
        return as_json(document)
    links = Links(context)
    back = links.local(fields.get("next") or links.site(SiteRef.of(site)))
    return RedirectResponse(f"{back.partition('?')[0]}?done={outcome}", 303)
