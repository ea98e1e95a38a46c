"""Where a redirect leads, and how following one can fail."""

from monitor.model.observation import Cause
from monitor.net.exchange import Failure, Fault, FetchError
from monitor.net.response import Response
from monitor.net.urls import Url, join_url

TOO_MANY_REDIRECTS = Failure(
    Fault.REDIRECTS,
    Cause.STATUS,
    "the redirects form a loop or are too many",
    "Make the redirects end at a page that answers.",
)
BAD_LOCATION = Failure(
    Fault.REDIRECTS,
    Cause.STATUS,
    "a redirect leads to something that is not an HTTP URL",
    "Correct the Location header.",
)


def redirect_target(base: Url, response: Response) -> Url | None:
    """The URL in the response's first `Location` header, or None if that is no HTTP URL."""
    location = next(value for name, value in response.fields if name == "location")
    try:
        return join_url(base, location.encode("latin-1").decode(errors="replace"))
    except FetchError:
        return None
