"""The real Dockerfile, built and run. The build downloads packages; no container can."""

import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import pytest

from tests.mcp import scripted
from tests.support.daemon import table, wait_until
from tests.support.programs import ROOT, need
from tests.support.stdio_servers import offer, server_table
from tests.system.conftest import cached
from tests.system.containers import Buildah, Container

pytestmark = pytest.mark.timeout(1800)

TOKEN = {"XENIA_MONITOR_TOKEN": "4f1c0b7e9a2d"}
BEARER = ("--header", f"Authorization: Bearer {TOKEN['XENIA_MONITOR_TOKEN']}")
CONFIG = "/etc/xenia-monitor"
QUICK = table("[defaults]", interval=1, retry=0.2)
LOCKED = dict(
    re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements-dev.txt").read_text(), re.MULTILINE)
)
NPM_SERVER = "@modelcontextprotocol/server-memory@2026.8.31"
PYPI_SERVER = f"mcp-server-time=={LOCKED['mcp-server-time']}"
#: What a checkout in use may hold.
PRIVATE = [
    ".env",
    "sites.toml",
    "config/sites.toml",
    "config/xenia-monitor.db",
    "config/docker/monitor.token",
    "monitor/.env",
    "monitor/web/tls.key",
    "monitor/xenia-monitor.db",
    "monitor/xenia-monitor.db-wal",
]


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("building an image needs root")
    folder = tmp_path_factory.mktemp("buildah")
    yield Buildah(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def base(buildah):
    """What the default base is made of, since no registry is asked: a minimal Debian, and Node.

    `debian_root` would not do: its packages would hide one that the Dockerfile forgets.
    """
    dockerfile = (ROOT / "Dockerfile").read_text()
    node, suite = re.search(r"^ARG BASE=node:(\d+)-(\w+)-slim$", dockerfile, re.MULTILINE).groups()

    def build(root):
        debian = [need("mmdebstrap"), "--mode=root", "--variant=minbase", suite, root]
        subprocess.run([need("unshare"), "--mount", *debian], check=True)
        create = [need("micromamba"), "create", "--yes", "--quiet", "--channel", "conda-forge"]
        where = ["--prefix", root / "opt/node", "--relocate-prefix", "/opt/node", "--always-copy"]
        subprocess.run([*create, *where, f"nodejs={node}"], check=True)
        for name in ("node", "npm", "npx"):
            (root / "usr/local/bin" / name).symlink_to(f"/opt/node/bin/{name}")

    container = buildah("from", "scratch")
    buildah("add", container, cached("node", (node, suite), build), "/")
    path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    # The build trusts the authorities that this machine does, in case it is behind a proxy.
    buildah("add", container, os.path.realpath(ssl.get_default_verify_paths().cafile), "/ca.pem")
    trust = ["--env=PIP_CERT=/ca.pem", "--env=SSL_CERT_FILE=/ca.pem"]
    buildah("config", "--env", path, *trust, "--cmd", '["node"]', container)
    buildah("commit", "--rm", "--format", "docker", container, "localhost/base")
    return "localhost/base"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """Ours as it is with a umask of 077, and with secrets in it."""
    folder = tmp_path_factory.mktemp("checkout")
    unwanted = shutil.ignore_patterns(".git", ".venv", ".*cache", "tests")
    shutil.copytree(ROOT, folder, ignore=unwanted, dirs_exist_ok=True)
    for name in PRIVATE:
        (folder / name).write_text("private")
    subprocess.run(["chmod", "--recursive", "go=", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def image(buildah, base, checkout):
    options = ["--pull-never", "--format", "docker", "--build-arg", f"BASE={base}"]
    buildah("build", *options, "--tag", "monitor", checkout)
    return buildah.unpack("monitor")


@pytest.fixture
def run(image, tmp_path):
    """`docker run`, always with the same volume."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            Container(image, tmp_path, *arguments, **options)
        )


@pytest.fixture
def folder(tmp_path):
    """A user's folder, with a server in it whose tools are in tools.json."""
    folder = tmp_path / "config"
    folder.mkdir()
    shutil.copy(scripted.__file__, folder / "server.py")
    offer(folder / "tools.json", ["read", "write"])
    configure(folder)
    return folder


def configure(folder, *tables, **settings):
    sites = tables or [server_table("files", ["python", "server.py", "tools.json"])]
    (folder / "sites.toml").write_text("".join([table("[monitor]", **settings), QUICK, *sites]))


def started(run, *arguments, env=TOKEN, **options):
    container = run(*arguments, env=env, **options)
    container.wait_until_healthy()
    return container


def answer(container, *arguments):
    done = container.exec("xenia-monitor", *arguments, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def wait_for(container, state):
    wait_until(lambda: {row["state"] for row in answer(container, "status")} == {state}, state)


def status_of(container, url, *options):
    return container.exec("curl", "-so/dev/null", "-w%{http_code}", *options, url).stdout


def processes(container, columns):
    done = container.exec("ps", "-A", "--no-headers", "-o", columns)
    assert done.returncode == 0, done.stderr
    return [line.split(maxsplit=1) for line in done.stdout.splitlines()]


def test_no_secret_or_database_reaches_the_build(buildah, checkout, tmp_path):
    (tmp_path / "Dockerfile").write_text("FROM scratch\nCOPY . /\n")
    buildah("build", "--pull-never", "--file", tmp_path / "Dockerfile", "--tag", "all", checkout)
    context = buildah.unpack("all").root
    assert [name for name in PRIVATE if (context / name).exists()] == []
    tracked = subprocess.check_output(["git", "ls-files", "monitor"], cwd=ROOT, text=True).split()
    assert [name for name in tracked if not (context / name).exists()] == []


def test_it_holds_every_extra_as_locked_and_no_tool_of_ours(image):
    found = image.root.glob("opt/xenia-monitor/lib/*/site-packages/*.dist-info")
    pairs = (path.stem.lower().split("-") for path in found)
    installed = {re.sub("[_.]", "-", name): version for name, version in pairs}
    del installed["xenia-monitor"]
    assert installed.items() <= LOCKED.items()
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    wanted = {re.match(r"[\w-]+", each)[0] for extra in extras.values() for each in extra}
    assert wanted <= installed.keys()
    assert "pytest" not in installed


def test_with_only_a_token_it_watches_itself_and_is_not_root(run, image):
    container = started(run)
    wait_for(container, "passing")
    assert {uid for [uid] in processes(container, "uid")} == {"10001"}
    [port] = [each.removesuffix("/tcp") for each in image.config["ExposedPorts"]]
    # An address other than the default one stands for a published port.
    for path in ("metrics", "api/watches"):
        assert status_of(container, f"http://127.0.0.2:{port}/{path}") == "401"
        assert status_of(container, f"http://127.0.0.2:{port}/{path}", *BEARER) == "200"
    assert container.exec("xenia-monitor", "check", f"http://127.0.0.1:{port}").returncode == 0
    container.kill()
    assert container.wait() == 0


@pytest.mark.parametrize("env", [{}, {"XENIA_MONITOR_TOKEN": ""}], ids=["unset", "empty"])
@pytest.mark.parametrize("settings", [{}, {"public": True}, {"listen": ":8080"}], ids=str)
def test_without_a_token_it_says_how_to_give_one_and_exits(run, folder, env, settings):
    configure(folder, **settings)
    container = run(env=env, mounts={CONFIG: folder})
    assert container.wait() == 2
    assert "-e XENIA_MONITOR_TOKEN" in container.log


def test_a_folder_that_its_user_may_not_enter_is_not_taken_for_an_empty_one(run, folder):
    folder.chmod(0o700)
    container = run(env=TOKEN, mounts={CONFIG: folder})
    assert container.wait() == 2
    assert "sites.toml: cannot be read (Permission denied)" in container.log


@pytest.mark.parametrize("listen", [":8080", "[::]:8080", "127.0.0.1:0"])
def test_the_health_check_follows_the_daemon_and_not_the_file(run, folder, listen):
    (folder / "token").write_text("from-a-file")
    configure(folder, listen=listen, token={"file": "token"})
    container = started(run, env={"http_proxy": "http://127.0.0.1:9"}, mounts={CONFIG: folder})
    assert "[monitor] listen overrides" in container.log
    (folder / "sites.toml").write_text("half an edit")
    assert container.health().returncode == 0


def test_the_health_check_fails_when_the_daemon_hangs_or_loses_its_database(run, folder, tmp_path):
    container = started(run, mounts={CONFIG: folder})
    container.exec("pkill", "-STOP", "--exact", "xenia-monitor")
    assert container.health().returncode == 1
    container.exec("pkill", "-CONT", "--exact", "xenia-monitor")
    container.wait_until_healthy()
    next(tmp_path.glob("*/xenia-monitor.db")).unlink()
    wait_until(lambda: container.health().returncode == 1, "the health check to fail")
    assert "database" in json.loads(container.health().stdout)["detail"]


def test_an_incident_outlives_its_container_and_is_accepted_in_the_next(run, folder):
    mounts = {CONFIG: folder}
    first = started(run, mounts=mounts)
    wait_for(first, "passing")
    offer(folder / "tools.json", ["read"])
    wait_for(first, "drifted")
    [incident] = answer(first, "incidents")
    first.kill()
    assert first.wait() == 0

    second = started(run, mounts=mounts)
    assert [each["id"] for each in answer(second, "incidents")] == [incident["id"]]
    assert answer(second, "accept", "files")["accepted"]
    wait_for(second, "passing")


def test_sighup_reloads(run, folder):
    container = started(run, mounts={CONFIG: folder})
    configure(folder, server_table("renamed", ["python", "server.py", "tools.json"]))
    container.exec("kill", "-HUP", "1")
    wait_until(lambda: "reloaded" in container.log, "the reload")
    assert [row["site"] for row in answer(container, "status")] == ["renamed"]


def test_orphans_leave_no_zombies(run, folder):
    orphans = "(sleep 0.1 &); (setsid sleep 600 &)"
    command = ["sh", "-c", f"{orphans}; exec python server.py tools.json"]
    configure(folder, server_table("untidy", command))
    container = started(run, mounts={CONFIG: folder})
    wait_for(container, "passing")
    # The daemon adopts a server's orphans itself. This one only process 1 can reap.
    container.exec("sh", "-c", "sleep 0.1 &")

    def is_tidy():
        return not any(s[0] == "Z" or name == "sleep" for s, name in processes(container, "s,comm"))

    wait_until(is_tidy, "every orphan to be gone")
    assert processes(container, "pid,comm")[0] == ["1", "tini"]


def test_published_servers_run_by_npx_and_uvx_from_a_clients_file(run, image, folder):
    # Another Node might choose other versions of the server's dependencies.
    node = image.root / "opt/node/bin"
    version = subprocess.check_output([node / "node", "--version"])

    def download(into):
        env = os.environ | {"PATH": f"{node}:{os.environ['PATH']}"}
        npm = [node / "npm", "exec", "--yes", "--ignore-scripts", "--cache", into / "npm"]
        subprocess.run([*npm, "--package", NPM_SERVER, "--call", "true"], env=env, check=True)
        shutil.rmtree(into / "npm/_npx")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", into / "wheels"]
        subprocess.run([*pip, PYPI_SERVER], check=True)

    # Only the downloads are done here. Each server is installed in the container, under its HOME.
    downloads = cached("servers", (version, NPM_SERVER, PYPI_SERVER), download)
    wheels = ["--no-index", "--find-links", "/mnt/wheels"]
    servers = {
        "memory": {"command": "npx", "args": ["--offline", "-y", NPM_SERVER]},
        "time": {"command": "uvx", "args": [*wheels, PYPI_SERVER]},
    }
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    mounts = {CONFIG: folder, "/mnt": downloads}
    container = started(run, mounts=mounts)
    assert container.exec("sh", "-c", "cp -r /mnt/npm ~/.npm").returncode == 0
    configure(folder, table("[[mcp_servers]]", file=".mcp.json", interval="1h"))
    container.kill(signal.SIGHUP)
    wait_until(lambda: "reloaded" in container.log, "the reload")
    wait_for(container, "passing")
    found = {
        (row["site"], finding["id"])
        for row in answer(container, "status")
        for finding in answer(container, "show", str(row["observation"]))["findings"]
    }
    assert {("memory", "read_graph"), ("time", "get_current_time")} <= found


def test_commands_need_no_token_and_work_in_a_users_own_folder(run, folder):
    listing = folder / "listing.json"
    listing.write_text(json.dumps({"tools": [{"name": "read", "inputSchema": {"type": "object"}}]}))
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example commit -qm a"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    listing.write_text(listing.read_text().replace("read", "look"))
    subprocess.run(["chown", "--recursive", "1000", folder], check=True)
    own = {"mounts": {"/mnt": folder}, "workdir": "/mnt", "user": "1000", "env": {"HOME": "/tmp"}}
    assert run("check", "--mcp", "python server.py tools.json", **own).wait() == 0
    assert run("compare", "HEAD:listing.json", "listing.json", **own).wait() == 1
    assert run("lock", **own).wait() == 0
    assert run("verify", mounts={CONFIG: folder}).wait() == 0
    offer(folder / "tools.json", ["read"])
    assert run("verify", **own).wait() == 1


def test_a_worker_is_healthy_with_no_port_and_ends_on_sigterm(run, folder, tmp_path):
    sockets = tmp_path / "sockets"
    sockets.mkdir()
    redis = [need("redis-server"), "--port", "0", "--save", "", "--unixsocket", "redis"]
    configure(
        folder,
        table("[[site]]", url="http://127.0.0.1:9", name="nobody", profiles=["probe"]),
        broker="unix:///mnt/redis",
    )
    with subprocess.Popen([*redis, "--unixsocketperm", "777"], cwd=sockets) as broker:
        try:
            wait_until((sockets / "redis").exists, "Redis")
            mounts = {CONFIG: folder, "/mnt": sockets}
            worker = started(run, "worker", env={}, mounts=mounts)
            daemon = started(run, mounts=mounts)
            wait_until(lambda: answer(daemon, "status")[0]["observation"], "the worker's check")
            worker.kill()
            assert worker.wait() == 0
        finally:
            broker.kill()
