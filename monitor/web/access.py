"""Who may read, and who may act."""

import hashlib
import hmac
import logging
import secrets
from urllib.parse import urlsplit

from starlette.responses import Response

from monitor.secrets.secret import SecretError
from monitor.store import sessions
from monitor.store.database import StoreError
from monitor.text.times import DAY
from monitor.web.context import RequestContext
from monitor.web.problems import ProblemError, quoted

log = logging.getLogger(__name__)

_COOKIE = "xenia_monitor"
_SESSION_SECONDS = int(30 * DAY)
WRONG_TOKEN = "That is not the monitor's token."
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
            "Beyond loopback, or through a proxy, reading needs a token."
            " Set [monitor] token, or set public = true to let anyone read.",
        )
    operator(context)


def badge_reader(context: RequestContext) -> None:
    """A badge's own key opens that badge, and nothing else."""
    key = badge_key(context, context.segment("name"), context.segment("profile"))
    offered = context.request.query_params.get("key", "")
    if not (key and hmac.compare_digest(offered.encode(), key.encode())):
        reader(context)


def badge_key(context: RequestContext, name: str, profile: str) -> str | None:
    """None where a badge needs none, or there is no token to make one from."""
    token = None if reading_is_open(context) else _token(context)
    return _signature(token, f"badge {profile} of {name}")[:32] if token else None


def operator(context: RequestContext) -> None:
    require_actions_on(context)
    if _has_bearer(context) or context.session:
        return
    if context.session_error:
        raise context.session_error
    wrong = f"{WRONG_TOKEN} " if "authorization" in context.request.headers else ""
    how = "Send the value of [monitor] token as `Authorization: Bearer TOKEN`."
    raise ProblemError("token_required", token_fault(context) or wrong + how, headers=CHALLENGE)


def token_fault(context: RequestContext) -> str | None:
    """Why no token can be right. Strangers read this, so the path is left to the log."""
    token = context.settings.token
    if token is None or _token(context):
        return None
    source = "environment variable" if token.source == "env" else "file"
    return (
        f"The monitor cannot read its own token: the {source} that [monitor] token names is"
        " missing, empty or unreadable. The monitor's log says which."
    )


def require_actions_on(context: RequestContext) -> None:
    if context.settings.token is None:
        raise ProblemError(
            "actions_off", "The config has no token. Set [monitor] token to turn actions on."
        )


def reading_is_open(context: RequestContext) -> bool:
    return context.settings.public or (context.on_loopback and not context.address.proxied)


def is_token(context: RequestContext, offered: bytes) -> bool:
    token = _token(context)
    # Comparing digests hides the token's length too.
    digests = (hashlib.sha256(each).digest() for each in (offered.strip(), token or b""))
    return hmac.compare_digest(*digests) and token is not None


async def identify(context: RequestContext) -> None:
    """Find the browser's session, unless its cookie is forged, too old or signed out."""
    cookie = context.cookie(_COOKIE)
    if not cookie or not (token := _token(context)):
        return
    session = cookie.partition(".")[0]
    genuine = hmac.compare_digest(cookie.encode(), _cookie(token, session).encode())
    try:
        if genuine and context.now < _end_of(session):
            revoked = await context.read(lambda db: sessions.is_revoked(db, session))
            context.session = None if revoked else session
    except StoreError as error:
        # Pages that need no database must still answer.
        context.session_error = error


def sign_in(context: RequestContext, response: Response) -> None:
    """The cookie is its own end and a random id, signed with the token."""
    if token := _token(context):
        session = f"{int(context.now) + _SESSION_SECONDS}-{secrets.token_hex(8)}"
        context.set_cookie(response, _COOKIE, _cookie(token, session), _SESSION_SECONDS)


async def sign_out(context: RequestContext, response: Response) -> None:
    if context.session_error:
        raise context.session_error
    if session := context.session:
        ends_at = _end_of(session)
        await context.backend.write(lambda db: sessions.revoke(db, session, ends_at, context.now))
    context.set_cookie(response, _COOKIE, "", 0)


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


def _cookie(token: bytes, session: str) -> str:
    return f"{session}.{_signature(token, f'session until {session}')}"


def _signature(token: bytes, message: str) -> str:
    return hmac.new(token, message.encode(), "sha256").hexdigest()


def _end_of(session: str) -> int:
    return int(session.partition("-")[0])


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
