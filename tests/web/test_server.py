import signal
import socket
import sqlite3
from contextlib import ExitStack, closing

import pytest

from monitor.errors import OperatorError
from monitor.web.server import MOST_CONNECTIONS, bind


def connect(world):
    return socket.create_connection(("127.0.0.1", world.monitor.port), timeout=20)


def test_a_port_in_use_is_one_line_that_names_the_fix():
    with bind(("127.0.0.1", 0)) as first, pytest.raises(OperatorError) as refused:
        bind(first.getsockname())
    assert "already in use" in str(refused.value)
    assert "[monitor] listen" in str(refused.value)


def test_an_address_that_cannot_be_is_one_line():
    with pytest.raises(OperatorError, match=r"^cannot listen on .*\[monitor\] listen$"):
        bind(("x" * 70, 80))


def test_the_port_is_free_at_once_after_a_kill(world):
    world.start()
    with connect(world):
        world.monitor.stop(signal.SIGKILL)
    world.monitor.start()
    assert world.get("/healthz").status_code == 200


def test_it_stops_cleanly_with_requests_half_sent_or_still_running(world):
    world.start()
    world.sites["shop"].routes = [{"delay": 60}]
    head = (
        "POST /api/sites/shop/recheck HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {world.token}\r\nContent-Length: "
    )
    with ExitStack() as stack:
        for sent in ("", "GET / HT", head + "9\r\n\r\nx", head + "0\r\n\r\n"):
            stack.enter_context(connect(world)).sendall(sent.encode())
        world.get("/api/watches")
        assert world.monitor.stop() == 0
    assert "ERROR" not in world.monitor.log.upper()


def test_silent_clients_are_dropped_to_make_room(fleet):
    with ExitStack() as stack:
        silent = [stack.enter_context(connect(fleet)) for _ in range(MOST_CONNECTIONS + 20)]
        with connect(fleet) as client:
            client.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            assert client.recv(100).startswith(b"HTTP/1.1 200")
        silent[0].settimeout(10)
        assert silent[0].recv(1) == b""


def test_a_whole_url_as_the_target_is_routed_by_its_path(fleet):
    with connect(fleet) as client:
        client.sendall(b"GET http://localhost/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 200")


def test_a_head_that_never_ends_is_cut_off(fleet):
    with connect(fleet) as client:
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + b"x" * 70_000)
        assert client.recv(100).startswith(b"HTTP/1.1 400")


def test_a_locked_database_is_still_read_and_an_action_gets_a_503(world):
    world.start()
    with closing(sqlite3.connect(world.monitor.database, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert world.get("/").status_code == 200
        refused = world.act("shop", "silence")
    assert (refused.status_code, refused.json()["code"]) == (503, "database_unavailable")
    assert "locked" in refused.json()["detail"]
