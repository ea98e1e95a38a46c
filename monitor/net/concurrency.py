"""Doing a check's requests one after another, and side by side only when the site is slow."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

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
