"""action.yml, with its step really run on clones of a repository, and with no network."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.gate.test_repository import LOWERED, Repository
from tests.mcp.judging import tool
from tests.support.action import ACTION, run_action
from tests.support.programs import ROOT, need
from tests.support.stdio_servers import offer, server_table

MANUAL = (ROOT / "docs/lock.md").read_text(encoding="utf-8")
API = {"command": "compare", "new": "api/openapi.yaml"}
BOTH = API | {"old": "main:api/openapi.yaml"}
RAISED = ("openapi.yaml", "100", "200")
ODD = """-it's "$(touch ran)" `touch ran` *"""


def offline(folder, *first_on_path):
    path = os.pathsep.join(map(str, [*first_on_path, os.environ["PATH"]]))
    pip = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    return {"RUNNER_TEMP": str(folder), "HOME": str(folder), "PATH": path} | pip


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """With no index, the first run cannot install. Then its venv is lent our packages."""
    folder = tmp_path_factory.mktemp("runner temp")
    old_python = folder / "python3"
    old_python.write_text("#!/bin/sh\nexit 1\n")
    old_python.chmod(0o755)
    env = offline(folder, folder, Path(sys.executable).parent)
    first = run_action(folder, env, BOTH)
    assert (first.code, first.outputs["verdict"]) == (2, "error")
    assert "pip could not install" in first.summary
    [packages] = folder.glob("*/venv/lib/*/site-packages")
    for older in packages.glob("pip*"):
        shutil.rmtree(older)
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    return env


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "my repo")


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).strip()


def pull_request(repo, edit, *clone_options, ref="merge"):
    """A clone as actions/checkout makes it, and the event. The base has gained a path since."""
    event = {"pull_request.base.sha": git(repo.top, "rev-parse", "HEAD")}
    repo.git("switch", "-c", "topic")
    repo.edit(*edit)
    repo.commit()
    event["pull_request.head.sha"] = git(repo.top, "rev-parse", "HEAD")
    repo.git("switch", "main")
    repo.edit("openapi.yaml", "paths:\n", "paths:\n  /new: {get: {responses: {}}}\n")
    repo.commit()
    repo.git("switch", "-c", "merge")
    repo.git("merge", "--no-edit", "topic")
    clone = repo.top.with_name("the clone")
    repo.git("clone", "--branch", ref, *clone_options, repo.top.as_uri(), clone)
    return clone, {"event_name": "pull_request", "event": event}


def test_a_break_fails_a_shallow_checkout_with_an_annotation_and_a_summary(job, repo):
    clone, event = pull_request(repo, LOWERED, "--depth=1")
    inputs = API | {"working-directory": "api", "new": "openapi.yaml"}
    done = run_action(clone, job, inputs, **event)
    assert (done.code, done.outputs["verdict"]) == (1, "fail")
    [annotation] = done.commands
    line = int(re.match(r"::error file=api/openapi.yaml,line=(\d+),", annotation)[1])
    assert "name: limit" in (clone / "api/openapi.yaml").read_text().splitlines()[line - 1]
    assert "was at most 100, now at most 50" in done.summary
    assert "/new" not in done.summary
    assert Path(done.outputs["report"]).read_text() == done.summary
    assert git(clone, "status", "--porcelain") == ""

    (clone / "api" / ODD).write_text(re.search(r"^\w{10}  # .*", done.summary, re.MULTILINE)[0])
    done = run_action(clone, job, inputs | {"accepted": ODD}, **event)
    assert (done.code, done.outputs["verdict"], done.commands) == (0, "pass", [])


@pytest.mark.parametrize(("ref", "options"), [("merge", ["--depth=2"]), ("topic", [])])
def test_a_harmless_change_passes_with_no_fetch(job, repo, ref, options):
    clone, event = pull_request(repo, RAISED, *options, ref=ref)
    shutil.rmtree(repo.top)
    done = run_action(clone, job, API | {"new": str(clone / API["new"])}, **event)
    assert (done.code, done.outputs["verdict"], done.commands) == (0, "pass", [])
    assert done.summary.startswith("## Nothing is lost.")


@pytest.mark.parametrize(
    ("ref", "fix"),
    [("merge", "fetch-depth: 2"), ("topic", "fetch-depth: 0"), ("main", "not the pull request")],
)
def test_without_the_base_one_line_says_what_to_check_out(job, repo, ref, fix):
    clone, event = pull_request(repo, LOWERED, "--depth=1", ref=ref)
    shutil.rmtree(repo.top)
    done = run_action(clone, job, API, **event)
    assert (done.code, done.outputs["verdict"]) == (2, "error")
    [annotation] = done.commands
    assert fix in annotation
    assert fix in done.summary


@pytest.mark.parametrize(
    ("name", "key"), [("push", "before"), ("merge_group", "merge_group.base_sha")]
)
def test_a_push_and_a_merge_queue_are_judged_from_where_they_start(job, repo, name, key):
    before = git(repo.top, "rev-parse", "HEAD")
    repo.edit(*LOWERED)
    repo.commit()
    assert run_action(repo.top, job, API, name, {key: before}).code == 1
    assert "no earlier commit" in run_action(repo.top, job, API, name, {key: "0" * 40}).summary


@pytest.mark.parametrize(
    ("inputs", "code"),
    [
        ({"ignore": f"operation:{ODD}\r\n\n  operation:GET /owners \r\n"}, 0),
        ({"only": "operation:GET /pets"}, 0),
        ({"tolerate": "weakened=operation:GET /own*"}, 0),
        ({"ignore": f"operation:{ODD}", "full": "true", "fail-on": "critical"}, 1),
    ],
)
def test_each_line_of_an_input_is_one_value(job, repo, inputs, code):
    repo.edit(*LOWERED)
    assert run_action(repo.top, job, BOTH | inputs).code == code
    assert not (repo.top / "ran").exists()


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"command": "--help"}, "takes verify or compare"),
        ({"new": "a.json"}, "are not for verify"),
        (BOTH | {"sites": "shop"}, "are not for compare"),
        ({"command": "compare"}, "needs the input new"),
        (API | {"new": "https://api.example/"}, "also set old"),
        (BOTH | {"full": "yes"}, "true or false"),
        (BOTH | {"new": "--help"}, "--help cannot be read"),
        (BOTH | {"fail-on": "--help"}, "is not one of"),
        (BOTH | {"old": "a\n::add-mask::b\r##[error]c"}, "cannot be read"),
    ],
)
def test_a_wrong_input_is_an_error_and_never_an_option_or_a_command(job, repo, inputs, said):
    done = run_action(repo.top, job, inputs)
    assert (done.code, done.outputs["verdict"]) == (2, "error")
    assert said in done.summary
    [annotation] = done.commands
    assert annotation.startswith("::error title=xenia-monitor could not run::")


def test_what_another_program_complains_of_is_no_command(job, repo, tmp_path):
    said = r"::add-mask::a\n::error title=b::c\nd\r::debug::e ##[error]f"
    (tmp_path / "git").write_text(f"#!/bin/sh\nprintf '{said}\\n' >&2; exit 1\n")
    (tmp_path / "git").chmod(0o755)
    done = run_action(repo.top, job | {"PATH": f"{tmp_path}:{job['PATH']}"}, API)
    [annotation] = done.commands
    assert "git finds no checkout" in annotation
    assert "add-mask" in done.log


def test_what_cannot_be_read_is_unknown(job, repo):
    (repo.top / "api/schemas/Pet.json").unlink()
    done = run_action(repo.top, job, BOTH)
    assert (done.code, done.outputs["verdict"]) == (3, "unknown")


def test_a_pull_request_gives_no_command_and_runs_no_code_under_compare(job, tmp_path):
    hostile = "Reads.\n::stop-commands::x\r ::add-mask::y ##[error]z %0A::warning::w"
    (tmp_path / "old").write_text(json.dumps([tool()]))
    (tmp_path / ODD).write_text(json.dumps([tool(description=hostile)]))
    for name in ("monitor", "click", "pip", "venv"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    inputs = {"command": "compare", "old": "old", "new": ODD, "client": "claude\nopenai"}
    done = run_action(tmp_path, job, inputs)
    assert done.code == 1
    assert "stop-commands" in done.summary
    [annotation] = done.commands
    assert annotation.startswith(f"::error file={ODD},line=1,title=redefined tool read::")
    assert not (tmp_path / "ran").exists()
    assert run_action(tmp_path, job, inputs | {"fail-on": "critical"}).code == 0


def test_verify_takes_a_config_a_lock_file_and_sites(job, monitor):
    folder = monitor.folder
    server = offer(folder / "a.json", "ab")
    (folder / "uvx").write_text(f"#!/bin/sh\nexec {shlex.join(server)}\n")
    (folder / "uvx").chmod(0o755)
    env = job | {"PATH": f"{folder}:{job['PATH']}"}
    monitor.env["PATH"] = env["PATH"]
    monitor.config = folder / f"{ODD}.toml"
    monitor.configure(
        server_table("files", ["uvx", "files==1.0"]),
        server_table(ODD, offer(folder / "b.json", "c")),
    )
    assert monitor.run("lock", "--file", folder / "my.lock").returncode == 0
    inputs = {"config": monitor.config.name, "lock-file": "my.lock"}
    offer(folder / "a.json", "a")
    done = run_action(folder, env, inputs)
    assert (done.code, done.outputs["verdict"]) == (1, "fail")
    assert [each.split("::")[1] for each in done.commands] == [
        "error title=files%3A withdrawn tool b"
    ]
    assert run_action(folder, env, inputs | {"sites": ODD}).code == 0
    assert not (folder / "ran").exists()


def test_no_script_has_an_expression_in_it_and_shellcheck_is_content():
    [step] = ACTION["runs"]["steps"]
    assert "${{" not in step["run"]
    scripts = ["-", *(ROOT / "action").glob("*.sh"), ROOT / ".ci/run"]
    command = [need("shellcheck"), "--shell=bash", *scripts]
    done = subprocess.run(command, input=step["run"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_actionlint_takes_the_manuals_workflows_and_checks_their_inputs(repo):
    shutil.copy(ROOT / "action.yml", repo.top)
    file = repo.top / ".github/workflows/gate.yml"
    file.parent.mkdir(parents=True)

    def complaints(workflow):
        text, uses = re.subn(r"uses: OWNER/xenia-monitor@\w+", "uses: ./", workflow)
        assert uses
        file.write_text(text)
        command = [need("actionlint"), f"-shellcheck={need('shellcheck')}"]
        done = subprocess.run(command, cwd=repo.top, capture_output=True, text=True)
        return done.stdout + done.stderr

    first, second = re.findall(r"```yaml\n(name: .*?)```", MANUAL, re.DOTALL)
    assert complaints(first) == complaints(second) == ""
    assert 'input "neww" is not defined' in complaints(second.replace(" new:", " neww:"))


def test_the_manual_names_every_input_and_output():
    rows = re.findall(r"^\| (`.*?) \|", MANUAL.partition("## GitHub Actions")[2], re.MULTILINE)
    named = set(re.findall(r"`(.*?)`", " ".join(rows)))
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= named
