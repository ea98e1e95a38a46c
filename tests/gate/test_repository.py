"""`compare` in a real git repository, on a document in several files."""

import json
import os
import re
import subprocess

import pytest

from tests.support.daemon import site_table
from tests.support.programs import XENIA_MONITOR
from tests.support.sites import route, serve

ROOT = """\
openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pets:
    $ref: paths/pets.yaml
  /owners:
    get:
      parameters:
        - {name: page, in: query, schema: {type: integer}}
        - name: limit
          in: query
          schema: {type: integer, maximum: 100}
      responses:
        "200":
          content:
            application/json:
              schema: {$ref: "schemas/Pet.json"}
"""
PETS = """\
get:
  responses:
    "200":
      content:
        application/json:
          schema:
            type: array
            items: {$ref: ../schemas/Pet.json}
"""
PET = """\
{
\t"description": "\\ud83d\\udc36",
\t"type": "object",
\t"required": ["id", "name"],
\t"properties": {
\t\t"id": {"type": "integer"},
\t\t"name": {"type": "string"}
\t}
}
"""
FILES = {"openapi.yaml": ROOT, "paths/pets.yaml": PETS, "schemas/Pet.json": PET}
SIDES = ("main:api/openapi.yaml", "api/openapi.yaml")
RETYPED = ("schemas/Pet.json", '"string"', '"number"')
LOWERED = ("openapi.yaml", "100", "50")


class Repository:
    def __init__(self, top):
        self.top = top
        for name, text in FILES.items():
            (top / "api" / name).parent.mkdir(parents=True, exist_ok=True)
            (top / "api" / name).write_text(text)
        self.git("init", "-b", "main")
        self.commit()

    def git(self, *arguments):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=self.top, check=True, capture_output=True)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "Edit")

    def edit(self, name, old, new):
        file = self.top / "api" / name
        file.write_text(file.read_text().replace(old, new))

    def compare(self, *arguments, cwd=".", **options):
        command = [XENIA_MONITOR, "compare", *arguments]
        return subprocess.run(
            command, cwd=self.top / cwd, capture_output=True, text=True, **options
        )


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "my repo")


def ids(done):
    return set(re.findall(r"^  ([0-9a-f]{10})  # ", done.stdout, re.MULTILINE))


def test_a_cause_has_one_id_from_a_file_a_revision_a_url_and_a_lock(repo, monitor):
    repo.edit(*RETYPED)
    found = ids(repo.compare(*SIDES))
    assert len(found) == 1
    routes = [route(f"/v1/{name}", text=text) for name, text in FILES.items()]
    with serve(routes) as site:
        assert ids(repo.compare(f"{site.origin}/v1/openapi.yaml", SIDES[1])) == found
        monitor.configure(site_table(f"{site.origin}/v1/openapi.yaml", profiles=["openapi"]))
        assert monitor.run("lock").returncode == 0
        site.routes = [route(f"/v1/{n}", text=(repo.top / "api" / n).read_text()) for n in FILES]
        assert ids(monitor.run("verify")) == found
        (repo.top / "ok").write_text(*found)
        assert monitor.run("verify", "--accepted", str(repo.top / "ok")).returncode == 0
    repo.commit()
    assert ids(repo.compare("HEAD~:./openapi.yaml", "HEAD:./openapi.yaml", cwd="api")) == found


def test_one_break_is_approved_without_approving_the_next(repo):
    repo.edit(*LOWERED)
    [line] = re.findall(r".*  # .*", repo.compare(*SIDES).stdout)
    text = f"# Agreed with the café\r\n\r\n{line}\r\n0123456789 # old"
    (repo.top / "ok").write_bytes(text.encode("utf-16"))
    done = repo.compare(*SIDES, "--accepted", "ok")
    assert (done.returncode, ids(done)) == (0, set())
    assert "1 accepted" in done.stdout
    assert "0123456789" in done.stdout
    repo.edit(*RETYPED)
    done = repo.compare(*SIDES, "--accepted", "ok")
    assert (done.returncode, len(ids(done)), "limit" in done.stdout) == (1, 1, False)
    repo.edit("openapi.yaml", "50", "40")
    assert len(ids(repo.compare(*SIDES, "--accepted", "ok"))) == 2


def test_annotations_are_on_the_lines_that_changed(repo):
    repo.edit(*RETYPED)
    repo.edit(*LOWERED)
    repo.edit("openapi.yaml", "schema: {type: integer}}", "schema: {$ref: gone.yaml}}")
    done = repo.compare("main:./openapi.yaml", "openapi.yaml", "--github", cwd="api")
    assert set(re.findall(r"^::error file=(.*),line=(\d+),", done.stdout, re.MULTILINE)) == {
        ("api/schemas/Pet.json", "7"),
        ("api/openapi.yaml", "10"),
        ("api/openapi.yaml", "9"),
    }


@pytest.mark.parametrize("form", [(), ("--json",), ("--markdown",)])
def test_a_documents_text_is_no_workflow_command(repo, form):
    said = "%0A\n::add-mask::x\r::stop-commands::y ##[error]z"
    for name, text in (("a", "Adds."), ("b", said)):
        tools = [{"name": f"t,line=9::{said}", "description": text, "inputSchema": {}}]
        (repo.top / name).write_text(json.dumps(tools))
    done = repo.compare("a", "b", "--github", *form)
    lines = (done.stdout + done.stderr).splitlines()
    [command] = [line for line in lines if line.lstrip().startswith("::")]
    assert re.match(r"::error file=b,line=1,title=[^:,]*::.*%250A", command)
    assert not any("##[" in line for line in lines)


@pytest.mark.parametrize("link", ["../../secret.json", "%2e%2e/%2e%2e/secret.json", "/", "link"])
def test_a_link_that_leaves_the_repository_is_named_and_not_read(repo, link):
    secret = repo.top.parent / "secret.json"
    secret.write_text('{"enum": ["hunter2"]}')
    (repo.top / "api/link").symlink_to("../../secret.json")
    repo.edit("openapi.yaml", "schemas/Pet.json", str(secret) if link == "/" else link)
    on_disk = repo.compare(*SIDES)
    repo.commit()
    for done in (on_disk, repo.compare(f"main~:{SIDES[1]}", SIDES[0])):
        assert (done.returncode, "hunter2" in done.stdout + done.stderr) == (3, False)
        assert "outside the repository" in done.stdout
        assert ids(done) == ids(on_disk)


def test_a_symlink_within_the_repository_is_followed_and_a_file_causes_no_request(repo):
    (repo.top / "api/link").symlink_to("schemas")
    repo.edit("openapi.yaml", "schemas/", "link/")
    repo.commit()
    assert repo.compare(*SIDES).returncode == 0
    with serve([route(None, json={})]) as site:
        repo.edit("openapi.yaml", "link/", f"{site.origin}/")
        assert (repo.compare(*SIDES).returncode, site.requests) == (3, [])


def test_an_unread_part_can_be_accepted_and_hides_no_break_beside_it(repo):
    (repo.top / "api/schemas/Pet.json").unlink()
    done = repo.compare(*SIDES)
    assert (done.returncode, "schemas/Pet.json: it does not exist" in done.stdout) == (3, True)
    assert repo.compare(*reversed(SIDES)).returncode == 3
    (repo.top / "ok").write_text(*ids(done))
    assert repo.compare(*SIDES, "--accepted", "ok").returncode == 0
    repo.edit(*LOWERED)
    assert repo.compare(*SIDES, "--accepted", "ok").returncode == 1


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--only", "operation:GET /pets"], 0),
        (["--only", "operation:GET /own*"], 1),
        (["--ignore", "operation:GET /owners"], 0),
        (["--tolerate", "weakened"], 0),
        (["--tolerate", "weakened=operation:GET /pets"], 1),
        (["--fail-on", "critical"], 1),
        (["--only", "operation:GET /typo"], 2),
        (["--ignore", "/owners"], 2),
        (["--tolerate", "all"], 2),
        (["--accepted", "api/openapi.yaml"], 2),
    ],
)
def test_options_choose_what_fails(repo, options, code):
    repo.edit(*LOWERED)
    assert repo.compare(*SIDES, *options).returncode == code


def test_each_bad_side_gets_one_line(repo):
    def refusal(side, **options):
        done = repo.compare("--", side, SIDES[1], **options)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
        return done.stderr

    assert "does not exist in main" in refusal("main:nothing.yaml")
    assert "outside the repository" in refusal("main:../a.yaml")
    assert "no revision mian" in refusal("mian:api/openapi.yaml")
    assert "is no revision" in refusal("--output=written:api/openapi.yaml")
    assert "git cannot be run" in refusal(SIDES[0], env=os.environ | {"PATH": str(repo.top)})
    assert "git says" in refusal(SIDES[0], cwd="..")
    (repo.top / "a.json").write_text('{\n  // mine\n  "openapi": "3.1.0", "paths": {}\n}')
    assert "not valid JSON: it has a comment at line 2" in refusal("a.json")
    repo.commit()
    repo.git("clone", "--depth=1", repo.top.as_uri(), "../shallow")
    assert "shallow clone" in refusal("HEAD~:api/openapi.yaml", cwd="../shallow")


def test_a_path_whose_file_is_missing_is_unread_and_not_withdrawn(repo):
    (repo.top / "api/paths/pets.yaml").unlink()
    done = repo.compare(*SIDES, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["changes"]) == (3, [])
    assert [each["what"] for each in report["unread"]] == ["$ref paths/pets.yaml"]


def test_sections_and_operations_may_be_files_of_their_own(repo):
    for name, text in {
        "openapi.yaml": "{openapi: 3.0.3, paths: {$ref: p.yaml},"
        " components: {schemas: {$ref: s.yaml}}}",
        "p.yaml": "/pets: {get: {$ref: get.yaml}}",
        "s.yaml": "Pet: {$ref: schemas/Pet.json}",
        "get.yaml": "responses: {$ref: r.yaml}",
        "r.yaml": "200: {content: {text/json: {schema:"
        " {$ref: 'openapi.yaml#/components/schemas/Pet'}}}}",
    }.items():
        (repo.top / "api" / name).write_text(text)
    repo.commit()
    assert repo.compare(*SIDES).returncode == 0
    repo.edit(*RETYPED)
    done = repo.compare(*SIDES, "--github")
    assert "::error file=api/schemas/Pet.json,line=7," in done.stdout
    (repo.top / "api/get.yaml").unlink()
    assert repo.compare(*SIDES).returncode == 3
