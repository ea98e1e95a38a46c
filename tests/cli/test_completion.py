import os
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import XENIA_MONITOR, need

# As bash does on a tab: it calls the registered function with the words so far.
PRESS_TAB = """
eval "$(xenia-monitor completion bash)"
[[ $(complete -p xenia-monitor) =~ -F\\ ([^ ]+) ]]
COMP_WORDS=(xenia-monitor "$@")
COMP_CWORD=$#
"${BASH_REMATCH[1]}" xenia-monitor
echo "${COMPREPLY[@]}"
"""


def run(*command):
    path = os.pathsep.join([str(Path(XENIA_MONITOR).parent), os.environ["PATH"]])
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["sil"], ["silence", "silences"]),
        (["--on"], ["--once"]),
        (["export", "--rep"], ["--reports"]),
        (["--config", "none.toml", "export", "--format", "c"], ["csv"]),
    ],
)
def test_bash_completes_commands_options_and_values(typed, offered):
    done = run(need("bash"), "--norc", "-c", PRESS_TAB, "bash", *typed)
    assert (done.stdout.split(), done.stderr) == (offered, "")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_get_their_own_script(shell):
    assert (
        f"_XENIA_MONITOR_COMPLETE={shell}_complete"
        in run(XENIA_MONITOR, "completion", shell).stdout
    )


def test_an_unknown_shell_is_told_the_known_ones():
    done = run(XENIA_MONITOR, "completion", "csh")
    assert done.returncode == 2
    assert "'bash', 'zsh', 'fish'" in done.stderr
