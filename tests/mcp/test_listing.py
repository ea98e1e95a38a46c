import pytest

from tests.mcp.kit import listing_at, listing_of, names
from tests.mcp.scripted import FIRST, TRANSPORTS, address, page, serving_script, tools
from tests.mcp.sdk_server import COMMAND, serving_sdk

every_transport = pytest.mark.parametrize("transport", TRANSPORTS)
ANNOUNCED = {"tools": {"listChanged": True}, "prompts": {"listChanged": True}}


async def test_a_server_on_the_official_sdk_lists_the_same_over_every_transport():
    with serving_sdk() as origin:
        listings = [await listing_at(at, 120) for at in (COMMAND, f"{origin}/mcp", f"{origin}/sse")]
    assert tuple(listing.server.transport for listing in listings) == TRANSPORTS
    versions = [listing.server.protocol_version for listing in listings]
    assert versions == ["2026-07-28", "2026-07-28", "2025-06-18"]
    for listing in listings:
        server = listing.server
        assert (server.name, server.version) == ("sample", "1.2.3")
        assert server.instructions == "Add before you greet."
        lists = listing.tools, listing.prompts, listing.templates, listing.resources
        assert [names(entries) for entries in lists] == ["add", "greet", "note", "index"]
        assert all(entries.whole for entries in lists)
        assert listing.tools.items == listings[0].tools.items


async def test_only_what_is_offered_is_listed_and_only_once():
    with serving_script({"capabilities": {"tools": {}, "prompts": None}}) as server:
        listing = await listing_at(f"{server.url}/mcp")
    assert [message["method"] for message in server.script.heard] == [
        *("server/discover", "initialize", "notifications/initialized", "tools/list")
    ]
    assert (listing.prompts.whole, listing.prompts.items) == (True, ())


@every_transport
@pytest.mark.parametrize("stateless", [False, True])
async def test_what_a_server_adds_a_moment_later_is_listed(transport, stateless):
    def prompts(letters):
        return {"prompts/list": {FIRST: page(letters, None, "prompts")}}

    listing = await listing_of(
        transport,
        stateless=stateless,
        capabilities=ANNOUNCED,
        pages=tools("a") | prompts(""),
        later=[*map(tools, ("ab", "abc", "abcd", "abcde", "bcdef")), prompts("p")],
    )
    assert (names(listing.tools), names(listing.prompts)) == ("bcdef", "p")
    assert listing.tools.whole


async def test_a_server_that_announces_a_change_with_every_list_is_read_whole():
    listing = await listing_of("stdio", always_announces=True)
    assert (listing.tools.whole, names(listing.tools)) == (True, "ab")


async def test_a_list_that_never_settles_is_not_whole():
    listing = await listing_of("stdio", always_announces=True, always_grows=True)
    assert listing.tools.problem == "tools/list keeps changing"


@every_transport
@pytest.mark.parametrize(
    "settings",
    [
        {"asks": ["ping", "roots/list", "sampling/createMessage", "ping"]},
        {"asks": ["ping"], "asks_aside": True},
        {"id_as_text": True},
        {"batches": True},
        {
            "logs": [
                "Listing {now}",
                '{"level": "info", "id": $ID}',
                '{"level": "warn", "id": $ID, "error": "slow"}',
                '{"jsonrpc": "2.0", "method": "notifications/message"}',
                '{"jsonrpc": "2.0", "method": ["odd"]}',
                '{"jsonrpc": "2.0", "id": 999, "result": {"tools": []}}',
                "[{}, 1]",
            ]
        },
    ],
    ids=lambda settings: " ".join(settings),
)
async def test_what_comes_before_a_reply_does_not_change_it(transport, settings):
    listing = await listing_of(transport, **settings)
    assert (listing.server.transport, names(listing.tools)) == (transport, "ab")


async def test_a_stream_that_ends_before_its_reply_is_resumed():
    assert names((await listing_of("streamable-http", postpones=True)).tools) == "ab"


@pytest.mark.parametrize("status", [200, 400, 404, 405, 501])
async def test_sse_is_tried_however_the_server_takes_a_post(status):
    assert names((await listing_of("sse", post_status=status)).tools) == "ab"


@pytest.mark.parametrize("reaction", ["hang", "exit"])
async def test_a_server_that_cannot_take_discovery_is_started_again(reaction):
    with address("stdio", {"on_discovery": reaction}) as command:
        assert names((await listing_at(command, timeout=2)).tools) == "ab"


async def test_a_download_may_take_longer_than_the_timeout(tmp_path):
    with address("stdio", {"start_seconds": 7}) as (python, *arguments):
        (tmp_path / "npx").symlink_to(python)
        listing = await listing_at((str(tmp_path / "npx"), *arguments), timeout=2)
    assert names(listing.tools) == "ab"
