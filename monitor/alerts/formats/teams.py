"""Microsoft Teams, through Workflows. A site's text goes in `TextRun`s, which take no Markdown."""

from typing import Any

from monitor.alerts.formats.common import LINK_LABEL, as_body
from monitor.alerts.truncate import most
from monitor.alerts.wording import Message, compose, defuse
from monitor.model.webhook import Digest, Event, Webhook

# The limit is "about 28 KB".
_BODY_BYTES = 24_000
_COLOURS = {"critical": "attention", "warning": "warning", "good": "good", "info": "accent"}


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    message = compose(event)
    count = most(len(message.paragraphs), lambda n: len(_card(message, n)), _BODY_BYTES)
    return _card(message, count)


def _card(message: Message, count: int) -> bytes:
    blocks = [_line(message.title, "none", weight="bolder", color=_COLOURS[message.tone])]
    blocks += [
        _line(line, "none" if number else "medium")
        for paragraph in message.first(count)
        for number, line in enumerate(paragraph.split("\n"))
        if line
    ]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "msteams": {"width": "Full"},
        "body": blocks,
    }
    link = {"type": "Action.OpenUrl", "title": LINK_LABEL, "url": message.url}
    attachment = {
        "contentType": "application/vnd.microsoft.card.adaptive",
        "content": card | ({"actions": [link]} if message.url else {}),
    }
    return as_body({"type": "message", "attachments": [attachment]})


def _line(text: str, spacing: str, **style: str) -> dict[str, Any]:
    run = {"type": "TextRun", "text": defuse(text), **style}
    return {"type": "RichTextBlock", "spacing": spacing, "inlines": [run]}
