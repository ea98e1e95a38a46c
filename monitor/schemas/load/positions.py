"""The lines on which the members of a JSON or YAML document start."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import yaml

from monitor.schemas.load.yaml12 import LOADER
from monitor.text.decoding import file_text

#: The keys and indexes that lead to a member.
Steps = tuple[str, ...]

#: What JSON may hold and YAML may not, or takes for the end of a line.
_ONLY_IN_JSON = re.compile(r"(?<=\\u)[dD](?=[89a-fA-F])|[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def lines_of(data: bytes, wanted: Collection[Steps]) -> dict[Steps, int]:
    """From 1. A member that a YAML alias brings in has the line of what holds the alias."""
    text = _ONLY_IN_JSON.sub("0", file_text(data))
    if text.lstrip()[:1] in "{[":
        text = text.replace("\t", " ")
    on_the_way = {each[:length] for each in wanted for length in range(1, len(each) + 1)}
    lines: dict[Steps, int] = {(): 1}
    with suppress(yaml.YAMLError):
        lines.update(each for each in _members(text) if each[0] in on_the_way)
    return {
        each: next(lines[each[:n]] for n in range(len(each), -1, -1) if each[:n] in lines)
        for each in wanted
    }


def _members(text: str) -> Iterator[tuple[Steps, int]]:
    steps: list[str] = []
    #: For each open collection: whether it is a mapping, and how many nodes it has had.
    parents: list[list[Any]] = []
    event: Any
    for event in yaml.parse(text, Loader=LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            parents.pop()
            steps.pop()
        elif isinstance(event, yaml.NodeEvent) and parents:
            is_mapping, count = parents[-1]
            parents[-1][1] += 1
            if not is_mapping or count % 2 == 0:
                steps[-1] = getattr(event, "value", "") if is_mapping else str(count)
                mark: Any = event.start_mark
                yield tuple(steps), mark.line + 1
        if isinstance(event, yaml.CollectionStartEvent):
            parents.append([isinstance(event, yaml.MappingStartEvent), 0])
            steps.append("")
