from monitor.mcp import HttpServer, StdioServer, connect, read_listing
from monitor.net import Network
from tests.mcp.scripted import address


async def listing_at(where, timeout=None, **options):
    server = (HttpServer if isinstance(where, str) else StdioServer)(where, **options)
    async with (
        Network().trusted() as session,
        connect(server, session, timeout, full_client="tests") as client,
    ):
        listing = await read_listing(client)
    if error := listing.outage():
        raise error
    return listing


async def listing_of(transport, **settings):
    with address(transport, settings) as where:
        return await listing_at(where)


def names(entries):
    return "".join(entry["name"] for entry in entries.items)
