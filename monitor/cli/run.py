"""The command with no name: the daemon, or with `--once` a single round."""

import gc
import resource
import signal
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import uvloop

from monitor.cli.exits import Exit
from monitor.cli.status import show_watches
from monitor.cli.terminal import Progress
from monitor.config.load import check_secrets, load_config
from monitor.daemon.logs import log_to_stderr
from monitor.model.config import Config
from monitor.model.watch import State
from monitor.store import watches
from monitor.store.database import read_database

_OPEN_FILES = 65536
#: Checks make many objects and hardly any cycles. At Python's 700, a twelfth of the CPU is spent
#: looking for some.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
#: The writer gives up the interpreter's lock at every statement, and beside a thread that judges a
#: large body it waits this long to get it back. Python's default is five times as long.
_SWITCH_SECONDS = 0.001


def forever(path: Path) -> int:
    # Until the daemon takes them over: a stop is still clean, and a reload is no reason to die.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Exit.OK))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    config = _prepare(path)
    from monitor.daemon.service import serve
    from monitor.web.server import bind

    with closing(bind(config.settings.listen)) as listener:
        uvloop.run(serve(config, listener))
    return Exit.OK


def once(path: Path) -> int:
    config = _prepare(path)
    from monitor.daemon.once import check_everything

    progress = Progress("checked", sum(len(site.profiles) for site in config.sites.values()))
    uvloop.run(check_everything(config, progress.step))
    with closing(read_database(config.settings.database)) as db:
        found = list(watches.every(db))
    now = time.time()
    show_watches(found, now)
    states = {watch.state_at(now) for watch in found}
    if states & {State.UNAVAILABLE, State.DRIFTED, State.FAILING}:
        return Exit.FAILING
    return Exit.UNKNOWN if states & {State.STALE, State.PENDING} else Exit.OK


def _prepare(path: Path) -> Config:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    config = load_config(path)
    check_secrets(config)
    log_to_stderr()
    # A hundred checks with four connections each come near the usual limit of 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return config
