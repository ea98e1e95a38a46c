"""Which checks go to which workers."""

import importlib.util
import re

from monitor import fixes
from monitor.config import values
from monitor.config.sign_ins import stored_sign_in
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.site import PROGRAMS, Site

DEFAULT_QUEUE = "default"


def read_queue(value: object) -> str:
    queue = values.text(value)
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", queue):
        raise OperatorError("is not a queue's name; use up to 64 letters, digits, _, . and -")
    return queue


def queue_of(site: Site) -> str:
    return site.queue or DEFAULT_QUEUE


def goes_to_workers(site: Site, profile: str) -> bool:
    """A worker runs no program, and a sign-in stays on its machine."""
    return site.pool(profile) != PROGRAMS and not stored_sign_in(site, profile)


def queues_in(config: Config) -> set[str]:
    return {
        queue_of(site)
        for site in config.sites.values()
        if any(goes_to_workers(site, profile) for profile in site.profiles)
    }


def require_worker_extra() -> None:
    if not all(map(importlib.util.find_spec, ("redis", "taskiq", "taskiq_redis"))):
        raise OperatorError(f"workers need taskiq; {fixes.install_extra('worker')}")
