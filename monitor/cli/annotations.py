"""`--github`: each cause as an annotation of a workflow's run."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from monitor.cli.terminal import inert
from monitor.errors import OperatorError
from monitor.gate.review import Review, Target
from monitor.gate.sides import path_of, repository_of
from monitor.model.observation import UNREAD
from monitor.process import offload
from monitor.render.causes import by_id, unread_id
from monitor.render.details import cause_in_words, touched
from monitor.text.linked_files import Files
from monitor.text.strings import clip, printable

_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}


class _Annotation(NamedTuple):
    level: str
    title: str
    message: str
    target: Target | None = None


def annotate(review: Review, files: Files | None, stream: TextIO) -> None:
    """`files` are those of the new document, if it is in the file system."""
    # GitHub shows only the first ten of each level.
    found = sorted(_annotations(review), key=lambda each: each.level)
    places = _places(files, [each.target for each in found if each.target]) if files else {}
    for level, title, message, target in found:
        properties = (places.get(target, {}) if target else {}) | {"title": clip(title, 200)}
        given = ",".join(f"{k}={_escaped(v, _IN_PROPERTY)}" for k, v in properties.items())
        print(f"::{level} {given}::{_escaped(message, _IN_MESSAGE)}", file=stream, flush=True)


def _annotations(review: Review) -> Iterator[_Annotation]:
    for section in review.open:
        site = f"{section.site}: " if section.site else ""
        for id_, uses in by_id(section.losses).items():
            change, detail = uses[0]
            changes = [each for each, _ in uses]
            message = f"{touched(changes)}: {clip(cause_in_words(change, detail), 2000)} (id {id_})"
            fails = any(review.fails(section.profile, each, detail.type) for each in changes)
            yield _Annotation(
                "error" if fails else "warning",
                f"{site}{detail.type} {touched(changes)}",
                message,
                Target(change.kind, change.id, detail.label, detail.cause, detail.within),
            )
        for part in section.unread:
            message = f"{part.id}: {part.observed} (id {unread_id(part)})"
            yield _Annotation("error", f"{site}not read", message, Target(UNREAD, part.id))
        if section.unknown:
            yield _Annotation("warning", f"{site}could not tell", section.unknown)


def _places(files: Files, targets: list[Target]) -> dict[Target, dict[str, str]]:
    found = [(files.url, 1)] * len(targets)
    with suppress(OperatorError):  # The annotation matters more than its line.
        if targets:
            found = asyncio.run(offload.call("monitor.gate.locating:locate", files, targets))
    return {
        target: {"file": _from_top(path), "line": str(line)}
        for target, (url, line) in zip(targets, found, strict=True)
        if (path := path_of(url))
    }


def _from_top(file: Path) -> str:
    """GitHub knows a file by its path in the repository, wherever the command is run."""
    return os.path.relpath(file.resolve(), repository_of(file) or Path.cwd())


def _escaped(text: str, table: dict[int, str]) -> str:
    return inert(printable(text)).translate(table)
