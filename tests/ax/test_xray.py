import json
import os
import signal
import subprocess
from html.parser import HTMLParser

import pytest

from monitor.cli.catalog import COMMANDS
from monitor.profiles.ax import pages
from monitor.profiles.ax.claims import CLAIMS
from tests.ax.sample.tools import LOOK
from tests.ax.sample.web import Reply, serving
from tests.ax.sample.world import NOTES, PYTHON, report_of
from tests.support.daemon import wait_until
from tests.support.processes import sprawl, started, survivors
from tests.support.programs import XENIA_MONITOR


def run(*args, **options):
    return subprocess.run([XENIA_MONITOR, *args], capture_output=True, text=True, **options)


def flags(inputs):
    return [word for key, value in inputs.items() for word in (f"--{key}", value)]


def test_the_samples_hold_all_sixty_one_claims(world):
    done = run(
        *("xray", "--cli", NOTES, "--name", "notes", "--state", "log --json"),
        *("--events", "log --json", "--conformance", "--commit", "abc123", "--json"),
        *flags(world.http() | world.mcp() | world.inventory() | world.proof()),
        *("--md", "report.md", "--html", "report.html"),
        cwd=world.folder,
    )
    assert (done.returncode, done.stderr) == (0, "")
    document = json.loads(done.stdout)
    summary = document["summary"]
    assert (summary["holding"], summary["mustHolding"], summary["score"]) == (61, 29, 100)
    assert summary["checks"] == {"pass": len(document["results"]), "fail": 0, "skip": 0}
    assert (document["tool"], document["conformant"]) == ("xenia-monitor", True)
    assert document["target"]["commit"] == "abc123"
    for page in ("report.md", "report.html"):
        text = (world.folder / page).read_text()
        assert all(claim.id in text for claim in CLAIMS)


@pytest.mark.parametrize(
    ("broken", "more", "code"),
    [
        ("mcp.unknown-tool", [], 0),
        ("mcp.effect-annotated", [], 1),
        ("mcp.inventory", [], 1),
        ("", ["--mcp", "/no/such/server"], 1),
        ("", ["--conformance"], 0),
    ],
)
def test_the_exit_code_follows_the_must_claims(world, broken, more, code):
    done = run("xray", *flags(world.mcp(broken) | world.inventory(broken)), *more)
    assert done.returncode == code
    if broken:
        assert f"✗ {broken} [" in done.stdout
        assert "    Fix: " in done.stdout


def test_a_skipped_must_claim_fails_only_conformance(world):
    arguments = ["xray", *flags(world.http() | world.inventory())]
    assert (run(*arguments).returncode, run(*arguments, "--conformance").returncode) == (0, 1)


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        ([], 2, "Give --cli, --http or --mcp"),
        (["--http", "http://127.0.0.1:1"], 2, "Add --routes"),
        (["--cli", "a", "--conformance"], 2, "Add --inventory"),
        (["claims", "--cli", "a"], 2, "checks nothing"),
        (["--cli", "a 'b"], 2, "never closed"),
        (["--cli", "a", "--timeout", "nan"], 2, "positive number"),
        (["--cli", "a", "--env", "my_Token=hunter2"], 2, "looks like a credential"),
        (["--cli", "a", "--env", "hunter2"], 2, "KEY=VALUE"),
        (["--mcp", "a", "--header", "X-Key: hunter2"], 2, "MCP URL only"),
        (["--cli", "a", "--md", "no/folder/a.md"], 2, "existing folder"),
        (["--cli", "a", "--failure-copy-allow", "allow.json"], 2, "empty match or reason"),
        (["--cli", "a", "--guard", f"{PYTHON} -c 1/0"], 2, "guard did not pass"),
        (["--cli", "a", "--inventory", "none.json"], 1, "cannot be read"),
    ],
)
def test_a_wrong_input_is_one_line_that_names_the_fix(tmp_path, args, code, words):
    (tmp_path / "allow.json").write_text('[{"match": "a", "reason": ""}]', encoding="utf-16")
    done = run("xray", *args, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1)
    assert words in done.stderr
    assert "hunter2" not in done.stderr


def test_claims_lists_every_claim():
    text, as_json = run("xray", "claims"), run("xray", "claims", "--json")
    assert (text.returncode, as_json.returncode) == (0, 0)
    assert all(f"{claim.id} [{claim.tier}] {claim.rule}" in text.stdout for claim in CLAIMS)
    document = json.loads(as_json.stdout)
    assert (document["version"], len(document["hash"])) == ("1.5.0", 64)
    assert [(c["id"], c["fix"]) for c in document["claims"]] == [(c.id, c.fix) for c in CLAIMS]


def test_a_header_may_come_from_the_environment_or_a_file(tmp_path):
    (tmp_path / "key").write_text("from-a-file\n")
    headers = ["A=env:MY_KEY", "B: file:key", "C: as typed"]
    with serving(lambda _: Reply(401)) as server:
        arguments = ["--mcp", server.url, *(f"--header={header}" for header in headers)]
        done = run("xray", *arguments, cwd=tmp_path, env={**os.environ, "MY_KEY": "from-env"})
    sent = server.requests[0].headers
    assert (sent["a"], sent["b"], sent["c"]) == ("from-env", "from-a-file", "as typed")
    assert "Unavailable" in done.stdout
    assert "from-" not in done.stdout + done.stderr


def test_killing_the_checker_leaves_no_process(tmp_path):
    cli = " ".join(f'"{word}"' for word in sprawl(tmp_path, "hang"))
    with subprocess.Popen([XENIA_MONITOR, "xray", "--cli", cli], start_new_session=True) as xray:
        wait_until(lambda: len(started(tmp_path)) == 4)
        os.killpg(xray.pid, signal.SIGKILL)
    assert wait_until(lambda: not survivors(tmp_path))


class _Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names = set()
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *dict(attrs)}


async def test_a_targets_text_stays_text_in_every_report(world):
    name = '"><script>a</script>|\n# [b](http://c) \x1b[2J\ud800'
    document = await report_of(world.mcp(tools=[{**LOOK, "name": name, "annotations": {}}]))
    terminal, markdown, html = (p(document) for p in (pages.terminal, pages.markdown, pages.html))
    for text in (terminal, markdown, html):
        assert text.replace("\n", "").isprintable()
        assert "\n# [b]" not in text
    assert "script" not in _Tags(html).names
    assert r"&lt;script&gt;a&lt;/script&gt;\|\\n\# \[b\](http\://c)" in markdown


def test_our_own_help_json_has_every_command_in_the_standards_shape():
    commands = json.loads(run("help", "--json").stdout)["commands"]
    assert [(c["name"], c["readOnly"]) for c in commands] == [
        (name, entry.read_only) for name, entry in COMMANDS.items()
    ]
    assert {command["effect"] for command in commands} == {"private", "others"}
    assert commands[-1]["usage"] == "xenia-monitor help [<command>] [--json]"


def test_help_is_also_for_people():
    assert run("help").stdout == run("--help").stdout
    assert run("help", "xray").stdout == run("xray", "--help").stdout
    assert run("xray", "help").stdout == run("xray", "--help").stdout
    wrong = run("help", "xrey")
    assert (wrong.returncode, 'Try "xray"' in wrong.stderr) == (2, True)
