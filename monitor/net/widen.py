"""Doing a check's requests one after another, and side by side only when the site is slow."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


async def widening_map(
    work: Callable[[T], Awaitable[R]], items: Iterable[T], *, slow: float, width: int
) -> list[R]:
    """Start items in order: one at a time until one takes `slow` seconds, then `width`."""
    loop = asyncio.get_running_loop()
    queue = enumerate(items)
    results: dict[int, R] = {}
    lanes: list[asyncio.Task[None]] = []

    async def drain() -> None:
        for position, item in queue:
            results[position] = await work(item)

    def widen() -> None:
        lanes.extend(loop.create_task(drain()) for _ in range(width - 1))

    try:
        for position, item in queue:
            timer = None if lanes else loop.call_later(slow, widen)
            try:
                results[position] = await work(item)
            finally:
                if timer:
                    timer.cancel()
        if lanes:
            await asyncio.gather(*lanes)
    except BaseException:
        for lane in lanes:
            lane.cancel()
        await asyncio.gather(*lanes, return_exceptions=True)
        raise
    return [results[position] for position in range(len(results))]
