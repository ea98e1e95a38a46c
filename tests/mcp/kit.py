from monitor.mcp import HttpServer, StdioServer, list_server
from monitor.net import Network
from tests.mcp.scripted import address


async def listing_at(where, timeout=None, **options):
    server = (HttpServer if isinstance(where, str) else StdioServer)(where, **options)
    async with Network().trusted() as session:
        return await list_server(server, session, timeout)


async def listing_of(transport, **settings):
    with address(transport, settings) as where:
        return await listing_at(where)


def names(entries):
    return "".join(entry["name"] for entry in entries.items)
