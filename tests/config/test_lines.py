"""A mistake is told with its own line, however its table is written."""

import re
import tomllib
from pathlib import Path

import pytest

from monitor.config.positions import lines_of

MISTAKES = '''
[[site]]
url = "a.example"

[[site.assertion]]
id = "one"
describe = """
[[site.assertion]]
id = "in a text" # or a comment
"""
request = { path = "/" }
expect = [
    { status = 200 },  # [[site]]
    { status = "ok" },  # wrong
    { body = "has" },  # wrong
]

[[site.assertion]]  # wrong: no request
id = "two"
expect.status = 200
wihtin = "2s"  # wrong

[[site.assertion]]
"id" = "two"  # wrong
expect = { status = 200 }
[site.assertion.request]
path = "/"
follow = "no"  # wrong

[[site]]
url = "b.example"
assertion = [
    { id = "a", request = { path = "/" }, expect = { status = 200 } },
]
oauth.token_url = "https://id.example"
oauth.client_id = 3  # wrong
oauth.client_secret = "s"

[site.ax]
mcp = "clock"
width = "wide"  # wrong

[[site.affordance]]
id = "use"
requires = "b"  # wrong

[[webhook]]
name = "ops"
url = "https://ops.example"
[webhook.match]
kind = "drift"
severity = "dire"  # wrong
'''


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_mistake_in_an_inner_table_has_its_own_line(errors, line_end):
    told = errors(MISTAKES.replace("\n", line_end))
    marked = [at for at, line in enumerate(MISTAKES.split("\n"), 1) if "# wrong" in line]
    assert sorted(int(re.search(r"line (\d+)", each)[1]) for each in told) == marked


def paths_in(value, path=()):
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    for step, inner in pairs:
        yield (*path, step)
        if isinstance(inner, dict | list):
            yield from paths_in(inner, (*path, step))


@pytest.mark.parametrize(
    "text",
    [
        MISTAKES,
        (Path(__file__).parents[2] / "config/example.toml").read_text(),
        "a = [[1.5, 2], [], {b.c = 1979-05-27 07:32:00.5}]\n[ 'x.y' . \"\\u0041\" ]\n1.2 = ''",
        'a = """q\\"""""\nb = \'\'\'\'q\'\'\'\'\'\n"" = "#"\n[[c.d]]\n[[c.d]]\n[c.d.e]\n[c]\nf={}',
    ],
    ids=range(4),
)
def test_every_value_that_the_parser_finds_has_a_line(text):
    assert set(lines_of(text)) == set(paths_in(tomllib.loads(text)))
