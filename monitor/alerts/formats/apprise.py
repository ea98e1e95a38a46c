"""Mail, Telegram, ntfy and the rest, through Apprise, which dials by itself and blocks."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from monitor import fixes
from monitor.alerts.truncate import cut, most
from monitor.alerts.wording import Message, compose, defuse
from monitor.errors import OperatorError
from monitor.model.webhook import Digest, Event
from monitor.product import NAME

if TYPE_CHECKING:
    from apprise import NotifyBase

_TITLE = 250
_BODY = 16_000
#: An SMS is mostly title. Apprise refuses an empty body.
_LEAST_BODY = 10
#: The most that Apprise puts around a title when it joins it to the body: `<b></b><br />\r\n`.
_JOINT = 15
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
        raise OperatorError(f"Apprise is not installed; {fixes.install_extra('apprise')}") from None
    asset = apprise.AppriseAsset(
        app_id=NAME, app_desc=NAME, async_mode=False, http_redirects=False, interpret_emojis=False
    )
    services = apprise.Apprise(asset=asset)
    if not services.add(url):
        raise OperatorError("Apprise cannot read the url; check it against Apprise's manual")
    taken = [
        apprise.Apprise(service, asset=asset).notify(
            *_fitted(message, service), _TYPES[message.tone], body_format="text"
        )
        for service in services
    ]
    return all(taken)


def _fitted(message: Message, service: "NotifyBase") -> tuple[str, str]:
    """The body and the title, cut so that they fit once Apprise has converted and joined them."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    def size(text: str) -> int:
        target = service.resolve_format(NotifyFormat.TEXT)
        converted = convert_between(NotifyFormat.TEXT, target, text)  # type: ignore[no-untyped-call]
        return len(converted.encode())

    room = min(service.body_maxlen or _BODY, _BODY)
    title_room = min(service.title_maxlen or _TITLE, _TITLE)
    # Some services have no titles, and some count the title as part of the body.
    shared = not service.title_maxlen or service.overflow_amalgamate_title
    if shared:
        room -= _JOINT + service.overflow_buffer
        title_room = min(title_room, room - _LEAST_BODY)
    title = _longest(lambda limit: cut(message.title, limit, defuse), size, title_room)
    room -= size(title) if shared else 0
    link = f"\n\n{message.url}" if message.url else ""
    if size(link) + _LEAST_BODY > room:
        link = ""
    return _longest(lambda limit: message.text(limit, defuse) + link, size, room), title


def _longest(write: Callable[[int], str], size: Callable[[str], int], room: int) -> str:
    """`write` keeps to a limit in bytes, and `size` measures its text after conversion."""
    return write(most(room, lambda limit: size(write(limit)), room))
