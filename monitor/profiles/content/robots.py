"""What a `robots.txt` says to each agent: its rules, by RFC 9309, and its signals. Pure.

Protego matches the rules. Each agent's groups are chosen here, because Protego departs from the
RFC in that: it takes `Applebot` to name `Applebot-Extended` too, does not know `GPTBot/1.0`, and
lets a `Crawl-delay` end a group. It also copies each rule for every agent of its group, which a
hostile file can make take minutes.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from protego import Protego

from monitor.profiles.content.target import ANY_AGENT

_LINE_BREAK = re.compile(r"[\r\n]+")
# The colon is optional, and `useragent` is taken, as by the large crawlers.
_RECORD = re.compile(
    r"(user[- ]?agent|allow|disallow|content-signal)(?:\s*+:|\s)\s*+(.*)", re.IGNORECASE
)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z0-9_.-]*")
#: Protego takes a URL, in which a bare `//docs` would be a host.
_ANY_ORIGIN = "http://site"
#: More than 500 KiB can hold. Only a huge group that many agents share, each with a group of its
#: own too, comes to this, since it is then parsed once for each of them.
_MOST_RULES = 75_000


class Group(NamedTuple):
    rules: list[str]
    #: Each `Content-Signal` line's value.
    signals: list[str]


class Robots:
    def __init__(self, text: str, agents: Sequence[str]) -> None:
        self._agents = [agent.lower() for agent in agents]
        self._groups, self._naming = _groups(text, {ANY_AGENT, *self._agents})

    def barred(self, paths: Sequence[str]) -> tuple[int, ...] | None:
        """For each agent, a bit for each path that it may not fetch. None if that is too costly."""
        groups, anyone = self._groups, self._naming.get(ANY_AGENT, {})
        chosen = [tuple(self._naming.get(agent, anyone)) for agent in self._agents]
        if sum(len(groups[n].rules) for numbers in set(chosen) for n in numbers) > _MOST_RULES:
            return None
        verdicts = {}
        for numbers in set(chosen):
            rules = (rule for number in numbers for rule in groups[number].rules)
            allows = Protego.parse("\n".join(["User-agent: *", *rules])).can_fetch
            verdicts[numbers] = sum(
                1 << bit for bit, path in enumerate(paths) if not allows(_ANY_ORIGIN + path, "*")
            )
        return tuple(verdicts[numbers] for numbers in chosen)

    def signals(self, agent: str) -> set[str]:
        """The lines after its name in its groups. Those before any group are for `*`."""
        lines = set(self._groups[0].signals if agent == ANY_AGENT else ())
        for number, start in self._naming.get(agent.lower(), {}).items():
            lines.update(self._groups[number].signals[start:])
        return lines


def _groups(text: str, wanted: Collection[str]) -> tuple[list[Group], dict[str, dict[int, int]]]:
    """The groups, after one for what stands before them, and those that name each wanted agent.

    With the number of a group is that of the signals which come before the name.
    """
    groups = [Group([], [])]
    naming: dict[str, dict[int, int]] = {}
    for line in _LINE_BREAK.split(text):
        record = _RECORD.fullmatch(line.partition("#")[0].strip())
        if record is None:
            continue
        field, value = record[1].lower(), record[2]
        if field == "content-signal":
            groups[-1].signals.append(value)
        elif field in ("allow", "disallow"):
            # Python, and so Protego, knows more kinds of line break than the RFC does.
            groups[-1].rules.append(f"{field}: {' '.join(value.splitlines())}")
        else:
            if len(groups) == 1 or groups[-1].rules:
                groups.append(Group([], []))
            token = _PRODUCT_TOKEN.match(value.lower())
            if token and token[0] in wanted:
                naming.setdefault(token[0], {}).setdefault(len(groups) - 1, len(groups[-1].signals))
    return groups, naming
