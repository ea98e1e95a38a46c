"""Setting up all that the demo needs, and leaving nothing behind."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from monitor.demo.servers import Receiver, Shop, Tickets, serving

#: It guards only the sample sites, on loopback.
TOKEN = "demo"
_CONFIG = """\
[monitor]
database = "demo.db"
listen = "127.0.0.1:0"
token = "{token}"

[defaults]
interval = "1s"
retry = "1s"

[[site]]
name = "shop"
url = "{shop}"
profiles = ["probe"]

[[site]]
name = "tickets"
mcp = {{ url = "{tickets}/mcp" }}

[[webhook]]
name = "ops"
url = "{receiver}"
"""


@dataclass(frozen=True)
class Stage:
    shop: Shop
    tickets: Tickets
    receiver: Receiver
    daemon: subprocess.Popen[bytes]
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "demo.db"

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(encoding="utf-8")

    @property
    def url(self) -> str:
        """Of the daemon's pages, on the port that it chose. Empty until it listens."""
        return "".join(re.findall(r"serving on (http://[\d.:]+)", self.log))


@contextmanager
def staged() -> Iterator[Stage]:
    shop, tickets, receiver = Shop(), Tickets(), Receiver()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="xenia-demo-")))
        text = _CONFIG.format(
            token=TOKEN,
            shop=stack.enter_context(serving(shop)),
            tickets=stack.enter_context(serving(tickets)),
            receiver=stack.enter_context(serving(receiver)),
        )
        (folder / "sites.toml").write_text(text, encoding="utf-8")
        log = stack.enter_context((folder / "log").open("wb"))
        command = [sys.executable, "-m", "monitor", "--config", "sites.toml"]
        daemon = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log))
        stack.callback(daemon.terminate)
        yield Stage(shop, tickets, receiver, daemon, folder)
