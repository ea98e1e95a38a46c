import socket
import sys

import pytest

from monitor.mcp import Problem, ServerError
from monitor.model.observation import Cause
from tests.ax.sample.web import Reply, serving
from tests.mcp.kit import listing_at, listing_of
from tests.mcp.scripted import error


def python(script):
    return sys.executable, "-S", "-c", script


NPX_FAILS = """exec >&2
echo npm error code ETARGET
echo npm error notarget No matching version found for notes@99.
echo npm error notarget In most cases, a version does not exist.
echo npm error A complete log of this run can be found in: debug-0.log
exit 1"""


async def failure_at(where, timeout=None, **options):
    with pytest.raises(ServerError) as raised:
        await listing_at(where, timeout, **options)
    assert "\n" not in raised.value.observed
    return raised.value


@pytest.mark.parametrize(
    ("command", "problem", "words"),
    [
        (("no-such-server", "-y"), Problem.MISSING_PROGRAM, "no-such-server could not be started"),
        (("sh", "-c", "no-such-server"), Problem.MISSING_PROGRAM, "Install it"),
        (python("import nothing"), Problem.DOWN, "No module named 'nothing'"),
        (("sh", "-c", NPX_FAILS), Problem.DOWN, "No matching version found for notes@99"),
        (python("while True: print('{')"), Problem.DOWN, "floods"),
        (python("while True: print('a' * 9999, end='')"), Problem.DOWN, "16 MiB"),
        (python("print('usage: tool')"), Problem.NOT_MCP, "exit 0"),
    ],
)
async def test_a_command_that_gives_no_listing_says_why(command, problem, words):
    failure = await failure_at(command)
    assert failure.problem is problem
    assert words in f"{failure.observed} {failure.fix}"


async def test_silence_and_a_closed_port_have_their_causes():
    assert (await failure_at(python("input(); input(); input()"), 0.3)).cause is Cause.TIMEOUT
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        assert (await failure_at(url, 0.3)).cause is Cause.TIMEOUT
    failure = await failure_at(url)
    assert (failure.problem, failure.cause) == (Problem.DOWN, Cause.REFUSED)


OAUTH = {"WWW-Authenticate": 'Bearer resource_metadata="http://127.0.0.1/meta"'}
RPC = {"jsonrpc": "2.0", "id": None}


@pytest.mark.parametrize(
    ("reply", "problem", "words"),
    [
        (Reply(401), Problem.SIGN_IN, "headers = { Authorization"),
        (Reply(401, b"", OAUTH), Problem.SIGN_IN, "run `xenia-monitor login NAME`"),
        (Reply(403, RPC | error(-32000)), Problem.SIGN_IN, "status 403"),
        (Reply(403, b"", {"cf-mitigated": "challenge"}), Problem.DOWN, "bot challenge"),
        (Reply(429), Problem.RATE_LIMITED, "less often"),
        (Reply(500), Problem.DOWN, "status 500"),
        (Reply(503, RPC | error(-32000)), Problem.DOWN, "status 503"),
        (Reply(200, RPC | error(-32603, "No database")), Problem.DOWN, "No database"),
        (Reply(200, RPC | error(-32601)), Problem.NOT_MCP, "initialize gave an error"),
        (Reply(200, b"<html>"), Problem.NOT_MCP, "Check the URL"),
        (Reply(200, {"status": "ok"}), Problem.NOT_MCP, "status 200"),
        (Reply(404, {"error": {"message": "Not found"}}), Problem.NOT_MCP, "status 404"),
    ],
)
async def test_a_url_that_gives_no_listing_says_why(reply, problem, words):
    with serving(lambda _: reply) as server:
        failure = await failure_at(server.url)
    assert failure.problem is problem
    assert words in f"{failure.observed} {failure.fix}"


async def test_a_sign_in_is_noticed_on_the_stream_of_an_sse_server():
    with serving(lambda request: Reply(401 if request.method == "GET" else 405)) as server:
        failure = await failure_at(server.url, headers={"X-Api-Key": "has-expired"})
    assert failure.problem is Problem.SIGN_IN
    assert "refused the credentials" in f"{failure.observed} {failure.fix}"


async def test_a_sign_in_is_noticed_after_an_open_handshake():
    def answer(request):
        if request.json and request.json["method"] == "initialize":
            return Reply(200, RPC | {"id": request.json["id"], "result": {}})
        return Reply(401)

    with serving(answer) as server:
        assert (await failure_at(server.url)).problem is Problem.SIGN_IN


async def test_an_sse_endpoint_on_another_origin_gets_no_request():
    with serving(lambda _: Reply(202)) as other, pytest.raises(ServerError, match="another origin"):
        await listing_of("sse", endpoint=other.url)
    assert other.requests == []
