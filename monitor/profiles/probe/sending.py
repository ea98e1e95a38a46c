"""Sending one assertion's request: by PROBE's rules, or for the operator as a browser would."""

from typing import TYPE_CHECKING

from monitor.net import Exchange, Session
from monitor.net.request import Headers
from monitor.profiles.probe.plan import Assertion
from monitor.profiles.shared import diagnosis

if TYPE_CHECKING:
    import httpx

#: How long to wait for the start of a body that only helps to explain a failure.
_SNIFF_SECONDS = 1.0


async def send(
    session: Session,
    assertion: Assertion,
    secret_headers: Headers,
    *,
    timeout: float,
    limit: int,
    redirects: int,
) -> Exchange:
    """`secret_headers` take the place of the request's headers of the same names."""
    request = assertion.request
    assert request is not None
    filled_in = {name for name, _ in secret_headers}
    return await session.fetch(
        str(request.url),
        method=request.method,
        headers=tuple(header for header in request.headers if header[0] not in filled_in),
        secret_headers=secret_headers,
        body=None if request.body is None else request.body.encode(),
        timeout=timeout,
        limit=limit,
        redirects=0 if assertion.own and not assertion.follows_redirects else redirects,
        as_browser=assertion.own,
        reader=None if assertion.reads_body else _read_for_diagnosis,
    )


async def _read_for_diagnosis(response: "httpx.Response") -> Exchange:
    """No check needs this body, but the start of a page or an error may show a bot challenge."""
    from monitor.net import transport

    may_explain = response.is_error or diagnosis.is_page(transport.exchange_of(response))
    size = diagnosis.SNIFFED_BYTES if may_explain else 0
    return await transport.read_start(response, size, _SNIFF_SECONDS)
