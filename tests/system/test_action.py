"""The action on a runner that has only Python, so that it installs from the package index."""

import os
import shutil
import sys
from pathlib import Path

from tests.support.action import run_action
from tests.support.stdio_servers import offer, server_table


def test_it_installs_itself_and_brings_uv_but_not_its_own_python(monitor, tmp_path_factory):
    path = f"{Path(sys.executable).resolve().parent}:/usr/bin:/bin"
    listing, seen = monitor.folder / "tools.json", monitor.folder / "seen"
    server = offer(listing, "ab")
    script = f'command -v python3 >"{seen}"; uvx --version >>"{seen}"; exec "$@"'
    monitor.configure(server_table("files", ["sh", "-c", script, "sh", *server]))
    assert monitor.run("lock").returncode == 0
    seen.unlink()

    env = os.environ | {"RUNNER_TEMP": str(tmp_path_factory.mktemp("runner")), "PATH": path}
    done = run_action(monitor.folder, env, {})
    assert (done.code, done.outputs["verdict"]) == (0, "pass"), done.log
    python, uvx = seen.read_text().splitlines()
    assert python == shutil.which("python3", path=path)
    assert uvx.startswith("uvx ")
    offer(listing, "a")
    assert run_action(monitor.folder, env, {}).code == 1
