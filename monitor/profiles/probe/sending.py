"""Sending one assertion's request: by PROBE's rules, or for the operator as a browser would."""

from functools import partial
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
    if assertion.own:
        from monitor.net import transport  # httpx is slow to import, and PROBE does not need it

        # A client for each assertion, so that cookies last for one chain of redirects only.
        client = session.client(
            timeout=timeout, limit=limit, redirects=redirects if assertion.follows_redirects else 0
        )
        reader = transport.read if assertion.reads_body else _read_for_diagnosis
        fetch = partial(transport.fetch, client, reader=reader)
    else:
        fetch = partial(session.fetch, timeout=timeout, limit=limit, redirects=redirects)
    filled_in = {name for name, _ in secret_headers}
    return await fetch(
        str(request.url),
        method=request.method,
        headers=tuple(header for header in request.headers if header[0] not in filled_in),
        secret_headers=secret_headers,
        body=None if request.body is None else request.body.encode(),
    )


async def _read_for_diagnosis(response: "httpx.Response") -> Exchange:
    """No check needs this body, but the start of a page or an error may show a bot challenge."""
    from monitor.net import transport

    may_explain = response.is_error or diagnosis.is_page(transport.exchange_of(response))
    size = diagnosis.SNIFFED_BYTES if may_explain else 0
    return await transport.read_start(response, size, _SNIFF_SECONDS)
