"""The operator's forward proxy."""

from typing import NamedTuple

from monitor.model.observation import Cause
from monitor.net.connection import Connection
from monitor.net.exchange import Failure, FetchError, LocalFault, no_response
from monitor.net.request import basic
from monitor.net.response import Response
from monitor.net.urls import Origin, parse_url
from monitor.secrets.secret import Secret, SecretError


class Proxy(NamedTuple):
    origin: Origin
    #: The header lines that go to the proxy alone.
    lines: str

    def __repr__(self) -> str:
        return "<Proxy>"

    @classmethod
    def read(cls, secret: Secret) -> "Proxy":
        try:
            text = secret.reveal()
            url = parse_url(text if "://" in text else f"http://{text}")
        except SecretError as error:
            raise LocalFault(f"cannot read proxy: {error}") from None
        except FetchError:
            raise LocalFault(
                "proxy is not an HTTP URL; write it as http://user:password@host:port, "
                "with any punctuation in the password percent-encoded"
            ) from None
        lines = f"Proxy-Authorization: {basic(url.credentials)}\r\n" if url.credentials else ""
        return cls(url.origin, lines)

    async def tunnel(self, connection: Connection, to: Origin, deadline: float) -> None:
        """Turn a connection to the proxy into one to the origin."""
        request = f"CONNECT {to.endpoint} HTTP/1.1\r\nHost: {to.endpoint}\r\n{self.lines}\r\n"
        response = Response(0, bodiless=True)
        await connection.exchange(request.encode(), response, deadline)
        fix = "Check that the site is up, and that the proxy may connect to it."
        if response.failure:
            detail = f"the proxy did not connect to {to.host}: {response.failure.detail}"
            raise FetchError(no_response(response.failure.cause, detail, fix))
        raise_if_unauthorized(response)
        if response.status not in range(200, 300):
            detail = f"the proxy answered {response.status} when asked to connect to {to.host}"
            cause = Cause.TIMEOUT if response.status == 504 else Cause.REFUSED
            raise FetchError(no_response(cause, detail, fix))


def raise_if_unauthorized(response: Response) -> None:
    if response.status == 407:
        raise LocalFault("the proxy answered 407; put the right user and password in proxy")


def at_proxy(failure: Failure) -> Failure:
    """The same failure, said of the proxy. Its name is left out, being part of a secret."""
    detail = f"the proxy cannot be reached ({failure.cause})"
    return no_response(failure.cause, detail, "Check the site's proxy, and that it is running.")
