"""What the page after an action says of it.

A cookie carries it and is then deleted, so that Reload, Back or a copied link cannot repeat it.
"""

from starlette.responses import Response

from monitor.web.context import RequestContext

_COOKIE = "xenia_notice"
_SECONDS = 30
_NOTICES = {
    "rechecked": "Checked just now.",
    "down": "The site did not answer just now. What it promises is shown as it was last seen.",
    "unknown": "Checked just now, but a check could not tell. Its findings are as last seen.",
    "accepted": "Accepted. The site is now held to what you accepted.",
    "again": "Accepted already.",
    "partly": "Accepted in part. What is required, or has changed since you saw it, is still lost.",
    "unwatched": "Accepted. What fails is not watched until it passes again.",
    "nothing": "Nothing was left to accept: it has been accepted already, or holds again.",
    "silenced": "Silenced. Checks and history go on.",
    "outlasted": (
        "A longer silence or maintenance window still holds, so the end has not changed."
        " To shorten a silence, end it first."
    ),
    "unsilenced": "The silence has ended.",
}


def leave(context: RequestContext, response: Response, outcome: str) -> None:
    context.set_cookie(response, _COOKIE, outcome, _SECONDS)


def waiting(context: RequestContext) -> str | None:
    return _NOTICES.get(context.cookie(_COOKIE))


def clear(context: RequestContext, response: Response) -> None:
    if waiting(context):
        context.set_cookie(response, _COOKIE, "", 0)
