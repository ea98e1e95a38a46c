"""The `link` findings: which links of `llms.txt` to try, and what their answers mean. Pure."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice

from monitor.model.observation import Finding, Outcome
from monitor.net import Exchange, FetchError
from monitor.net.urls import join_url, parse_url
from monitor.profiles.shared import diagnosis
from monitor.profiles.shared.curl import curl

MOST = 20
#: Bounds the work on a file whose links all lead elsewhere.
_MOST_CONSIDERED = 1000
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


def first_links(text: str, base: str, origin: str) -> list[str]:
    """The first links that stay on `origin`, or on that of `base`, the URL that served `text`."""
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
            if len(found) == MOST:
                break
    return list(found)


def finding(url: str, exchange: Exchange) -> Finding | None:
    """None where the answer shows neither that the link works nor that it is broken."""
    status = exchange.status or 0
    if diagnosis.challenge(exchange):
        return None
    # Not listed: a link that is taken out of llms.txt is no loss.
    if status // 100 == 2:
        return Finding("link", url, Outcome.PASS, "it answers", listed=False)
    if status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE) and status // 100 != 5:
        return None
    return Finding(
        "link",
        url,
        Outcome.FAIL,
        f"status {status}",
        expected="status 200, since llms.txt links to it",
        reproduce=curl(url, follow=exchange.url != url),
        fix="Restore the page, or correct or remove its link in llms.txt.",
        request=f"GET {parse_url(url).target}",
        listed=False,
    )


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
