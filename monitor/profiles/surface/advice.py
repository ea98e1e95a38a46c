"""What to tell a site's author: the usual causes of a failed check, and their fixes."""

import re
from collections.abc import Sequence
from http import HTTPStatus

from msgspec.structs import replace

from monitor.net import Exchange
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.schemas import Violation
from monitor.profiles.surface.checks import Check
from monitor.profiles.surface.matrix import Request
from monitor.profiles.surface.standard import HTML, JSON, PROBLEM
from monitor.text.strings import clip

VARY = 'Send "Vary: Accept", so that a cache never gives one representation for another.'
PROBLEM_BODY = "Correct these members of the problem document."
JSON_BODY = (
    'Answer with a JSON object in UTF-8 that names its format: {"schema_version": "shop/1"}.'
)

_VARY_ON_HTML = (
    "Vary is missing on the HTML answer only, which often comes from a static file server or a "
    'page cache. Send "Vary: Accept" there too, or a cache will give agents the page.'
)
_NOT_FOUND = (
    f"Answer unknown paths with status 404 and an {PROBLEM} document of code route_not_found, "
    'whose "discover" action leads to the manifest.'
)
_BRANCH = re.compile(r"/xenia/(?!surface-v)[^\"]*?surface/")
_SHOWN_VIOLATIONS = 5
# Times, request ids and counters.
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d[T ][\d:.]+|(?=[a-f-]{0,8}\d)[\da-f][\da-f.-]{7,}", re.IGNORECASE
)


def listed(violations: Sequence[Violation]) -> str:
    shown = "; ".join(clip(str(each), 400) for each in violations[:_SHOWN_VIOLATIONS])
    return shown + ("; and more" if len(violations) > _SHOWN_VIOLATIONS else "")


def without_ids_and_times(violation: Violation) -> Violation:
    """A problem's violation without what differs from one error to the next."""
    if "://" in violation.found:
        return violation._replace(found=re.sub(r"([?#])[^\"]+", r"\1…", violation.found))
    return violation._replace(found=_VOLATILE.sub("…", violation.found))


def for_manifest(violations: Sequence[Violation]) -> str:
    for each in violations:
        if each.path in (("$schema",), ("problem_schema",)) and _BRANCH.search(each.found):
            return (
                f"{each.where} points at a branch, which moves. Use the URL that is pinned to "
                "the tag surface-v0.1.0-rc.1, to the letter."
            )
        if each.must.startswith("be on "):
            return (
                "The manifest names another origin. Check that origin instead, or build the "
                "manifest's URLs from the public one, not from the address behind a proxy."
            )
    return "Correct these members of the manifest."


def for_wrong_answer(request: Request, exchange: Exchange) -> tuple[str, str]:
    """What came and the fix, for an answer with the wrong status or media type."""
    if trouble := diagnosis.unavailable(exchange):
        return trouble.observed, trouble.fix
    if target := diagnosis.redirect(exchange):
        fix = "Redirects are not followed: put the final URL in the resource's href."
        observed = f"status {exchange.status}, a redirect to {target}"
        return observed, fix if request.resource else _NOT_FOUND
    fix = _for_resource(request, exchange) if request.resource else _for_wrong_route(exchange)
    return diagnosis.answered(exchange), fix


def with_vary_causes(checks: list[Check]) -> list[Check]:
    """One resource's checks, with a closer fix if only its HTML answers lack `Vary`."""
    lacking = {check.trace.media_type for check in checks if check.fix == VARY}
    if lacking != {HTML} or all(check.trace.media_type == HTML for check in checks):
        return checks
    return [replace(check, fix=_VARY_ON_HTML) if check.fix == VARY else check for check in checks]


def _for_wrong_route(exchange: Exchange) -> str:
    if exchange.status == HTTPStatus.OK and diagnosis.is_page(exchange):
        return f"This looks like a single-page app that answers 200 to every path. {_NOT_FOUND}"
    return _NOT_FOUND


def _for_resource(request: Request, exchange: Exchange) -> str:
    if exchange.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return "Serve the resource at its href, or correct the href in the manifest."
    if exchange.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return 'Serve the resource without credentials, as its "auth": "none" promises.'
    if request.wanted == PROBLEM:
        return (
            f"When Accept allows no declared representation, answer 406 with an {PROBLEM} "
            "document of code not_acceptable."
        )
    if request.wanted == JSON and diagnosis.media_type(exchange).endswith("+json"):
        return f"Send exactly {JSON}: a type that ends in +json does not count."
    if request.accept == "*/*":
        return f"Answer */* with {request.wanted}, or change the resource's default_media_type."
    if ";q=" in request.accept:
        return "Choose by the q values and wildcards in Accept, not by its order; q=0 means never."
    return f"Answer with {request.wanted} when Accept asks for it."
