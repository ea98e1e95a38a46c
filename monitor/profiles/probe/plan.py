"""What a run is to do: assertions and affordances, read and ready."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from monitor.model.terms import Terms
from monitor.net.exchange import FetchError
from monitor.net.request import SAFE_METHODS, TRANSPORT_HEADERS, Headers, is_header_value, is_token
from monitor.net.response import REDIRECTS
from monitor.net.urls import Url, join_url
from monitor.profiles.probe.checks import Check, MalformedError, Mask, read_check
from monitor.profiles.probe.judge import Extension
from monitor.profiles.probe.terms import affordance_terms, assertion_terms
from monitor.profiles.shared.curl import curl
from monitor.text.jsontext import brief, canonical
from monitor.text.strings import clip

# Many frameworks obey these, which would let a GET do the work of a DELETE.
_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_3XX = frozenset(range(300, 400))

#: Raises MalformedError.
CheckReader = Callable[[Any, Mask], Check]


class PlannedRequest(NamedTuple):
    method: str
    url: Url
    headers: Headers
    body: str | None

    @property
    def writes(self) -> bool:
        overrides = (value for name, value in self.headers if name.lower() in _METHOD_OVERRIDES)
        return not SAFE_METHODS.issuperset((self.method, *map(str.upper, overrides)))


class Assertion(NamedTuple):
    id: str
    describe: Any
    #: Why it cannot be evaluated. It then has no request and no checks.
    problem: str = ""
    request: PlannedRequest | None = None
    checks: tuple[Check, ...] = ()
    terms: Terms = ()
    #: The request as it may be shown: its URL, `GET /cart`, and a curl line without and with -L.
    url: str | None = None
    label: str = ""
    reproduce: str = ""
    reproduce_following: str = ""
    reproduce_with_cookies: str = ""
    #: Whether the operator wrote it. A site's own assertions keep to PROBE's reference verifier.
    own: bool = False
    #: The operator's choice of whether to follow redirects, if they made one.
    follow: bool | None = None

    @property
    def reads_body(self) -> bool:
        """An answer is timed to its last byte."""
        return any(check[0].source in ("json", "body", "time") for check in self.checks)

    @property
    def is_timed(self) -> bool:
        return any(check[0].source == "time" for check in self.checks)

    @property
    def extensions(self) -> list[Extension]:
        return [each for check in self.checks for each in check if isinstance(each, Extension)]

    @property
    def follows_redirects(self) -> bool:
        """PROBE always does. By default the operator's do too, unless only a redirect can pass."""
        if self.follow is not None:
            return self.follow
        if not (self.own and self._statuses):
            return True
        allowed = frozenset.intersection(*self._statuses)
        return not (allowed <= REDIRECTS or allowed == _3XX)

    def expects(self, status: int | None) -> bool:
        """Whether a check names this status."""
        return any(status in each for each in self._statuses)

    @property
    def _statuses(self) -> list[frozenset[int]]:
        return [check[0].value for check in self.checks if check[0].source == "status"]


class Affordance(NamedTuple):
    id: str
    describe: Any
    requires: tuple[str, ...]
    via: Any
    terms: Terms


class Plan(NamedTuple):
    subject: str
    version: Any
    assertions: tuple[Assertion, ...]
    affordances: tuple[Affordance, ...]
    #: Whether it is large enough that work on all of it would hold up other checks.
    large: bool = False


def read_assertion(
    entry: dict[str, Any], subject: Url, mask: Mask = str, *, read_own: CheckReader | None = None
) -> Assertion:
    """Read an entry that has the schema's shape. `read_own` reads the operator's own checks."""
    own = read_own is not None
    try:
        request = _read_request(entry["request"], subject, own=own)
        checks = _read_checks(entry["expect"], read_own or read_check, mask)
    except MalformedError as error:
        return malformed(entry, mask(str(error)))
    method, target = request.method, mask(request.url.target)
    url = f"{request.url.origin}{target}"
    body = request.body and mask(request.body)
    line = partial(curl, url, method=method, headers=request.headers, body=body)
    follow = entry["request"].get("follow") if own else None
    label = f"{method} {target}"
    choice = "" if follow is None else f" | follow {canonical(follow)}"
    return Assertion(
        entry["id"],
        entry.get("describe"),
        request=request,
        checks=checks,
        terms=assertion_terms(label + choice, request.headers, body, checks, entry),
        url=url,
        label=clip(label, 200),
        reproduce=line(),
        reproduce_following=line(follow=True),
        reproduce_with_cookies=line(follow=True, cookies=True) if own else "",
        own=own,
        follow=follow,
    )


def malformed(entry: dict[str, Any], problem: str) -> Assertion:
    return Assertion(entry["id"], entry.get("describe"), problem)


def read_affordance(entry: dict[str, Any]) -> Affordance:
    requires = tuple(entry.get("requires") or ())
    terms = affordance_terms(requires, entry)
    return Affordance(entry["id"], entry.get("describe"), requires, entry.get("via"), terms)


def _read_checks(given: list[Any], read: CheckReader, mask: Mask) -> tuple[Check, ...]:
    if not given:
        raise MalformedError("expect has no check")
    checks = []
    for position, check in enumerate(given):
        try:
            checks.append(read(check, mask))
        except MalformedError as error:
            raise MalformedError(f"expect[{position}]: {error}") from None
    return tuple(checks)


def _read_request(given: dict[str, Any], subject: Url, *, own: bool) -> PlannedRequest:
    method = given.get("method") or "GET"
    if not is_token(method) or method.upper() == "CONNECT":
        raise MalformedError(f"request.method {brief(method)} cannot be sent")
    method = method.upper()
    headers = tuple(
        _read_header(*header, own=own) for header in (given.get("headers") or {}).items()
    )
    body = given.get("body") or None
    if body is not None:
        if method in ("GET", "HEAD"):
            raise MalformedError(f"a {method} request cannot have a body")
        # A lone surrogate goes as U+FFFD, and the type defaults, as with `fetch`.
        body = body.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if all(name.lower() != "content-type" for name, _ in headers):
            headers += (("Content-Type", "text/plain;charset=UTF-8"),)
    return PlannedRequest(method, _read_path(given["path"], subject), headers, body)


def _read_path(path: str, subject: Url) -> Url:
    try:
        url = join_url(subject, path)
    except FetchError as error:
        raise MalformedError(f"request.path cannot be requested: {error}") from None
    if url.origin != subject.origin:
        raise MalformedError(f"request.path is on another origin than {subject.origin}")
    if url.credentials:
        raise MalformedError("request.path holds a user name or password")
    return url


def _read_header(name: str, value: Any, *, own: bool) -> tuple[str, str]:
    text = value if isinstance(value, str) else canonical(value)
    if not is_token(name):
        raise MalformedError(f"request.headers: {brief(name)} is not a header's name")
    if name.lower() in TRANSPORT_HEADERS and not (own and name.lower() == "host"):
        raise MalformedError(f"request.headers may not set {name}")
    if not is_header_value(text):
        raise MalformedError(
            f"request.headers: {brief(name)} has a line break or control character"
        )
    return name, text.strip(" \t")
