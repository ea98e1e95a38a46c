"""Everything that is posted. A program gets JSON, and a browser goes back to its page."""

import time
from typing import Any

from starlette.responses import RedirectResponse, Response

from monitor.ledger import accept as accepting
from monitor.ledger import silences
from monitor.model.errors import OperatorError
from monitor.model.site import Site, SiteRef
from monitor.render.documents import Document, acceptance_json, silence_json
from monitor.store.database import StoreError
from monitor.web import access, api, inputs
from monitor.web.links import Links
from monitor.web.problems import ProblemError, quoted
from monitor.web.responses import as_json, page
from monitor.web.visit import Visit


async def recheck(visit: Visit) -> Response:
    site, fields = await _site(visit), await inputs.fields(visit)
    await visit.backend.recheck(site)
    visit.now = time.time()
    document = await visit.read(lambda db: api.site_document(visit, db, SiteRef.of(site)))
    return _done(visit, site, fields, "rechecked", document)


async def accept(visit: Visit) -> Response:
    site, fields = await _site(visit), await inputs.fields(visit, "incident")
    only = inputs.whole_number("incident", fields["incident"]) if "incident" in fields else None
    try:
        done = await visit.backend.write(
            lambda db: accepting.accept(db, visit.config, site, time.time(), only)
        )
    except StoreError:
        raise
    except OperatorError as error:
        raise ProblemError("cannot_accept", str(error), see="/api/incidents") from error
    if done.required and not done.accepted:
        raise ProblemError("required_loss", done.refusal, see="/api/incidents")
    document = acceptance_json(done, visit.settings.public_url)
    outcome = "partly" if done.required else "accepted" if done.accepted else "nothing"
    return _done(visit, site, fields, outcome, document)


async def silence(visit: Visit) -> Response:
    site, fields = await _site(visit), await inputs.fields(visit, "for", "why")
    try:
        seconds = visit.backend.parse_duration(str(fields.get("for", "1h")))
    except OperatorError as error:
        raise ProblemError("bad_request", f"for: {error}") from error
    why = fields.get("why", "")
    if not isinstance(why, str):
        raise ProblemError("bad_request", "why must be text.")
    made = await visit.backend.write(
        lambda db: silences.silence(db, site, seconds, why, time.time())
    )
    return _done(visit, site, fields, "silenced", silence_json(made))


async def unsilence(visit: Visit) -> Response:
    site, fields = await _site(visit), await inputs.fields(visit)
    ended = await visit.backend.write(lambda db: silences.unsilence(db, site.key, time.time()))
    return _done(visit, site, fields, "unsilenced", [silence_json(each) for each in ended])


async def login_form(visit: Visit) -> Response:
    access.need_token_set(visit)
    return page(
        visit, "login.html", back=Links(visit).local(visit.request.query_params.get("next"))
    )


async def login(visit: Visit) -> Response:
    access.need_token_set(visit)
    fields = await inputs.fields(visit, "token")
    back = Links(visit).local(fields.get("next"))
    if not access.is_token(visit, str(fields.get("token", "")).encode(errors="surrogatepass")):
        refused = page(visit, "login.html", 401, back=back, refused=True)
        refused.headers.update(access.CHALLENGE)
        return refused
    response = RedirectResponse(back, 303)
    access.sign_in(visit, response)
    return response


async def logout(visit: Visit) -> Response:
    response = RedirectResponse(Links(visit).to("/"), 303)
    access.sign_out(visit, response)
    return response


async def _site(visit: Visit) -> Site:
    found = await visit.read(lambda db: inputs.site(db, visit.segment("name")))
    if found.key not in visit.config.sites:
        detail = f"{quoted(found.name)} has left the config. Only its history is left."
        raise ProblemError("site_not_found", detail, see="/api/watches")
    return visit.config.sites[found.key]


def _done(visit: Visit, site: Site, fields: Document, outcome: str, document: Any) -> Response:
    """`outcome` picks one of the notices in base.html."""
    if not visit.from_browser:
        return as_json(document)
    links = Links(visit)
    back = links.local(fields.get("next") or links.site(SiteRef.of(site)))
    return RedirectResponse(f"{back.partition('?')[0]}?done={outcome}", 303)
