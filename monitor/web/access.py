"""Who may read, and who may act."""

import hashlib
import hmac
import logging
from urllib.parse import urlsplit

from starlette.responses import Response

from monitor.model.secret import SecretError
from monitor.model.times import DAY
from monitor.web.context import RequestContext
from monitor.web.problems import ProblemError, quoted

log = logging.getLogger(__name__)

_SESSION_SECONDS = int(30 * DAY)
CHALLENGE = {"WWW-Authenticate": 'Bearer realm="xenia-monitor"'}


def check_origin(context: RequestContext) -> None:
    """On every request, refuse the two ways in which another site's page could reach in."""
    # A foreign name for a loopback address is DNS rebinding.
    if context.on_loopback and context.address.foreign:
        host = quoted(context.request.headers.get("host", ""))
        raise ProblemError(
            "foreign_host",
            f"The monitor listens on loopback, and the Host {host} is not its own."
            " Behind a proxy, set [monitor] public_url to the address that people use.",
        )
    if context.request.method not in ("GET", "HEAD") and _is_cross_site(context):
        raise ProblemError(
            "cross_site",
            "A page of another site sent this request. Use the monitor's own pages;"
            " behind a proxy, set [monitor] public_url to the address that people use.",
        )


def anyone(context: RequestContext) -> None:
    """Admits everyone, for a route that shows nothing of the fleet."""


def reader(context: RequestContext) -> None:
    if reading_is_open(context):
        return
    if context.settings.token is None:
        raise ProblemError(
            "reading_off",
            "The monitor listens beyond loopback, so reading needs a token."
            " Set [monitor] token, or set public = true to let anyone read.",
        )
    operator(context)


def operator(context: RequestContext) -> None:
    need_token_set(context)
    if not _has_bearer(context) and not is_signed_in(context):
        sent = "authorization" in context.request.headers
        raise ProblemError(
            "token_required",
            ("That is not the monitor's token. " if sent else "")
            + "Send the value of [monitor] token as `Authorization: Bearer TOKEN`.",
            headers=CHALLENGE,
        )


def need_token_set(context: RequestContext) -> None:
    if context.settings.token is None:
        raise ProblemError(
            "actions_off", "The config has no token. Set [monitor] token to turn actions on."
        )


def reading_is_open(context: RequestContext) -> bool:
    return context.on_loopback or context.settings.public


def is_token(context: RequestContext, offered: bytes) -> bool:
    token = _token(context)
    # Comparing digests hides the token's length too.
    digests = (hashlib.sha256(each).digest() for each in (offered.strip(), token or b""))
    return hmac.compare_digest(*digests) and token is not None


def is_signed_in(context: RequestContext) -> bool:
    cookie = context.request.cookies.get(_cookie_name(context))
    if not cookie or not (token := _token(context)):
        return False
    ends = cookie.partition(".")[0]
    genuine = hmac.compare_digest(cookie.encode(), _session(token, ends).encode())
    return genuine and context.now < int(ends)


def sign_in(context: RequestContext, response: Response) -> None:
    """The cookie is its own end, signed with the token. A new token signs everyone out."""
    if token := _token(context):
        session = _session(token, str(int(context.now) + _SESSION_SECONDS))
        _set_cookie(context, response, session, _SESSION_SECONDS)


def sign_out(context: RequestContext, response: Response) -> None:
    _set_cookie(context, response, "", 0)


def _has_bearer(context: RequestContext) -> bool:
    scheme, _, offered = context.request.headers.get("authorization", "").partition(" ")
    # Headers are read as Latin-1, which gives back the bytes that were sent.
    return scheme.lower() == "bearer" and is_token(context, offered.encode("latin-1"))


def _token(context: RequestContext) -> bytes | None:
    if context.settings.token is None:
        return None
    try:
        return context.settings.token.reveal().strip().encode(errors="surrogateescape") or None
    except SecretError as error:
        log.error("[monitor] token: %s", error)
        return None


def _session(token: bytes, ends: str) -> str:
    return f"{ends}.{hmac.new(token, f'session until {ends}'.encode(), 'sha256').hexdigest()}"


def _cookie_name(context: RequestContext) -> str:
    # Cookies know no ports, and two monitors may share a host.
    return f"xenia_monitor_{context.port}"


def _set_cookie(context: RequestContext, response: Response, value: str, seconds: int) -> None:
    response.set_cookie(
        _cookie_name(context),
        value,
        max_age=seconds,
        path=context.address.prefix or "/",
        secure=context.address.origin.startswith("https:"),
        httponly=True,
        # Strict would ask for the token again after every link in an alert.
        samesite="lax",
    )


def _is_cross_site(context: RequestContext) -> bool:
    """Browsers say where a request comes from in one of three headers; programs in none."""
    headers = context.request.headers
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    source = headers.get("origin", headers.get("referer"))
    if source is None:
        return False
    public = urlsplit(context.settings.public_url or context.address.origin)
    host = headers.get("host", "")
    ours = (f"{public.scheme}://{public.netloc}", f"http://{host}", f"https://{host}")
    return not f"{source}/".lower().startswith(tuple(f"{each}/".lower() for each in ours))
