"""Mail, Telegram, ntfy and the rest, through Apprise, which dials by itself and blocks."""

import asyncio
import logging
import threading
from concurrent.futures import Future

from monitor.alerts.fitting import cut
from monitor.alerts.wording import Message, compose, defuse
from monitor.model.errors import OperatorError
from monitor.model.product import NAME
from monitor.model.webhook import Digest, Event

_TITLE = 250
_BODY = 16_000
_TYPES = {"critical": "failure", "warning": "warning", "good": "success", "info": "info"}
# These write URLs, with the tokens in them, to the log.
_TALKATIVE = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")


async def notify(url: str, event: Event | Digest) -> bool:
    """Whether the service took the message."""
    future: Future[bool] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(_notify(url, compose(event)))
            except Exception as error:
                future.set_exception(error)

    # Not a pool: a service that hangs would hold up the others, and our exit.
    threading.Thread(target=work, name="apprise", daemon=True).start()
    return await asyncio.wrap_future(future)


def _notify(url: str, message: Message) -> bool:
    for name in _TALKATIVE:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        import apprise
    except ImportError:
        raise OperatorError(f"Apprise is not installed; install {NAME}[apprise]") from None
    asset = apprise.AppriseAsset(
        app_id=NAME, app_desc=NAME, async_mode=False, http_redirects=False, interpret_emojis=False
    )
    services = apprise.Apprise(asset=asset)
    if not services.add(url):
        raise OperatorError("Apprise cannot read the url; check it against Apprise's manual")
    title = cut(message.title, _TITLE, defuse)
    link = f"\n\n{message.url}" if message.url else ""
    # A service that has no titles gets ours at the top of the body.
    room = min(s.body_maxlen - (0 if s.title_maxlen else len(title) + 2) for s in services)
    body = message.text(max(min(room, _BODY) - len(link), 20), defuse) + link
    return bool(services.notify(body, title, _TYPES[message.tone], body_format="text"))
