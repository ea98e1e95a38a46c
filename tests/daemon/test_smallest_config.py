"""The README's config: a bare URL, and a client's file."""

import json

from tests.support.daemon import site_table, table, webhook_table
from tests.support.receiver import Receiver
from tests.support.sites import route, serve
from tests.support.stdio_servers import offer


def test_it_tells_a_barred_crawler_and_a_removed_tool(monitor):
    listing = monitor.folder / "listing.json"
    program, *args = offer(listing, ["find", "save"])
    servers = {"notes": {"command": program, "args": args}}
    (monitor.folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    with serve([]) as shop, Receiver() as receiver:
        monitor.configure(
            site_table(shop.origin),
            table("[[mcp_servers]]", file=".mcp.json"),
            webhook_table(receiver.url),
            defaults={"profiles": None},
        )
        monitor.start()
        monitor.wait_for_state("passing", "absent")
        shop.routes = [route("/robots.txt", "text/plain", text="User-agent: GPTBot\nDisallow: /\n")]
        offer(listing, ["find"])
        incidents = [event["data"] for event in receiver.wait_for(2)]
    told = {
        (each["site"]["name"], c["id"], c["change"]) for each in incidents for c in each["changes"]
    }
    assert told == {("shop", "GPTBot", "withdrawn"), ("notes", "save", "withdrawn")}
