"""`worker`: run checks for a daemon."""

import asyncio
import logging
import signal
import sys
from collections.abc import Sequence

import click
import uvloop

from monitor.cli.exits import Exit
from monitor.cli.options import config_option, config_path
from monitor.config.load import load_config
from monitor.config.problems import quoted
from monitor.config.queues import DEFAULT_QUEUE, queues_in, read_queue, require_worker_extra
from monitor.config.secrets import check_worker_secrets
from monitor.daemon import systemd
from monitor.daemon.limits import prepare_for_many_checks
from monitor.daemon.logs import log_to_stderr
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.secrets.secret import Secret

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--queue",
    "names",
    multiple=True,
    metavar="NAME",
    help=f"Check the sites in this queue. Repeatable. Default: `{DEFAULT_QUEUE}`.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="Checks at a time. Default: [monitor] concurrency, or 100.",
)
@config_option
def worker(names: tuple[str, ...], concurrency: int | None) -> int:
    """Run checks for a daemon, through the config's [monitor] broker.

    Give it the same config as the daemon: it checks only what its own config defines. SIGHUP reads
    the config again, and SIGTERM ends it.
    """
    # Until the worker takes them over: a stop is still clean, and a reload is no reason to die.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Exit.OK))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    require_worker_extra()
    queues = list(dict.fromkeys(map(_queue, names))) or [DEFAULT_QUEUE]
    config = load_config(config_path())
    url = config.settings.broker
    if url is None:
        fix = 'add broker = "redis://host:6379" under [monitor], here and for the daemon'
        raise OperatorError(f"{config.path}: a worker needs a broker; {fix}")
    check_worker_secrets(config, queues)
    log_to_stderr()
    prepare_for_many_checks()
    for queue in sorted(set(queues) - queues_in(config)):
        log.warning("no site in the config has the queue %s; check --queue", queue)
    uvloop.run(_serve(url, config, queues, concurrency or config.settings.fixed_concurrency))
    return Exit.OK


def _queue(name: str) -> str:
    try:
        return read_queue(name)
    except OperatorError as error:
        raise OperatorError(f"--queue {quoted(name)} {error}") from None


async def _serve(url: Secret, config: Config, queues: Sequence[str], concurrency: int) -> None:
    from monitor.worker.service import Worker

    service = Worker(url, config, queues, concurrency)
    await service.consumer.require_supported_version()
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    async with asyncio.TaskGroup() as group:
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        loop.add_signal_handler(
            signal.SIGHUP, lambda: group.create_task(service.definitions.reload(by_hand=True))
        )
        watchdog = group.create_task(systemd.feed_watchdog())
        log.info("%s, %d checks at a time", service.definitions.summary(), concurrency)
        systemd.notify("READY=1")
        await service.run(stop)
        loop.add_signal_handler(signal.SIGHUP, lambda: None)
        watchdog.cancel()
    log.info("stopped")
