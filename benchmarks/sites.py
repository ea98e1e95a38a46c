"""Any number of conformant sites, served by one nginx. Each has a loopback address of its own.

The address also says how a site behaves: 127.1.0.0 and up is the plain kind, and the other kinds
have their own ranges.
"""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import Enum
from ipaddress import IPv4Address
from pathlib import Path
from string import Template

import click
import trustme

from tests.support import sites as documents

_BODY_BYTES = 990_000
#: What a browser gets: 30 kB, and never the same twice.
_HOME_PAGE = (
    '<!doctype html><meta name="robots" content="index, follow"><meta name="csrf" content="NOW">'
    + '<li><a href="/docs/start.md">Tea, and how to brew it</a></li>\n' * 500
)


class Kind(Enum):
    """The value is the first address of the kind's range, as nginx.conf has it."""

    PLAIN = "127.1.0.0"
    #: Its manifests hang while `Sites.hang` is in force.
    FRAGILE = "127.64.0.0"
    #: The JSON and the HTML of its resource, and its asserted body, carry the time.
    STAMPED = "127.96.0.0"
    #: Its JSON is as large as Surface allows, and dear to parse, and never the same twice.
    HOSTILE = "127.112.0.0"
    #: It has no manifests, only the `robots.txt`, `llms.txt` and home page that every kind has.
    CONTENT = "127.128.0.0"


def program(name: str) -> str:
    if path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return path
    raise click.ClickException(f"{name} is not installed; on Debian: apt install {name}")


class Sites:
    def __init__(self, folder: Path, ports: dict[str, int]) -> None:
        self._folder, self._ports = folder, ports
        self._authority = trustme.CA()
        self.ca_file = folder / "ca.pem"
        self._authority.cert_pem.write_to_path(self.ca_file)

    def origins(self, count: int, scheme: str = "http", kind: Kind = Kind.PLAIN) -> list[str]:
        addresses = [str(IPv4Address(kind.value) + number + 1) for number in range(count)]
        if scheme == "https":
            for address in addresses:
                self._certify(address)
        return [f"{scheme}://{address}:{self._ports[scheme]}" for address in addresses]

    def _certify(self, host: str) -> None:
        path = self._folder / f"{host}.pem"
        if not path.exists():
            self._authority.issue_cert(host).private_key_and_cert_chain_pem.write_to_path(path)

    def publish(self, file: Path, *, has_etag: bool) -> tuple[str, str]:
        """Serve a file in place of the one before. Returns an origin of its own, and the path."""
        name = "tagged.json" if has_etag else "untagged.json"
        shutil.copy(file, self._folder / "next.json")
        (self._folder / "next.json").replace(self._folder / name)
        return self.origins(1, kind=Kind.STAMPED)[0], f"/{name}"

    def hang(self) -> None:
        """From now on, a request for a fragile site's manifest gets no answer."""
        (self._folder / "hang").touch()


@contextmanager
def serve(folder: Path) -> Iterator[Sites]:
    folder.mkdir()
    with ExitStack() as stack:
        http, https, silent = (stack.enter_context(_loopback_listener()) for _ in range(3))
        ports = {"http": _port(http), "https": _port(https), "silent": _port(silent)}
        sites = Sites(folder, ports)
        (folder / "hostile.json").write_text(_hostile_json())
        (folder / "home.html").write_text(_HOME_PAGE)
        (folder / "nginx.conf").write_text(_configuration(folder, ports))
        # nginx cannot bind to a device itself, but takes over the sockets that $NGINX names.
        nginx = subprocess.Popen(
            [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"],
            env={"NGINX": f"{http.fileno()};{https.fileno()};"},
            pass_fds=(http.fileno(), https.fileno()),
        )
        stack.callback(nginx.wait)
        stack.callback(nginx.terminate)
        yield sites


def _loopback_listener() -> socket.socket:
    """Listens at every address of 127.0.0.0/8, and cannot be reached from another machine."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    listener.setblocking(False)
    listener.bind(("0.0.0.0", 0))
    listener.listen(4096)
    return listener


def _port(listener: socket.socket) -> int:
    return listener.getsockname()[1]


def _configuration(folder: Path, ports: dict[str, int]) -> str:
    manifest = "{origin}" + documents.SURFACE_MANIFEST
    bodies = {
        "surface": documents.surface_manifest(),
        "probe": documents.probe_routes()[0]["json"],
        "refusal": documents.problem(406, "not_acceptable", "retry", "{origin}/"),
        "missing": documents.problem(404, "route_not_found", "discover", manifest),
    }
    texts = {
        name: json.dumps(body).replace("$", "${dollar}").replace("{origin}", "$scheme://$http_host")
        for name, body in bodies.items()
    }
    template = _Placeholders(Path(__file__).with_name("nginx.conf").read_text())
    return template.substitute(folder=folder, **ports, **texts)


class _Placeholders(Template):
    delimiter = "@"  # A dollar is nginx's own.


def _hostile_json() -> str:
    """Arrays by the hundred thousand, deeper than a recursive parser can follow."""
    arrays = ",".join(["[1]"] * (_BODY_BYTES // 4))
    nested = "[" * 1_023 + arrays + "]" * 1_023
    return f'{{"schema_version": "shop/1", "at": "NOW", "items": {nested}}}'
