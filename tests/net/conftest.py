import asyncio

import uvloop


def pytest_asyncio_loop_factories(config, item):
    """The transport must behave the same on both event loops."""
    return {"asyncio": asyncio.new_event_loop, "uvloop": uvloop.new_event_loop}
