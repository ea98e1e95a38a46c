"""What `compare` and `verify` print: the changes as text, JSON or Markdown."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import click

from monitor.cli.changes import show_changes
from monitor.cli.terminal import bold, print_json, say
from monitor.model.change import LOSSES, Change
from monitor.model.observation import Verdict
from monitor.render import markdown
from monitor.render.advice import Commands
from monitor.render.changes import Block, blocks
from monitor.render.documents import Document, changes_json
from monitor.text.strings import counted

Form = Literal["text", "json", "markdown"]

markdown_option = click.option(
    "--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request's comment."
)


class Section(NamedTuple):
    profile: str
    changes: Sequence[Change]
    #: The site's name, where there are sites.
    site: str | None = None
    #: Why it could not be judged.
    unknown: str = ""

    @property
    def commands(self) -> Commands | None:
        return Commands(self.site, is_locked=True) if self.site else None

    @property
    def title(self) -> str:
        versions = next((change.versions for change in self.changes if change.versions), None)
        name = [self.site, f"({self.profile})"] if self.site else []
        return " ".join([*name, *(["version {} → {}".format(*versions)] if versions else [])])


def form_of(as_json: bool, as_markdown: bool) -> Form:
    if as_json and as_markdown:
        raise click.UsageError("Use --json or --markdown, not both.")
    return "json" if as_json else "markdown" if as_markdown else "text"


def show_verdict(
    verdict: Verdict, sections: Sequence[Section], form: Form, notes: Sequence[str] = ()
) -> None:
    """`notes` say what the verdict does not cover."""
    if form == "json":
        print_json(_as_json(verdict, sections) | {"notes": list(notes)})
        return
    shown = [section for section in sections if section.changes or section.unknown]
    shown.sort(key=lambda section: not any(each.change in LOSSES for each in section.changes))
    if form == "markdown":
        parts = [(each.title, _losses_first(each), each.unknown) for each in shown]
        print(
            markdown.document(_headline(verdict, sections), [*(("", [], n) for n in notes), *parts])
        )
        return
    say(bold(_headline(verdict, sections)))
    for note in notes:
        say(note)
    for section in shown:
        say()
        if section.title:
            say(bold(section.title))
        if section.unknown:
            say(f"  Could not tell: {section.unknown}")
        show_changes(section.profile, section.changes)


def _losses_first(section: Section) -> list[Block]:
    return sorted(blocks(section.profile, section.changes), key=lambda b: b.type not in LOSSES)


def _headline(verdict: Verdict, sections: Sequence[Section]) -> str:
    changes = [change for section in sections for change in section.changes]
    counts = Counter(change.change for change in changes)
    lost = ", ".join(f"{counts[each]:,} {each}" for each in LOSSES if counts[each])
    others = [change for change in changes if change.change not in LOSSES]
    parts = [f"Lost or to review: {lost}." if lost else "Nothing is lost."]
    if verdict is Verdict.UNKNOWN:
        parts = ["Could not tell whether anything is lost."]
    if others:
        parts.append(f"{counted(len(others), 'other change')}.")
    return " ".join(parts)


def _as_json(verdict: Verdict, sections: Sequence[Section]) -> Document:
    def where(section: Section) -> Document:
        return {"site": section.site, "profile": section.profile} if section.site else {}

    return {
        "verdict": verdict,
        "changes": [
            where(section) | change
            for section in sections
            for change in changes_json(section.profile, section.changes, section.commands)
        ],
        "unknown": [where(each) | {"note": each.unknown} for each in sections if each.unknown],
    }
