"""Discord's webhooks. A site's text goes in a code block that it cannot leave."""

import re

from monitor.alerts.fitting import cut
from monitor.alerts.formats.common import as_body
from monitor.alerts.wording import compose, defuse
from monitor.model.product import NAME, VERSION
from monitor.model.webhook import Digest, Event, Webhook

#: Discord requires this shape.
HEADERS = {"User-Agent": f"DiscordBot ({NAME}, {VERSION})"}
#: Without it, Discord answers before it knows whether it could save the message.
QUERY = {"wait": "true"}

_TITLE = 256
_DESCRIPTION = 4096
_FENCE = "```\n{}\n```"
_COLOURS = {"critical": 0xD32F2F, "warning": 0xF9A825, "good": 0x2E7D32, "info": 0x1976D2}


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    message = compose(event)
    embed = {
        "title": cut(message.title, _TITLE, _in_title),
        "description": _FENCE.format(message.text(_DESCRIPTION - len(_FENCE), _in_code)),
        "color": _COLOURS[message.tone],
    }
    if message.url:
        embed["url"] = message.url
    return as_body({"embeds": [embed], "allowed_mentions": {"parse": []}})


def _in_title(text: str) -> str:
    return re.sub(r"[\\*_~`|\[\]]", r"\\\g<0>", defuse(text))


def _in_code(text: str) -> str:
    return re.sub("`(?=`)", "`\u200b", defuse(text))
