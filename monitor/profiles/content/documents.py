"""The `document` findings, from the answers to their requests. Pure."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

from msgspec.structs import replace

from monitor.model.observation import Absence, Finding, Outcome, Revised
from monitor.model.terms import Rule, Term
from monitor.net import Exchange, Fault
from monitor.profiles.content import access, bodies
from monitor.profiles.content.target import HTML, LLMS_TXT, MARKDOWN
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.curl import curl
from monitor.text.decoding import page_text

LIMIT = 1024 * 1024
AS_BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
#: A cache that does not keep the two forms apart would give our Markdown to browsers.
AS_MARKDOWN = {"Accept": "text/markdown", "Cache-Control": "no-store"}
LINKS_TERM = "links on the site"

_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_NOT_IN_THAT_FORM = (HTTPStatus.NOT_ACCEPTABLE, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)


def at_path(
    base: str, path: str, exchange: Exchange, robots: Exchange, *, pinned: bool
) -> Finding | Absence:
    """`llms.txt` or a pinned document. The answer for `robots.txt` gives away a catch-all route."""
    asked = _Asked(path, f"GET {urlsplit(base).path}{path}", base + path, exchange)
    if absence := asked.refusal(_GONE):
        return absence
    if bodies.is_html(exchange) and not path.lower().endswith((".html", ".htm")):
        return asked.absence("an HTML page")
    # Only a pin needs the whole text.
    if (cut := diagnosis.cut(exchange)) and (pinned or not bodies.is_truncated(exchange)):
        return asked.absence(cut.observed.removeprefix("status "), known=False)
    if path == LLMS_TXT and bodies.is_json(exchange):
        return asked.absence("JSON, not text")
    if path == LLMS_TXT and not bodies.text_of(exchange.body[:1024]).strip():
        return asked.absence("an empty file")
    is_copy = (robots.status, robots.body) == (exchange.status, exchange.body)
    if is_copy and exchange.body and path != access.PATH:
        return asked.absence(f"the same as {access.PATH}, like a route for every path")
    terms = (Term(Rule.WORDING, "text", (_pinned_text(exchange),)),) if pinned else ()
    # The operator adds and removes pins, so only an `Absence` may withdraw one.
    return asked.finding("served", terms, listed=path == LLMS_TXT)


def markdown(base: str, exchange: Exchange) -> Finding | Absence:
    home = f"{urlsplit(base).path}/"
    request = f"GET {home} with Accept: text/markdown"
    asked = _Asked(MARKDOWN, request, f"{base}/", exchange, AS_MARKDOWN)
    if absence := asked.refusal(_GONE + _NOT_IN_THAT_FORM):
        return absence
    if bodies.opens_as_html(exchange):
        return asked.absence("an HTML page")
    if diagnosis.media_type(exchange) not in bodies.MARKDOWN_TYPES:
        return asked.absence(diagnosis.answered(exchange).removeprefix("status "))
    return asked.finding(f"{home} is served as Markdown on request")


def html(base: str, exchange: Exchange) -> Finding | Absence | None:
    """None for a home page of another type, such as an API's JSON."""
    home = f"{urlsplit(base).path}/"
    asked = _Asked(HTML, f"GET {home} as a browser", f"{base}/", exchange, AS_BROWSER)
    if absence := asked.refusal(_GONE + _NOT_IN_THAT_FORM):
        return absence
    if leads_to_root(base, exchange):
        return asked.absence("a redirect to /")
    if bodies.is_markdown(exchange):
        return asked.absence("Markdown, as from a cache that ignores Accept")
    if bodies.is_html(exchange):
        return asked.finding(f"{home} is served to browsers as HTML", listed=False)
    return None


def leads_to_root(base: str, home: Exchange) -> bool:
    """Many servers send every path that they do not have there."""
    return base.count("/") > len("//") and urlsplit(home.url)[1:3] == (urlsplit(base).netloc, "/")


def with_links(llms_txt: Finding, *, has_any: bool) -> Finding:
    term = Term(Rule.FLOOR, LINKS_TERM, ("some" if has_any else "none",), int(has_any))
    return replace(llms_txt, terms=(term, *llms_txt.terms))


def revised(path: str, exchange: Exchange) -> tuple[Revised, ...]:
    """For a pin. Revision 1 had its own way to choose an encoding other than UTF-8."""
    is_utf8 = _pinned_text(exchange).encode() in exchange.body.replace(b"\r\n", b"\n")
    return () if is_utf8 else (Revised(2, f"document:{path}", "text"),)


def _pinned_text(exchange: Exchange) -> str:
    return page_text(exchange.body, exchange.header("content-type")).replace("\r\n", "\n").strip()


class _Asked:
    """One request for a document, and its answer."""

    def __init__(
        self,
        id_: str,
        request: str,
        url: str,
        exchange: Exchange,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._id, self._request, self._exchange = id_, request, exchange
        self._reproduce = curl(url, headers=headers or {}, follow=exchange.url != url)

    def refusal(self, gone: tuple[int, ...]) -> Absence | None:
        """None for a success. Of all other answers, only the statuses `gone` prove anything."""
        exchange = self._exchange
        if exchange.failure and exchange.failure.fault is Fault.UNSENDABLE:
            return self.absence(exchange.failure.detail, known=False, verb="was not sent, since")
        if found := diagnosis.unavailable(exchange):
            came = found.observed.removeprefix("status ")
            return self.absence(came, known=False, verb="answered" if exchange.status else "got")
        if exchange.failure and exchange.failure.fault is Fault.REDIRECTS:
            return self.absence(f"{exchange.status}: {exchange.failure.detail}", known=False)
        if exchange.status and exchange.status // 100 == 2:
            return None
        return self.absence(str(exchange.status), known=exchange.status in gone)

    def absence(self, came: str, *, known: bool = True, verb: str = "answered") -> Absence:
        observed = f"{self._request} {verb} {came}"
        return Absence(f"document:{self._id}", observed, self._reproduce, known)

    def finding(
        self, observed: str, terms: tuple[Term, ...] = (), *, listed: bool = True
    ) -> Finding:
        return Finding(
            "document",
            self._id,
            Outcome.PASS,
            observed,
            reproduce=self._reproduce,
            terms=terms,
            listed=listed,
        )
