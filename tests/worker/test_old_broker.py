"""Redis before 7 has no BLMPOP, so no result would ever arrive."""

import socketserver
import threading

import pytest

from tests.support.daemon import Monitor, site_table


class _Redis6(socketserver.StreamRequestHandler):
    def handle(self):
        while header := self.rfile.readline():
            command, *_ = [self._word() for _ in range(int(header[1:]))]
            self.wfile.write(self.server.answers.get(command.upper(), b"+OK\r\n"))

    def _word(self):
        return self.rfile.read(int(self.rfile.readline()[1:]) + 2)[:-2]


SAYS_IN_INFO = {b"INFO": b"$21\r\nredis_version:6.2.6\r\n\r\n"}
SAYS_IN_HELLO = {b"INFO": b"-NOPERM no\r\n", b"HELLO": b"*2\r\n$7\r\nversion\r\n$5\r\n6.2.6\r\n"}


@pytest.mark.parametrize(
    ("arguments", "answers"),
    [([], SAYS_IN_INFO), (["--once"], SAYS_IN_INFO), (["worker"], SAYS_IN_HELLO)],
    ids=["daemon", "once", "worker"],
)
def test_redis_6_is_refused_by_name(tmp_path, arguments, answers):
    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Redis6) as server,
        Monitor(tmp_path) as monitor,
    ):
        server.answers, server.daemon_threads = answers, True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"redis://127.0.0.1:{server.server_address[1]}"
        monitor.configure(site_table("http://127.0.0.1:9"), broker=url)
        done = monitor.run(*arguments)
        server.shutdown()
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "is Redis 6.2.6, and workers need Redis 7" in line
