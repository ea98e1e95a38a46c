"""The monitor's two cookies."""

from starlette.responses import Response

from monitor.web.context import RequestContext

SESSION = "xenia_monitor"
NOTICE = "xenia_notice"


def read(context: RequestContext, name: str) -> str | None:
    return context.request.cookies.get(_of_this_monitor(context, name))


def write(context: RequestContext, response: Response, name: str, value: str, seconds: int) -> None:
    response.set_cookie(
        _of_this_monitor(context, name),
        value,
        max_age=seconds,
        path=context.address.prefix or "/",
        secure=context.address.origin.startswith("https:"),
        httponly=True,
        # Strict would ask for the token again after every link in an alert.
        samesite="lax",
    )


def _of_this_monitor(context: RequestContext, name: str) -> str:
    # Cookies know no ports, and two monitors may share a host.
    return f"{name}_{context.port}"
