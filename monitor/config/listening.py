"""`[monitor] listen` and `token`. The environment gives their defaults, as the image needs."""

import os
from typing import Any

from monitor.config import values
from monitor.config.origin import parse_host, split_port
from monitor.errors import OperatorError
from monitor.model.config import Settings
from monitor.secrets.secret import Secret
from monitor.text.hosts import is_loopback

_LISTEN = "XENIA_MONITOR_LISTEN"
_TOKEN = "XENIA_MONITOR_TOKEN"


def parse_listen(value: object) -> tuple[str, int]:
    fix = 'write "host:port", such as "127.0.0.1:19366" or "[::1]:19366"'
    if not isinstance(value, str):
        raise values.wrong_type(value, fix.removeprefix("write "))
    try:
        host, port = split_port(value.strip())
        address = parse_host(host).strip("[]") if host else "0.0.0.0"
    except OperatorError:
        port = None
    if port is None:
        raise OperatorError(f"is not an address with a port up to 65535; {fix}")
    return address, port


def default_settings() -> dict[str, Any]:
    found: dict[str, Any] = {"token": Secret("env", _TOKEN)} if _value(_TOKEN) else {}
    if listen := _value(_LISTEN):
        try:
            found["listen"] = parse_listen(listen)
        except OperatorError as error:
            raise OperatorError(f"${_LISTEN} {error}") from None
    return found


def require_token(settings: Settings) -> None:
    """Even with `public`, which may have been written for a daemon on loopback behind a proxy."""
    if _value(_LISTEN) and settings.token is None and not is_loopback(settings.listen[0]):
        raise OperatorError(
            f"the monitor would listen on the network with no token; set {_TOKEN} to the output of"
            f" `openssl rand -hex 32` (with Docker, pass -e {_TOKEN}), or set [monitor] token"
        )


def overridden_defaults(settings: Settings) -> list[str]:
    """A line for each variable that the config overrides. Call it once the secrets are checked."""
    defaults, lines = default_settings(), []
    if defaults.get("listen", settings.listen) != settings.listen:
        host, port = settings.listen
        effect = (
            "a container's published port cannot reach a loopback address, so remove the key"
            if is_loopback(host)
            else f"publish and scrape port {port}"
        )
        lines.append(f"[monitor] listen overrides ${_LISTEN}; {effect}")
    if settings.token and _value(_TOKEN) not in ("", settings.token.reveal().strip()):
        lines.append(f"[monitor] token overrides ${_TOKEN}, which will be refused; keep only one")
    return lines


def _value(name: str) -> str:
    """An empty variable counts as unset, since `-e NAME=$TYPO` passes one."""
    return os.environ.get(name, "").strip()
