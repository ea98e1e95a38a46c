"""Discord's webhooks. A site's text goes in a code block that it cannot leave."""

import re
from urllib.parse import urlsplit

from monitor.alerts.formats.common import as_body
from monitor.alerts.truncate import cut
from monitor.alerts.wording import compose, defuse
from monitor.model.webhook import Digest, Event, Webhook
from monitor.product import NAME, VERSION

#: Discord requires this shape.
HEADERS = {"User-Agent": f"DiscordBot ({NAME}, {VERSION})"}
#: Without it, Discord answers before it knows whether it could save the message.
QUERY = {"wait": "true"}

_TITLE = 256
_DESCRIPTION = 4096
_FENCE = "```\n{}\n```"
#: Discord refuses a whole message if an embed's URL has another host, such as `monitor` or `[::1]`.
_LINKABLE_HOST = re.compile(r"([a-z0-9-]+\.)+(xn--[a-z0-9-]+|[a-z]{2,})|\d+(\.\d+){3}")
_API_PATH = re.compile(r"/api(?:/v(\d+))?/webhooks/")
_LONGEST_WAIT_IN_SECONDS = 100
_COLOURS = {"critical": 0xD32F2F, "warning": 0xF9A825, "good": 0x2E7D32, "info": 0x1976D2}


def body(event: Event | Digest, webhook: Webhook, now: float) -> bytes:
    message = compose(event)
    linkable = _LINKABLE_HOST.fullmatch(urlsplit(message.url or "").hostname or "")
    link_as_text = f"\n{message.url}" if message.url and not linkable else ""
    room = _DESCRIPTION - len(_FENCE) - len(link_as_text.encode())
    embed = {
        "title": cut(message.title, _TITLE, _in_title),
        "description": _FENCE.format(message.text(room, _in_code)) + link_as_text,
        "color": _COLOURS[message.tone],
    }
    if linkable:
        embed["url"] = message.url
    return as_body({"embeds": [embed], "allowed_mentions": {"parse": []}})


def wait_in_seconds(retry_after: float, url: str) -> float:
    """Before version 8 the API counts in milliseconds, and a URL with no version gets version 6."""
    if path := _API_PATH.search(urlsplit(url).path):
        milliseconds = int(path[1] or 6) < 8
    else:  # A relay hides the version.
        milliseconds = retry_after > _LONGEST_WAIT_IN_SECONDS
    return retry_after / 1000 if milliseconds else retry_after


def _in_title(text: str) -> str:
    return re.sub(r"[\\*_~`|\[\]]", r"\\\g<0>", defuse(text))


def _in_code(text: str) -> str:
    return re.sub("`(?=`)", "`\u200b", defuse(text))
