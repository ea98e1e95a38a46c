"""What came of one request."""

from collections.abc import Awaitable, Callable
from datetime import UTC
from enum import StrEnum

from monitor.errors import OperatorError
from monitor.model.frozen import Frozen
from monitor.model.observation import Cause, Obstacle

#: Keeps a wait finite, however many digits it has.
_LONGEST_WAIT = 1e9


class LocalFault(OperatorError):  # noqa: N818 (a fault is the project's word for it)
    """The request failed on our side, which says nothing about the site."""

    def __init__(self, message: str, obstacle: Obstacle | None = Obstacle.SETUP) -> None:
        super().__init__(message)
        #: None if it may pass by itself.
        self.obstacle = obstacle


class Fault(StrEnum):
    """The ways in which a request can end without a whole answer."""

    NO_RESPONSE = "no response"
    #: The headers came, then a timeout or a broken body.
    CUT = "cut"
    #: The headers came, then more than `limit` decoded bytes.
    OVER_LIMIT = "over the limit"
    #: Too many redirects, or one that leads to no HTTP URL.
    REDIRECTS = "redirects"
    #: Not sent: the address guard or `exclude` refused it.
    FORBIDDEN = "forbidden"
    #: Not sent: its URL, method or a header cannot be written as HTTP.
    UNSENDABLE = "unsendable"


class Failure(Frozen, frozen=True):
    """Its texts are the same on every run, and hold no more of a URL than its host."""

    fault: Fault
    cause: Cause
    #: What happened, in lower case with no full stop: `the connection was refused`.
    detail: str
    fix: str = ""


class FetchError(Exception):
    """Carries a failure up to `fetch`, which returns it, or to the user of an httpx client."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.detail)
        self.failure = failure


def no_response(cause: Cause, detail: str, fix: str) -> Failure:
    return Failure(Fault.NO_RESPONSE, cause, detail, fix)


def unsendable(detail: str, fix: str) -> FetchError:
    return FetchError(Failure(Fault.UNSENDABLE, Cause.BLOCKED, detail, fix))


class Exchange(Frozen, frozen=True):
    #: After redirects, without credentials or fragment. Empty if it was no URL.
    url: str
    #: None when no headers came. With a `failure` too, the body is only what came before it.
    status: int | None = None
    #: By lower-case name, with repeats joined by `, `, read as Latin-1.
    headers: dict[str, str] = {}
    body: bytes = b""
    seconds: float = 0.0
    failure: Failure | None = None
    #: False if the body is still in a content coding that we cannot undo, such as `br`.
    decoded: bool = True
    #: Whether a redirect on the way set a cookie, which was then sent back.
    cookies: bool = False

    def __repr__(self) -> str:
        # A webhook's URL is a secret, and a site may echo one.
        return f"<Exchange {self.status} {self.failure.detail if self.failure else 'whole'}>"

    def header(self, name: str) -> str | None:
        return self.headers.get(name.lower())

    def retry_after(self, now: float) -> float | None:
        """The seconds that `Retry-After` asks for, if it is a number or an HTTP date."""
        value = self.headers.get("retry-after")
        if not value:
            return None
        if value.isascii() and value.replace(".", "", 1).isdigit():
            return min(float(value), _LONGEST_WAIT)
        from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

        try:
            moment = parsedate_to_datetime(value)
            return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now)
        except (ValueError, OverflowError):
            return None


#: `Session.fetch`, outside the site's own session.
Fetch = Callable[..., Awaitable[Exchange]]
