"""Building an image with buildah, and running it as Docker would, without an engine.

A container has its own processes, a network with only loopback, and a read-only root.
"""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.support.daemon import wait_until
from tests.support.programs import need


class Image(NamedTuple):
    config: dict
    root: Path


class Buildah:
    def __init__(self, folder):
        self._folder = folder
        storage = ["--root", folder / "storage", "--runroot", folder / "run"]
        self._command = [need("buildah"), "--storage-driver", "overlay", *storage]

    def __call__(self, *arguments):
        return _with_own_mounts(*self._command, *arguments)

    def unpack(self, name):
        root, container = self._folder / name, self("from", "--pull-never", name)
        copy = 'cp --archive "$("$@")" "$0"'
        _with_own_mounts("sh", "-c", copy, root, *self._command, "mount", container)
        return Image(json.loads(self("inspect", "--type", "image", name))["Docker"]["config"], root)


def _with_own_mounts(*command):
    env = os.environ | {"BUILDAH_ISOLATION": "chroot"}
    words = [need("unshare"), "--mount", *command]
    done = subprocess.run(words, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


class Container:
    """`docker run`. `mounts` maps a path inside to one outside, and `volumes` keeps its volumes."""

    def __init__(self, image, volumes, *arguments, env=None, mounts=None, user=None, workdir=None):
        self._config = config = image.config
        variables = [*config["Env"], *(f"{name}={value}" for name, value in (env or {}).items())]
        self._env = ["/usr/bin/env", "-i", *variables]
        uid, _, gid = (user or config["User"]).partition(":")
        self._user = ["--setuid", uid, "--setgid", gid or "0"]

        root = image.root
        binds = {f"/dev/{name}": f"/dev/{name}" for name in ("null", "zero", "random", "urandom")}
        for path in config["Volumes"]:
            binds[path] = volumes / path.strip("/").replace("/", "-")
            if not binds[path].exists():
                subprocess.run(["cp", "--archive", f"{root}{path}", binds[path]], check=True)
        steps = [
            [need("ip"), "link", "set", "lo", "up"],
            ["mount", "--bind", "-o", "ro", root, root],
            ["mount", "-t", "proc", "proc", root / "proc"],
            ["mount", "-t", "tmpfs", "tmpfs", root / "tmp"],
            *(["mount", "--bind", v, f"{root}{k}"] for k, v in (binds | (mounts or {})).items()),
            [
                *("exec", "unshare", "--root", root, "--wd", workdir or config["WorkingDir"]),
                *(*self._user, *self._env, *config["Entrypoint"]),
                *(arguments or config["Cmd"] or ()),
            ],
        ]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        self._log = volumes / f"{id(self)}.log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                ["unshare", "--mount", "--net", "--pid", "--fork", "sh", "-ec", script],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process.poll() is None:
            self.kill(signal.SIGKILL)
        self._process.wait()
        print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def wait(self):
        return self._process.wait(120)

    def kill(self, number=signal.SIGTERM):
        os.kill(self._first_process(), number)

    def exec(self, *command):
        enter = ["nsenter", "--target", str(self._first_process()), "--mount", "--net", "--pid"]
        words = [*enter, "--root", "--wd", *self._user, *self._env, *command]
        return subprocess.run(words, capture_output=True, text=True, timeout=120)

    def health(self):
        kind, *command = self._config["Healthcheck"]["Test"]
        return self.exec(*(command if kind == "CMD" else ["/bin/sh", "-c", *command]))

    def wait_until_healthy(self):
        wait_until(lambda: self.health().returncode == 0, "the health check to pass")

    def _first_process(self):
        """Its id as we see it, once it has entered the image."""

        def entered():
            assert self._process.poll() is None, f"the container exited: {self.log}"
            pid = self._process.pid
            found = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, text=True)
            child = found.stdout.strip()
            return child and Path(f"/proc/{child}/root").readlink() != Path("/") and int(child)

        return wait_until(entered, "the container to start")
