"""The kinds of answer: JSON, a page, a refusal."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import HTMLResponse, Response

from monitor.web import access, notices
from monitor.web.context import RequestContext
from monitor.web.links import Links
from monitor.web.negotiation import JSON, PROBLEM
from monitor.web.problems import ProblemError
from monitor.web.templating import template


def as_json(
    document: Any,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    media_type: str = JSON,
) -> Response:
    # In ASCII, since a site's lone surrogate has no UTF-8.
    body = json.dumps(document, separators=(",", ":")) + "\n"
    return Response(body, status, headers, media_type)


def page(context: RequestContext, name: str, status: int = 200, **values: Any) -> Response:
    common = {
        "links": Links(context),
        "now": context.now,
        "here": context.path,
        "problems": context.problems,
        "has_token": context.settings.token is not None,
        "signed_in": context.session is not None,
        "notice": notices.waiting(context),
        "whole": "whole" in context.request.query_params,
    }
    response = HTMLResponse(template(name).render(common | values), status)
    notices.clear(context, response)
    return response


def refusal(context: RequestContext, problem: ProblemError) -> Response:
    status = problem.kind.status
    # A client that takes only HTML is still owed a problem that says what else there is.
    if not context.from_browser or problem.code == "not_acceptable":
        response = as_json(problem.document(context.address), status, media_type=PROBLEM)
    elif problem.code == "token_required":
        back, error = Links(context).back, access.token_fault(context)
        response = page(context, "login.html", status, back=back, error=error)
    else:
        response = page(context, "problem.html", status, problem=problem)
    response.headers.update(problem.headers)
    if problem.kind.retryable:
        response.headers["Retry-After"] = "5"
    return response
