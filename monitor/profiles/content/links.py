"""The `link` findings: which links of `llms.txt` to try, and what their answers mean. Pure."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from typing import NamedTuple

from monitor.model.observation import WHOLE, Finding, Outcome
from monitor.model.terms import Rule, Term, Terms
from monitor.net import Exchange, FetchError
from monitor.net.urls import join_url, parse_url
from monitor.profiles.content import bodies
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.curl import curl

#: The check that an empty file fails, and the term for what kind of answer a link gets.
BODY = "body"
#: Bounds the work on a file that holds nothing but links.
_MOST_CONSIDERED = 20_000
#: A file of this size may hold only white space, or be an empty one, compressed.
_TINY_BYTES = 32
_TEXT_TYPES = ("text/plain", *bodies.MARKDOWN_TYPES)
_TEXT_SUFFIXES = (".txt", ".md", ".mdx", ".markdown")
#: All that holds of a dead link, by which a baseline remembers it.
_LISTED = (Term(Rule.NOTE, "listed in", ("llms.txt",)),)
_FILE, _PAGE, _HOME_PAGE = (
    (Term(Rule.FLOOR, BODY, (words,), rank),)
    for rank, words in ((2, "a file"), (1, "an HTML page"), (0, "the home page"))
)
_NOT_SEEN = (Term(Rule.UNKNOWN, BODY),)
# Each branch ends at the next character that could begin it again, which keeps the search linear.
# The escapes are the colon, commas, full stop and brackets of Chinese and Japanese, which take no
# space around them.
_LINK_OR_CODE = re.compile(
    r"""
      ^[ ]{0,3}(?P<fence>```|~~~)[^`\n]*+$(?s:.*?)(?:^[ ]{0,3}(?P=fence)|\Z)
    | <!--(?s:.*?)(?:-->|\Z)
    | `[^`\n]++`
    | \]\([ ]*+(?:<(?P<angled>[^<>\n]++)>|(?P<inline>(?:[^\s()]|\([^\s()]*+\))++)(?=[\s)]))
    | <(?P<auto>https?://[^\s<>]++)>
    | ^[ ]{0,3}\[[^\[\]\n^]++\]:[ ]*+<?(?P<reference>(?:https?://|\.{0,2}/)[^\s<>]*+)
    | ^[ \t]*+(?:[-*+]|[0-9]{1,9}+[.)])[ ]++
      (?:[^\n:\uff1a\[`<]{1,200}+[:\uff1a][*_]{0,3}+[ ]*+)?
      (?P<bare>https?://[^\s<>\u3001\u3002\uff08\uff09\uff0c]++)
    """,
    re.MULTILINE | re.VERBOSE,
)
_LONGEST = 2000


class Links(NamedTuple):
    """Those on the site: the ones to try, and how many there are in all."""

    first: list[str]
    total: int


def on_site(text: str, base: str, origin: str, most: int) -> Links:
    """The links that stay on `origin`, or on that of `base`, the URL that served `text`."""
    served_at = parse_url(base)
    origins = {parse_url(origin).origin, served_at.origin}
    found: dict[str, None] = {}
    for reference in islice(_references(text), _MOST_CONSIDERED):
        try:
            url = join_url(served_at, reference)
        except FetchError:
            continue
        if url.origin in origins:
            found[str(url)] = None
    return Links(list(islice(found, most)), len(found))


def is_settled_by(head: Exchange, home: Exchange | None) -> bool:
    """HEAD spares the site a body, but many refuse it, so only a GET can show a fault."""
    if (head.status or 0) // 100 != 2:
        return False
    length = head.header("content-length") or ""
    if _is_html(head):
        return not (_is_text(head) or (home and _may_be_same(head, home)))
    return not _is_text(head) or (length.isdecimal() and int(length[:9]) > _TINY_BYTES)


def finding(
    url: str, exchange: Exchange, home: Exchange | None, *, has_body: bool
) -> Finding | None:
    """None where the answer shows neither that the link works nor that it is broken.

    `home` is the answer for the home page, or None if this check could not get one.
    """
    status = exchange.status or 0
    if diagnosis.challenge(exchange):
        return None
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE) or status // 100 == 5:
        return _dead(url, exchange, f"status {status}", WHOLE)
    if status // 100 != 2:
        is_sent_on = diagnosis.redirect(exchange) and not exchange.failure
        return _alive(url, "it redirects off the site", _NOT_SEEN) if is_sent_on else None
    if has_body and _is_text(exchange) and bodies.is_blank(exchange):
        return _dead(url, exchange, f"status {status} with an empty file", BODY)
    terms = _kind_of_body(url, exchange, home)
    if terms is _HOME_PAGE and _is_named_as_text(url):
        return _dead(url, exchange, f"status {status} with the home page", BODY)
    return _alive(url, "it answers", terms)


def _kind_of_body(url: str, exchange: Exchange, home: Exchange | None) -> Terms:
    """Apps answer any path with their home page, and many other sites redirect a dead one there."""
    if not _is_html(exchange):
        return _FILE
    if home is None:
        return _NOT_SEEN
    is_same = exchange.url == home.url or (exchange.body and exchange.body == home.body)
    return _HOME_PAGE if is_same and url.rstrip("/") != home.url.rstrip("/") else _PAGE


def _may_be_same(head: Exchange, home: Exchange) -> bool:
    tags = [(each.header("etag") or "").removeprefix("W/") for each in (head, home)]
    return head.header("content-length") == str(len(home.body)) or tags[0] == tags[1] != ""


def _alive(url: str, observed: str, terms: Terms) -> Finding:
    """Not listed: a link that is taken out of llms.txt is no loss."""
    line = curl(url, follow=True) if terms in (_PAGE, _HOME_PAGE) else ""
    return Finding("link", url, Outcome.PASS, observed, reproduce=line, terms=terms, listed=False)


def _dead(url: str, exchange: Exchange, observed: str, failing: str) -> Finding:
    return Finding(
        "link",
        url,
        Outcome.FAIL,
        observed,
        expected="status 200 and a page, since llms.txt links to it",
        reproduce=curl(url, follow=exchange.url != url),
        fix="Restore the page, or correct or remove its link in llms.txt.",
        request=f"GET {parse_url(url).target}",
        terms=_NOT_SEEN,
        listed=False,
        failing=(failing,),
        holding=_LISTED,
    )


def _is_text(exchange: Exchange) -> bool:
    return _is_named_as_text(exchange.url) or diagnosis.media_type(exchange) in _TEXT_TYPES


def _is_named_as_text(url: str) -> bool:
    return url.partition("?")[0].lower().endswith(_TEXT_SUFFIXES)


def _is_html(exchange: Exchange) -> bool:
    """Only what is called HTML, since HEAD and GET must agree."""
    return diagnosis.media_type(exchange) == "text/html" and bodies.is_html(exchange)


def _references(text: str) -> Iterator[str]:
    """The targets of Markdown links, outside code and comments, and without their fragments."""
    for match in _LINK_OR_CODE.finditer(text.replace("\r", "\n")):
        target = match["inline"] or match["angled"] or match["auto"] or match["reference"] or ""
        # Many files list `- Title: URL`. In prose, a bare URL is often an endpoint for POST.
        target = target or (match["bare"] or "").rstrip(".,;:")
        target = target.partition("#")[0].replace("&amp;", "&")
        # One with braces is a template, which no server would know.
        if 0 < len(target) <= _LONGEST and "{" not in target:
            yield target
