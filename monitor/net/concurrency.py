"""Running requests side by side, and sharing one among all who need its answer."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


async def adaptive_map(
    work: Callable[[T], Awaitable[R]], items: Iterable[T], *, slow: float, width: int
) -> list[R]:
    """Start items in order: one at a time until one takes `slow` seconds, then `width`."""
    loop = asyncio.get_running_loop()
    queue = enumerate(items)
    results: dict[int, R] = {}
    workers: list[asyncio.Task[None]] = []

    async def drain() -> None:
        for position, item in queue:
            results[position] = await work(item)

    def add_workers() -> None:
        workers.extend(loop.create_task(drain()) for _ in range(width - 1))

    try:
        for position, item in queue:
            timer = None if workers else loop.call_later(slow, add_workers)
            try:
                results[position] = await work(item)
            finally:
                if timer:
                    timer.cancel()
        if workers:
            await asyncio.gather(*workers)
    except BaseException:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
        raise
    return [results[position] for position in range(len(results))]


def start_shared(
    pending: dict[T, asyncio.Task[R]], key: T, work: Coroutine[Any, Any, R]
) -> asyncio.Task[R]:
    """A task that is in `pending` while it runs."""

    def forget(task: asyncio.Task[R]) -> None:
        del pending[key]
        if not task.cancelled():
            task.exception()  # Everyone who asked may have given up.

    pending[key] = asyncio.create_task(work)
    pending[key].add_done_callback(forget)
    return pending[key]
