"""An agent that the official SDK serves changes under the running daemon."""

import socket
import threading

import pytest
import uvicorn
from a2a.compat.v0_3.conversions import to_compat_agent_card
from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.support.daemon import site_table, wait_until, webhook_table


def agent_card(*versions, skills=("book", "cancel"), scopes=("read",), version="1.0.0"):
    flows = {"clientCredentials": {"tokenUrl": "https://id.example/token", "scopes": {"read": "R"}}}
    interface = {"url": "https://agent.example/a2a", "protocolBinding": "JSONRPC"}
    card = {
        "name": "Hotel",
        "description": "Rooms.",
        "version": version,
        "supportedInterfaces": [interface | {"protocolVersion": each} for each in versions],
        "capabilities": {"streaming": True, "extendedAgentCard": True},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "securitySchemes": {
            "oauth": {"oauth2SecurityScheme": {"flows": flows}},
            "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}},
        },
        "securityRequirements": [
            {"schemes": {"oauth": {"list": list(scopes)}}},
            {"schemes": {"key": {}}},
        ],
        "skills": [{"id": s, "name": s, "description": "Does it.", "tags": ["a"]} for s in skills],
    }
    return ParseDict(card, AgentCard())


@pytest.fixture
def agent():
    """Assign `agent.router.routes` to deploy another version."""
    app = Starlette()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app.state.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_until(lambda: server.started)
        yield app
        server.should_exit = True
        thread.join()


def deploy_0_3_shape(agent, card):
    answer = JSONResponse(to_compat_agent_card(card).model_dump(mode="json", exclude_none=True))
    agent.router.routes = [Route("/.well-known/agent.json", answer)]


def test_an_upgrade_to_1_0_alerts_nobody_and_each_loss_is_told_once(agent, monitor, receiver):
    def deploy(card):
        agent.router.routes = create_agent_card_routes(card)
        monitor.wait_for_checks(4)

    deploy_0_3_shape(agent, agent_card("0.3.0"))
    monitor.configure(site_table(agent.state.origin, profiles=["a2a"]), webhook_table(receiver.url))
    monitor.start()
    monitor.wait_for_state("passing")

    deploy(agent_card("1.0", "0.3"))
    assert receiver.events() == []

    deploy(agent_card("1.0", "0.3", skills=["book"], version="2.0.0"))
    deploy(agent_card("1.0", skills=["book"], version="2.0.0"))
    deploy(agent_card("1.0", skills=["book"], version="2.0.0", scopes=["read", "pay"]))
    receiver.wait_for(3, "incident.opened")
    incidents = monitor.json("incidents")
    assert [[f"{c['id']} {c['change']}" for c in each["changes"]] for each in incidents] == [
        ["cancel withdrawn"],
        ["JSONRPC weakened"],
        ["card weakened", "book weakened"],
    ]
    assert (
        incidents[0]["summary"] == "shop (1.0.0 → 2.0.0): skill cancel withdrawn (not in the card)"
    )

    deploy(agent_card("1.0", "0.3"))
    assert len(receiver.wait_for(3, "incident.resolved")) == 3
    assert len(receiver.events("incident.opened")) == 3
