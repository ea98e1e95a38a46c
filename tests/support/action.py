"""Runs the steps of action.yml as GitHub's runner does, and reads their log as it does."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.support.programs import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")


class Result(NamedTuple):
    code: int
    log: str
    summary: str
    outputs: dict[str, str]

    @property
    def commands(self):
        """Each line that the runner would obey."""
        lines = map(str.lstrip, re.split(r"[\r\n]", self.log))
        return [line for line in lines if line.startswith("::") or "##[" in line]


def run_action(workspace, env, inputs, event_name="schedule", event=None):
    """`env` is the job's, with RUNNER_TEMP. `event` has keys such as `pull_request.head.sha`."""
    assert inputs.keys() <= ACTION["inputs"].keys()
    inputs = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | inputs
    context = {f"inputs.{name}": value for name, value in inputs.items()}
    context |= {f"github.event.{name}": value for name, value in (event or {}).items()}

    def fill(text):
        return _EXPRESSION.sub(lambda found: context.get(found[1], ""), text)

    [step] = ACTION["runs"]["steps"]
    assert step["shell"] == "bash"
    folder = Path(tempfile.mkdtemp(dir=env["RUNNER_TEMP"]))
    files = {f"GITHUB_{name}": folder / name for name in ("OUTPUT", "STEP_SUMMARY", "PATH", "ENV")}
    for file in files.values():
        file.touch()
    (folder / "step.sh").write_text(fill(step["run"]))
    about = {
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_WORKSPACE": workspace,
        "GITHUB_EVENT_NAME": event_name,
    }
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", folder / "step.sh"],
        cwd=workspace / fill(step["working-directory"]),
        env=env | about | files | {name: fill(value) for name, value in step["env"].items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert files["GITHUB_PATH"].read_text() == files["GITHUB_ENV"].read_text() == ""
    for line in files["GITHUB_OUTPUT"].read_text().splitlines():
        name, value = line.split("=", 1)
        context[f"steps.{step['id']}.outputs.{name}"] = value
    outputs = {name: fill(each["value"]) for name, each in ACTION["outputs"].items()}
    summary = files["GITHUB_STEP_SUMMARY"].read_text()
    return Result(done.returncode, done.stdout.decode(), summary, outputs)
