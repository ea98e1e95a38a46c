"""Slack's incoming webhooks. A site's text goes only where Slack parses no markup."""

from typing import Any

from monitor.alerts.formats.common import LINK_LABEL, as_body
from monitor.alerts.truncate import cut
from monitor.alerts.wording import compose
from monitor.model.webhook import Digest, Event, Webhook

_HEADER = 150
_SECTION = 3000
# Slack takes 50 blocks, but refuses a message whose blocks are too long together.
_MOST_PARAGRAPHS = 12
_SIGNS = {"critical": "🔴", "warning": "🟡", "good": "🟢", "info": "🔵"}


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    message = compose(event)
    title = f"{_SIGNS[message.tone]} {message.title}"
    paragraphs = message.first(_MOST_PARAGRAPHS)
    if cut(title, _HEADER, _escape) != _escape(title):
        paragraphs.insert(0, message.title)
    blocks = [_block("header", title, _HEADER)]
    blocks += [_block("section", paragraph, _SECTION) for paragraph in paragraphs]
    if message.url:
        link = {"type": "mrkdwn", "text": f"<{_escape(message.url)}|{LINK_LABEL}>"}
        blocks.append({"type": "section", "text": link | {"verbatim": True}})
    return as_body(
        {
            "text": cut(message.title, _SECTION, _escape),
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
            "blocks": blocks,
        }
    )


def _block(kind: str, text: str, limit: int) -> dict[str, Any]:
    return {"type": kind, "text": {"type": "plain_text", "text": cut(text, limit, _escape)}}


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
