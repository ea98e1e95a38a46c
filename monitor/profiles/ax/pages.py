"""A JSON report, written out for people: as text, Markdown or HTML."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import jinja2

from monitor.text.strings import printable

_MARKS = {"fail": "✗", "skip": "·", "pass": "✓"}
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$@#!]|:(?=//|\w+:)|(?<=www)\.")


class Grid(NamedTuple):
    """Every surface of one kind against every claim on that kind."""

    kind: str
    claims: list[str]
    #: By surface and claim: the worst verdict.
    cells: dict[str, dict[str, str]]


def terminal(report: dict[str, Any]) -> str:
    return _render("report.txt", report, autoescape=False, finalize=_plain)


def markdown(report: dict[str, Any]) -> str:
    return _render("report.md", report, autoescape=False, finalize=_markdown)


def html(report: dict[str, Any]) -> str:
    return _render("report.html", report, autoescape=True, finalize=_plain)


def _render(template: str, report: dict[str, Any], *, autoescape: bool, finalize: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=autoescape,
        # Every value passes through it, so no template can forget to make a target's text safe.
        finalize=finalize,
    )
    return environment.get_template(template).render(
        report, marks=_MARKS, verdict_of=_verdict_of, grids=_grids(report), targets=_targets(report)
    )


def _plain(value: object) -> str:
    return printable(str(value))


def _markdown(value: object) -> str:
    def escape(found: re.Match[str]) -> str:
        # Not every renderer takes a backslash before these, and all take an entity.
        return {"<": "&lt;", ">": "&gt;", "&": "&amp;"}.get(found[0], f"\\{found[0]}")

    return _MARKDOWN_SYNTAX.sub(escape, _plain(value))


def _verdict_of(claim: dict[str, Any]) -> str:
    return "fail" if claim["fail"] else "pass" if claim["holds"] else "skip"


def _targets(report: dict[str, Any]) -> list[str]:
    forms = {
        "cli": "CLI {name} (commands: {commands}, calls: {calls})",
        "http": "HTTP API {origin} (routes: {routes}, requests: {requests})",
        "mcp": "MCP server (tools: {tools})",
    }
    target = report["target"]
    return [form.format(**target[kind]) for kind, form in forms.items() if kind in target]


def _grids(report: dict[str, Any]) -> list[Grid]:
    kinds = {claim["id"]: claim["surface"] for claim in report["claims"]}
    grids = {kind: Grid(kind, [], defaultdict(dict)) for kind in kinds.values()}
    for claim, kind in kinds.items():
        grids[kind].claims.append(claim)
    for row in report["results"]:
        cells = grids[kinds[row["claim"]]].cells[row["surface"]]
        both = (cells.get(row["claim"], "pass"), row["verdict"])
        cells[row["claim"]] = min(both, key=list(_MARKS).index)
    return list(grids.values())
