"""What the tests of the units and of the image share: a Debian tree, and wheels to install from.

Downloads are kept in .system-cache, or in $SYSTEM_TEST_CACHE. Delete it to get newer packages.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.programs import ROOT, need

CACHE = Path(os.environ.get("SYSTEM_TEST_CACHE") or ROOT / ".system-cache").resolve()
PACKAGES = (
    "ca-certificates,curl,dbus,linux-image-cloud-amd64,procps,python3,python3-venv,redis-server,"
    "sudo,systemd,systemd-sysv,udev"
)
PIP_WHEEL = [sys.executable, "-m", "pip", "wheel", "--quiet", "--disable-pip-version-check"]


def cached(name, inputs, build):
    """The folder that `build` fills, made once for these inputs. Do not write to it."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            build(partial)
            partial.rename(folder)
    return folder


@pytest.fixture(scope="session")
def debian_root():
    """Debian 12 with a kernel, systemd, Python and Redis. Copy it before you change it."""
    if os.geteuid() != 0:
        pytest.skip("building a Debian tree needs root")
    apt = Path("/etc/apt")
    lists = [apt / "sources.list", *sorted(apt.glob("sources.list.d/debian.*"))]
    sources = [path for path in lists if path.suffix in (".list", ".sources") and path.exists()]
    if not any("bookworm" in path.read_text() for path in sources):
        pytest.skip("this machine's apt sources are not those of Debian 12")

    def build(folder):
        # In a mount namespace, so that an interrupted run leaves no /proc or /dev in the tree.
        command = [need("unshare"), "--mount", need("mmdebstrap"), "--mode=root", "--variant=apt"]
        subprocess.run(
            [*command, f"--include={PACKAGES}", "bookworm", folder, *sources], check=True
        )

    return cached("debian", PACKAGES, build)


@pytest.fixture(scope="session")
def wheelhouse(tmp_path_factory):
    """Our wheel, built now, and all that it, the worker extra and a build need, as locked."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = [
        *project["project"]["dependencies"],
        *project["project"]["optional-dependencies"]["worker"],
        *project["build-system"]["requires"],
        "async-timeout",  # redis needs it on Debian's Python 3.11.2, but not on a later one
    ]
    # Without the hashes: pip takes none in a file of constraints.
    pins = re.findall(r"^(\w.*?) \\$", (ROOT / "requirements-dev.txt").read_text(), re.MULTILINE)
    constraints = tmp_path_factory.mktemp("pins") / "constraints.txt"
    constraints.write_text("\n".join(pins))

    def build(folder):
        subprocess.run([*PIP_WHEEL, "-w", folder, "-c", constraints, *wanted], check=True)

    folder = tmp_path_factory.mktemp("wheelhouse")
    shutil.copytree(cached("wheels", (wanted, pins), build), folder, dirs_exist_ok=True)
    offline = ["--no-index", "--find-links", folder]
    subprocess.run([*PIP_WHEEL, "-w", folder, "--no-deps", *offline, ROOT], check=True)
    folder.chmod(0o755)
    return folder
