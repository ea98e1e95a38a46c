"""The command with no name: the daemon, or with `--once` a single round."""

import logging
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import uvloop

from monitor.cli.exits import Exit
from monitor.cli.status import show_watches
from monitor.cli.terminal import Progress
from monitor.config.listening import overridden_defaults, require_token
from monitor.config.load import check_secrets, load_config
from monitor.daemon.limits import prepare_for_many_checks
from monitor.daemon.logs import log_to_stderr
from monitor.model.config import Config
from monitor.model.status import WatchState
from monitor.store import watches
from monitor.store.database import read_only
from monitor.store.lock import daemon_lock

log = logging.getLogger(__name__)


def forever(path: Path) -> int:
    # Until the daemon takes them over: a stop is still clean, and a reload is no reason to die.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Exit.OK))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    config = _prepare(path)
    require_token(config.settings)
    for line in overridden_defaults(config.settings):
        log.warning("%s", line)
    from monitor.daemon.service import serve
    from monitor.web.server import bind

    with closing(bind(config.settings.listen)) as listener:
        uvloop.run(serve(config, listener))
    return Exit.OK


def once(path: Path) -> int:
    config = _prepare(path)
    from monitor.daemon.once import check_everything

    progress = Progress("checked", sum(len(site.profiles) for site in config.sites.values()))
    with daemon_lock(config.settings.database):
        uvloop.run(check_everything(config, progress.step))
    with read_only(config.settings.database) as db:
        found = list(watches.every(db))
    now = time.time()
    show_watches(found, config.sites, config.settings.database, now)
    states = {watch.state_at(now) for watch in found}
    if states & {WatchState.UNAVAILABLE, WatchState.DRIFTED, WatchState.FAILING}:
        return Exit.FAILING
    return Exit.UNKNOWN if states & {WatchState.STALE, WatchState.PENDING} else Exit.OK


def _prepare(path: Path) -> Config:
    prepare_for_many_checks()
    config = load_config(path)
    check_secrets(config)
    log_to_stderr()
    return config
