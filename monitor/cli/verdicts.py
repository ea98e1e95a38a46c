"""What `compare` and `verify` share: their options, and their report as text, JSON or Markdown."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import click

from monitor.cli.changes import show_changes
from monitor.cli.options import json_option
from monitor.cli.terminal import bold, dim, inert, print_json, say
from monitor.gate.review import Review, Section, read_accepted, review
from monitor.model.change import LOSSES
from monitor.model.observation import Verdict
from monitor.render import markdown, sizes
from monitor.render.advice import Commands
from monitor.render.causes import by_id, unread_id
from monitor.render.changes import Block, blocks
from monitor.render.details import cause_in_words, touched
from monitor.render.documents import Document, changes_json
from monitor.text.linked_files import Files
from monitor.text.strings import clip, counted

_OPTIONS = (
    click.option(
        "--fail-on",
        type=click.Choice(["warning", "critical"]),
        default="warning",
        help="The least severity that fails. Default: warning.",
    ),
    click.option(
        "--accepted",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Let the causes pass whose ids this file lists.",
    ),
    click.option("--github", is_flag=True, help="Also print annotations for GitHub Actions."),
    json_option,
    click.option(
        "--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request."
    ),
)
_HOW_TO_ACCEPT = "To approve one, put its line in the file that --accepted names:"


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
    ) -> Verdict:
        """`notes` say what the verdict does not cover. `files` are the new document's."""
        result = review(sections, self.accepted, only_critical=self.only_critical, doubted=doubted)
        if result.unmatched:
            ids = clip(", ".join(result.unmatched), 600)
            notes = [*notes, f"Accepted, but matching nothing, so you can remove: {ids}"]
        if self.form == "json":
            print_json(_as_json(result) | {"notes": list(notes)})
        elif self.form == "markdown":
            _show_markdown(result, notes)
        else:
            _show_text(result, notes)
        if self.github:
            from monitor.cli.annotations import annotate

            # The runner reads both streams, and JSON or Markdown is often sent to a file.
            annotate(result, files, sys.stdout if self.form == "text" else sys.stderr)
        return result.verdict


def _show_text(result: Review, notes: Sequence[str]) -> None:
    say(bold(_headline(result)))
    for note in notes:
        say(note)
    for section in _shown(result):
        say()
        if title := _title(section):
            say(bold(title))
        if section.unknown:
            say(f"  Could not tell: {section.unknown}")
        show_changes(section.profile, section.changes)
        for line in _unread(section):
            say(f"  {line}")
    if lines := _id_lines(result):
        say()
        say(dim(_HOW_TO_ACCEPT))
        for line in lines:
            say(f"  {line}")


def _show_markdown(result: Review, notes: Sequence[str]) -> None:
    parts: list[tuple[str, Sequence[Block], Sequence[str]]] = [("", [], notes)]
    for section in _shown(result):
        losses_first = sorted(blocks(section.profile, section.changes), key=_is_no_loss)
        lines = [*filter(None, [section.unknown]), *_unread(section)]
        parts.append((_title(section), losses_first, lines))
    if lines := _id_lines(result):
        parts.append(("", [], [_HOW_TO_ACCEPT, *lines]))
    print("\n".join(map(inert, markdown.document(_headline(result), parts).split("\n"))))


def _is_no_loss(block: Block) -> bool:
    return block.type not in LOSSES


def _shown(result: Review) -> list[Section]:
    shown = (each for each in result.open if each.changes or each.unknown or each.unread)
    return sorted(shown, key=lambda section: not section.losses)


def _title(section: Section) -> str:
    versions = next((change.versions for change in section.changes if change.versions), None)
    name = [section.site, f"({section.profile})"] if section.site else []
    facts = (versions and "version {} → {}".format(*versions), sizes.of_changes(section.changes))
    return " ".join(filter(None, [*name, "; ".join(filter(None, facts))]))


def _unread(section: Section) -> Iterator[str]:
    return (f"Not read: {part.id}: {part.observed}" for part in section.unread)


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
    counts = Counter(change.change for section in result.open for change in section.changes)
    lost = ", ".join(f"{counts[each]:,} {each}" for each in LOSSES if counts[each])
    if lost:
        parts = [f"Lost or to review: {lost}."]
    elif result.verdict is Verdict.UNKNOWN:
        parts = ["Could not tell whether anything is lost."]
    else:
        parts = ["Nothing is lost but what is accepted." if result.accepted else "Nothing is lost."]
    if lost and result.verdict is not Verdict.FAIL:
        parts.append("None is critical.")
    if unread := sum(len(section.unread) for section in result.open):
        parts.append(f"{counted(unread, 'part')} could not be read.")
    if result.accepted:
        parts.append(f"{len(result.accepted):,} accepted.")
    if others := sum(count for type_, count in counts.items() if type_ not in LOSSES):
        parts.append(f"{counted(others, 'other change')}.")
    return " ".join(parts)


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
        "accepted": sorted(result.accepted),
    }
