"""An MCP server on stdio that asks a scripted site on loopback for each reply: `relay.py PORT`.

So the script sees each check, and decides what it meets. An empty answer makes this program hang.
"""

import socket
import sys
import time
from itertools import takewhile


def ask(port, line):
    with socket.create_connection(("127.0.0.1", port)) as site, site.makefile("rb") as answer:
        site.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(line), line))
        headers = dict(each.partition(b":")[::2] for each in takewhile(bytes.strip, answer))
        return answer.read(int(headers[b"Content-Length"]))


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        if reply := ask(int(sys.argv[1]), line):
            print(reply.decode(), flush=True)
        else:
            time.sleep(600)
