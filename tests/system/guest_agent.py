"""Runs in the guest: takes shell commands from the second serial port, and receives webhooks."""

import json
import os
import subprocess
import threading
import tty
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Webhooks(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with Path("/var/log/webhooks").open("a") as log:
            print(json.dumps(body), file=log)
        self.send_response(204)
        self.end_headers()


threading.Thread(target=HTTPServer(("127.0.0.1", 9000), Webhooks).serve_forever).start()
port = os.open("/dev/ttyS1", os.O_RDWR | os.O_NOCTTY)
tty.setraw(port)
with os.fdopen(port, "rb") as requests, os.fdopen(port, "wb") as answers:
    answers.write(b'"ready"\n')
    answers.flush()
    for line in requests:
        done = subprocess.run(
            ["bash", "-ec", json.loads(line)],
            user="admin",
            group="admin",
            cwd="/home/admin/checkout",
            env={"HOME": "/home/admin", "PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"},
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        answers.write(json.dumps([done.returncode, done.stdout]).encode() + b"\n")
        answers.flush()
