"""What `compare` and `verify` share: their options, and their report as text, JSON or Markdown."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

import click

from monitor.cli.changes import SEE_FULL, show_report
from monitor.cli.options import full_option, json_option, wants_full
from monitor.cli.terminal import bold, dim, inert, print_json, say
from monitor.gate.review import Review, Section, read_accepted, review
from monitor.model.change import LOSSES
from monitor.model.observation import Verdict
from monitor.render import markdown
from monitor.render.advice import Commands
from monitor.render.causes import by_id, unread_id
from monitor.render.changes import Block
from monitor.render.details import cause_in_words, touched
from monitor.render.documents import Document, changes_json
from monitor.render.report import (
    MOST_WORDS,
    NOT_SHOWN,
    Part,
    Report,
    count_words,
    first_words,
    headline,
    report,
    size_line,
)
from monitor.text.linked_files import Files
from monitor.text.strings import clip, counted

_OPTIONS = (
    click.option(
        "--fail-on",
        type=click.Choice(["warning", "critical"]),
        default="warning",
        help="The lowest severity that fails. Default: warning.",
    ),
    click.option(
        "--accepted",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Let the changes pass whose ids, from an earlier report, are in this file.",
    ),
    click.option("--github", is_flag=True, help="Also print annotations for GitHub Actions."),
    full_option,
    json_option,
    click.option(
        "--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request."
    ),
)
_HOW_TO_ACCEPT = "To approve one, put its line in the file that --accepted names:"
#: Kept for the lines that close a report, and the most for those on what could not be judged.
_CLOSING_WORDS, _NOTE_WORDS = 60, 160


def gate_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass them on to `Gate.of`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


class Gate(NamedTuple):
    form: Literal["text", "json", "markdown"]
    only_critical: bool
    accepted: Collection[str]
    github: bool

    @classmethod
    def of(
        cls, fail_on: str, accepted: Path | None, github: bool, as_json: bool, as_markdown: bool
    ) -> "Gate":
        if as_json and as_markdown:
            raise click.UsageError("Use --json or --markdown, not both.")
        return cls(
            "json" if as_json else "markdown" if as_markdown else "text",
            fail_on == "critical",
            read_accepted(accepted) if accepted else (),
            github,
        )

    def report(
        self,
        sections: Sequence[Section],
        notes: Sequence[str] = (),
        *,
        doubted: bool,
        files: Files | None = None,
        advice: str = "",
    ) -> Verdict:
        """`notes` say what the verdict does not cover. `files` are the new document's.

        `advice` says how to accept all that was found.
        """
        result = review(sections, self.accepted, only_critical=self.only_critical, doubted=doubted)
        if result.unmatched:
            ids = clip(", ".join(result.unmatched), 600)
            notes = [*notes, f"Accepted, but matching nothing, so you can remove: {ids}"]
        if self.form == "json":
            print_json(_as_json(result) | {"notes": list(notes)})
        elif self.form == "markdown":
            _show_markdown(_page(result, notes, advice, fence_words=3))
        else:
            _show_text(_page(result, notes, advice))
        if self.github:
            from monitor.cli.annotations import annotate

            # The runner reads both streams, and JSON or Markdown is often sent to a file.
            annotate(result, files, sys.stdout if self.form == "text" else sys.stderr)
        return result.verdict


class _Page(NamedTuple):
    headline: str
    notes: list[str]
    changes: Report
    ids: list[str]
    closing: list[str]


def _page(result: Review, notes: Sequence[str], advice: str, fence_words: int = 0) -> _Page:
    """`fence_words` is what the markup of one block counts as."""
    is_full, first, ids = wants_full(), _headline(result), _id_lines(result)
    notes = [*(line for each in result.open for line in _doubts(each)), *notes]
    kept = notes if is_full else _first_lines(notes, _NOTE_WORDS)
    changed = [each for each in result.open if each.changes]
    parts = [
        Part(each.profile, each.changes, None, _title(each), (each.site or "") * bool(changed[1:]))
        for each in changed
    ]
    room = MOST_WORDS - _CLOSING_WORDS - count_words(first, *kept)
    found = report(parts, None if is_full else room)
    if not is_full and (markup := fence_words * (len(found.blocks) + len(found.rest) + 3)):
        room -= markup
        found = report(parts, room, len(found.blocks))
    left_out = [found.left_out] * bool(found.left_out)
    if kept != notes:
        left_out.append(f"all or part of {counted(len(set(notes) - set(kept)), 'note')}")
    unseen = ", and ".join(left_out)
    # Nobody should approve a cause that they were not shown.
    if ids and not is_full and (unseen or count_words(*ids) > room - found.words):
        left_out.append(f"{counted(len(ids), 'id')} for --accepted")
        ids = []
    closing = [f"Left out: {', and '.join(left_out)}. {SEE_FULL}"] if left_out else []
    has_unread = result.verdict is Verdict.UNKNOWN and any(each.unread for each in result.open)
    if advice and (result.verdict is Verdict.FAIL or has_unread):
        closing.append(advice + " That also accepts what was left out." * bool(unseen))
    return _Page(first, kept, found, ids, closing)


def _first_lines(lines: Sequence[str], words: int) -> list[str]:
    kept = []
    for line in lines:
        if words < 10:
            break
        kept.append(first_words(line, words))
        words -= count_words(kept[-1])
    return kept


def _show_text(page: _Page) -> None:
    say(bold(page.headline))
    for note in page.notes:
        say(note)
    show_report(page.changes)
    if page.ids:
        say()
        say(dim(_HOW_TO_ACCEPT))
    for line in page.ids:
        say(f"  {line}")
    for line in ("", *page.closing) if page.closing else ():
        say(line)


def _show_markdown(page: _Page) -> None:
    parts: list[tuple[str, Sequence[Block], Sequence[str]]] = [("", [], page.notes)]
    for heading, blocks in groupby(page.changes.blocks, key=lambda each: each.heading):
        parts.append((heading, list(blocks), []))
    if page.changes.rest:
        parts.append((NOT_SHOWN, page.changes.rest, []))
    if page.ids:
        parts.append(("", [], [_HOW_TO_ACCEPT, *page.ids]))
    lines = markdown.document(page.headline, parts).split("\n")
    print("\n".join(map(inert, lines)), *page.closing, sep="\n\n")


def _name(section: Section) -> str:
    return f"{section.site} ({section.profile})" if section.site else ""


def _title(section: Section) -> str:
    versions = next((change.versions for change in section.changes if change.versions), None)
    upgrade = "version {} → {}".format(*(clip(each, 60) for each in versions)) if versions else ""
    return f"{_name(section)} {upgrade}".strip()


def _doubts(section: Section) -> Iterator[str]:
    name = f"{_name(section)}: " if section.site else ""
    if section.unknown:
        yield f"{name}Could not tell: {section.unknown}"
    yield from (f"{name}Not read: {part.id}: {part.observed}" for part in section.unread)
    if failing := ", ".join(f"{each.key} ({each.observed})" for each in section.failing):
        yield f"{name}Failing, and not locked: {clip(failing, 300)}"


def _id_lines(result: Review) -> list[str]:
    """As they may stand in the file of accepted causes."""
    found = {}
    for section in result.open:
        for id_, uses in by_id(section.losses).items():
            change, detail = uses[0]
            what = detail.label if detail.is_text else cause_in_words(change, detail)
            found[id_] = f"{detail.type} {touched([each for each, _ in uses])}: {what}"
        found |= {unread_id(part): f"not read: {part.id}" for part in section.unread}
    return [f"{id_}  # {clip(words, 140)}" for id_, words in found.items()]


def _headline(result: Review) -> str:
    changes = [change for section in result.open for change in section.changes]
    if lost := headline([each for each in changes if each.change in LOSSES]):
        parts = [lost]
    elif result.verdict is Verdict.UNKNOWN:
        parts = ["Could not tell whether anything is lost."]
    else:
        parts = ["Nothing is lost but what is accepted." if result.accepted else "Nothing is lost."]
    if lost and result.verdict is not Verdict.FAIL:
        parts.append("None is critical.")
    if unread := sum(len(section.unread) for section in result.open):
        parts.append(f"{counted(unread, 'part')} could not be read.")
    if failing := sum(len(section.failing) for section in result.open):
        parts.append(f"{counted(failing, 'finding')} failing, and not locked.")
    if result.accepted:
        parts.append(f"{len(result.accepted):,} accepted.")
    if others := sum(each.change not in LOSSES for each in changes):
        parts.append(f"{counted(others, 'other change')}.")
    return " ".join([*parts, size_line(each.changes for each in result.found)]).rstrip()


def _as_json(result: Review) -> Document:
    def where(section: Section) -> Document:
        return {"site": section.site, "profile": section.profile} if section.site else {}

    def commands(section: Section) -> Commands | None:
        return Commands(section.site, is_locked=True) if section.site else None

    return {
        "verdict": result.verdict,
        "changes": [
            where(section) | change
            for section in result.found
            for change in changes_json(section.profile, section.changes, commands(section))
        ],
        "unknown": [where(each) | {"note": each.unknown} for each in result.found if each.unknown],
        "unread": [
            where(section) | {"id": unread_id(part), "what": part.id, "note": part.observed}
            for section in result.found
            for part in section.unread
        ],
        "failing": [
            where(section) | {"kind": each.kind, "id": each.id, "observed": each.observed}
            for section in result.found
            for each in section.failing
        ],
        "accepted": sorted(result.accepted),
    }
