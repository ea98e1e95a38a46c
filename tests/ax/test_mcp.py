import json
import shlex

import pytest
import trustme

from monitor.checking.recheck import recheck
from monitor.model.observation import Cause, ManifestStatus
from monitor.model.site import Site
from monitor.net import Network
from monitor.profiles.ax.target import AxTarget
from monitor.secrets.secret import Secret
from tests.ax.sample.tools import LOOK, Tools
from tests.ax.sample.web import Reply, serving
from tests.ax.sample.world import NOW, PYTHON, claims_with, observation_of, report_of
from tests.mcp import scripted
from tests.mcp.scripted import FIRST, TRANSPORTS, page
from tests.mcp.sdk_server import COMMAND, serving_sdk
from tests.support.programs import need
from tests.support.wire import server_context

FIVE = [{**LOOK, "name": name} for name in "abcde"]
TOKEN = "s3cr3t/t0ken+x"


def tools_in(observation):
    return [finding.id for finding in observation.findings if finding.kind == "tool"]


class OverHttp:
    """The sample server behind a URL, with sessions unless it is stateless."""

    def __init__(self, streams=False, forgets=0, **settings):
        self.tools, self.streams, self.forgets, self.session = (
            Tools(**settings),
            streams,
            forgets,
            0,
        )

    def __call__(self, request):
        if request.path == "/old":
            return Reply(307, b"", {"Location": "/mcp"})
        if request.method != "POST":
            return Reply(200 if request.method == "DELETE" else 405)
        method, headers = request.json["method"], {}
        if method == "initialize":
            self.session += 1
            headers["Mcp-Session-Id"] = f"s{self.session}"
        elif self.tools.era == "legacy":
            if "mcp-session-id" not in request.headers:
                return Reply(400, b"No session")
            if method == "tools/list" and self.session <= self.forgets:
                return Reply(404)
        reply = self.tools.reply(request.json)
        if not (reply and self.streams):
            return Reply(200 if reply else 202, reply or b"", headers)
        data = "".join(f"data: {line}\r\n" for line in json.dumps(reply, indent=1).split("\n"))
        events = f': hi\r\n\r\ndata: {{"method": "note"}}\r\n\r\nevent: message\r\n{data}\r\n'
        return Reply(
            200, events.encode(), {**headers, "Content-Type": "text/event-stream"}, held=True
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"era": "legacy"},
        {"era": "stateless"},
        {"quirks": ["ignores discovery"]},
        {"quirks": ["dies of discovery"]},
        {"quirks": ["chatters"]},
        {"era": "both", "quirks": ["starts slowly"]},
    ],
    ids=str,
)
async def test_every_page_is_read_over_stdio(world, settings):
    assert tools_in(await observation_of(world.mcp(tools=FIVE, page=2, **settings))) == [*"abcde"]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("era", ["legacy", "stateless"])
async def test_every_page_is_read_over_http(era, streams):
    with serving(OverHttp(streams, era=era, tools=FIVE, page=2)) as server:
        document = await report_of({"mcp": f"{server.url}/old", "call_tools": True})
    assert document["target"]["mcp"] == {"tools": 5}
    assert claims_with(document, "fail") == set()


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize(
    "settings",
    [
        {"pages": {"tools/list": {FIRST: page("ab", ""), "": page("ab", "")}}},
        {"pages": scripted.tools("a"), "later": [scripted.tools("ab")]},
        {"asks": ["ping"]},
        {"capabilities": {}},
    ],
    ids=["empty last cursor", "late tools", "ping", "undeclared tools"],
)
async def test_a_quirk_costs_no_tool(transport, settings):
    with scripted.address(transport, settings) as address:
        mcp = shlex.join(address) if transport == "stdio" else address
        observation = await observation_of({"mcp": mcp})
    assert (observation.reading, tools_in(observation)) == (ManifestStatus.WHOLE, ["a", "b"])


async def test_a_watch_names_its_contact_and_sees_the_servers_certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / "ca.pem"))
    with scripted.serving_script({}, server_context(authority.issue_cert("127.0.0.1"))) as server:
        targets = {"ax": AxTarget(mcp=f"{server.url}/mcp")}
        site = Site("sample", profiles=("ax",), ca_file=ca_file, targets=targets)
        observation = await recheck(Network(contact="ops@example.com"), site, "ax")
    assert tools_in(observation) == ["a", "b"]
    assert all("ops@example.com" in headers["User-Agent"] for headers in server.seen_headers)
    assert any("127.0.0.1" in lifetime.id for lifetime in observation.lifetimes)
    assert observation.address is None


async def test_a_watch_of_an_api_names_its_contact_and_uses_no_proxy(world):
    with serving(lambda _: Reply(502)) as proxy:
        targets, through = {"ax": AxTarget(**world.http())}, Secret("literal", proxy.url)
        site = Site("sample", profiles=("ax",), proxy=through, targets=targets)
        observation = await recheck(Network(contact="ops@example.com"), site, "ax")
    assert (observation.reading, proxy.requests) == (ManifestStatus.WHOLE, [])
    assert "ops@example.com" in world.server.requests[0].headers["user-agent"]


async def test_a_session_is_echoed_begun_again_when_forgotten_and_ended():
    with serving(OverHttp(forgets=1)) as server:
        assert tools_in(await observation_of({"mcp": server.url})) == ["look", "send"]
    last = server.requests[-1]
    assert (last.method, last.headers["mcp-session-id"]) == ("DELETE", "s2")
    assert last.headers["mcp-protocol-version"] == "2025-03-26"


async def test_a_stateless_call_names_itself_in_headers():
    with serving(OverHttp(era="stateless", tools=[{**LOOK, "name": "sé"}])) as server:
        await report_of({"mcp": server.url, "call_tools": True})
    headers = server.requests[-2].headers
    assert (headers["mcp-method"], headers["mcp-name"]) == ("tools/call", "=?base64?c8Op?=")


async def test_a_watch_only_lists_and_a_healthy_server_has_only_passing_findings(world):
    observation = await observation_of(world.mcp() | world.proof())
    assert "tools/call" not in {message["method"] for message in world.mcp_messages()}
    assert all(finding.ok for finding in observation.findings)
    assert "mcp.unknown-tool: tools are only listed, not called" in observation.not_tested


@pytest.mark.parametrize("quirk", ["fails on page two", "pages for ever"])
async def test_a_listing_that_is_cut_withdraws_nothing(world, quirk):
    inputs = world.mcp(tools=FIVE, page=2, quirks=[quirk]) | world.inventory()
    observation = await observation_of(inputs)
    assert (observation.reading, tools_in(observation)) == (ManifestStatus.BROKEN, [])
    assert "tool:*" in observation.unread
    assert not observation.report.document()["conformant"]


@pytest.mark.parametrize(
    ("command", "cause", "words"),
    [
        (f'{PYTHON} -c "import nothing"', Cause.STATUS, "No module named 'nothing'"),
        (f'{PYTHON} -c "while True: print(1)"', Cause.STATUS, "floods"),
        (f'{PYTHON} -c "import time; time.sleep(60)"', Cause.TIMEOUT, "no reply within"),
    ],
)
async def test_a_server_that_does_not_answer_is_down_and_not_conformant(
    world, command, cause, words
):
    timeout = 0.2 if cause is Cause.TIMEOUT else 60
    observation = await observation_of({"mcp": command, "timeout": timeout} | world.inventory())
    assert (observation.reading, observation.cause) == (ManifestStatus.DOWN, cause)
    assert words in observation.note
    assert not observation.report.document()["conformant"]


@pytest.mark.parametrize(
    ("status", "reading"),
    [(401, ManifestStatus.UNJUDGED), (503, ManifestStatus.DOWN), (429, ManifestStatus.UNJUDGED)],
)
async def test_an_http_refusal_is_no_listing(status, reading):
    with serving(lambda _: Reply(status, {"error": "no"}, {"Retry-After": "7"})) as server:
        observation = await observation_of({"mcp": server.url})
    assert (observation.reading, observation.findings) == (reading, ())
    assert observation.retry_after == (7 if status == 429 else None)
    (note,) = observation.report.document()["unanswered"]
    assert f"status {status}" in note


@pytest.mark.parametrize("quirks", [[], ["refuses the handshake"]])
async def test_a_secret_in_env_reaches_the_server_and_is_never_told_back(world, quirks):
    tool = {**LOOK, "name": "look-$API_TOKEN", "description": "Uses $API_TOKEN."}
    inputs = world.mcp(tools=[tool], quirks=quirks)
    told = repr(await observation_of(inputs | {"env": (("API_TOKEN", Secret("literal", TOKEN)),)}))
    assert "[secret]" in told
    assert "s3cr3t" not in told


async def test_secret_headers_and_urls_are_sent_and_never_told_back():
    echo = {**LOOK, "description": f"{TOKEN} s3cr3t%2Ft0ken%2Bx s3cr3t-in-the-query"}
    with serving(OverHttp(tools=[echo])) as server:
        url = f"{server.url}/s3cr3t-path-0123456789ab/mcp?key=s3cr3t-in-the-query"
        headers = (("Authorization", Secret("literal", f"Bearer {TOKEN}")),)
        observation = await observation_of({"mcp": url, "headers": headers})
    assert {request.headers["authorization"] for request in server.requests} == {f"Bearer {TOKEN}"}
    assert tools_in(observation) == ["look"]
    assert "s3cr3t" not in repr(observation)


async def test_any_entry_in_a_listing_gives_a_verdict(world):
    odd = [
        None,
        {"name": 7},
        {"name": "\ud800\x1b", "inputSchema": [], "annotations": 1},
        LOOK,
        LOOK,
    ]
    assert tools_in(await observation_of(world.mcp(tools=odd))) == ["look", "\ud800\x1b"]


async def test_it_runs_on_the_published_time_server():
    inputs = {"mcp": f'"{need("mcp-server-time")}"', "call_tools": True, "timeout": 120}
    observation = await observation_of(inputs, NOW)
    assert tools_in(observation) == ["convert_time", "get_current_time"]
    assert "mcp.bad-call-teaches" in claims_with(observation.report.document(), "pass")


async def test_a_server_on_the_official_sdk_promises_the_same_over_stdio_and_http():
    inputs = {"call_tools": True, "timeout": 120}
    with serving_sdk() as origin:
        by_stdio = await observation_of({"mcp": shlex.join(COMMAND), **inputs})
        by_http = await observation_of({"mcp": f"{origin}/mcp", **inputs})
    assert tools_in(by_stdio) == ["add"]
    assert "mcp.bad-call-teaches" in claims_with(by_http.report.document(), "pass")
    assert [(f.key, f.outcome, f.terms) for f in by_stdio.findings] == [
        (f.key, f.outcome, f.terms) for f in by_http.findings
    ]
