"""Setting up all that the demo needs, and leaving nothing behind."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from monitor.demo.servers import Receiver, Shop, serving

_CONFIG = """\
[monitor]
database = "demo.db"
listen = "127.0.0.1:0"

[[site]]
name = "shop"
url = "{shop}"
profiles = ["probe"]
interval = "1s"
retry = "1s"

[[webhook]]
name = "ops"
url = "{receiver}"
"""


@dataclass(frozen=True)
class Stage:
    shop: Shop
    receiver: Receiver
    daemon: subprocess.Popen[bytes]
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "demo.db"

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(encoding="utf-8")


@contextmanager
def staged() -> Iterator[Stage]:
    shop, receiver = Shop(), Receiver()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="xenia-demo-")))
        origins = {"shop": serving(shop), "receiver": serving(receiver)}
        text = _CONFIG.format(**{name: stack.enter_context(each) for name, each in origins.items()})
        (folder / "sites.toml").write_text(text, encoding="utf-8")
        log = stack.enter_context((folder / "log").open("wb"))
        command = [sys.executable, "-m", "monitor", "--config", "sites.toml"]
        daemon = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=log))
        stack.callback(daemon.terminate)
        yield Stage(shop, receiver, daemon, folder)
