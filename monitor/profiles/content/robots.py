"""Which paths a `robots.txt` bars each agent from, by RFC 9309. Pure.

Protego matches the rules. Each agent's groups are chosen here, because Protego departs from the
RFC in that: it takes `Applebot` to name `Applebot-Extended` too, does not know `GPTBot/1.0`, and
lets a `Crawl-delay` end a group. It also copies each rule for every agent of its group, which a
hostile file can make take minutes.
"""

import re
from collections.abc import Collection, Sequence

from protego import Protego

_LINE_BREAK = re.compile(r"[\r\n]+")
# The colon is optional, and `useragent` is taken, as by the large crawlers.
_RECORD = re.compile(r"(user[- ]?agent|allow|disallow)(?:\s*+:|\s)\s*+(.*)", re.IGNORECASE)
_PRODUCT_TOKEN = re.compile(r"\*(?!\S)|[a-z0-9_.-]*")
_ANY_AGENT = "*"
#: Protego takes a URL, in which a bare `//docs` would be a host.
_ANY_ORIGIN = "http://site"
#: More than 500 KiB can hold. Only a huge group that many agents share, each with a group of its
#: own too, comes to this, since it is then parsed once for each of them.
_MOST_RULES = 75_000


def barred(
    text: str, agents: Sequence[str], paths: Sequence[str]
) -> tuple[tuple[str, ...], ...] | None:
    """For each agent, those of `paths` that it may not fetch. None if that would cost too much."""
    groups, naming = _groups(text, {_ANY_AGENT, *(agent.lower() for agent in agents)})
    chosen = [tuple(naming.get(each.lower()) or naming.get(_ANY_AGENT, ())) for each in agents]
    if sum(len(groups[number]) for numbers in set(chosen) for number in numbers) > _MOST_RULES:
        return None
    verdicts = {}
    for numbers in set(chosen):
        rules = (rule for number in numbers for rule in groups[number])
        parser = Protego.parse("\n".join(["User-agent: *", *rules]))
        verdicts[numbers] = tuple(p for p in paths if not parser.can_fetch(_ANY_ORIGIN + p, "*"))
    return tuple(verdicts[numbers] for numbers in chosen)


def _groups(text: str, wanted: Collection[str]) -> tuple[list[list[str]], dict[str, list[int]]]:
    """The rules of each group, and for each wanted agent the numbers of the groups that name it."""
    groups: list[list[str]] = []
    naming: dict[str, list[int]] = {}
    for line in _LINE_BREAK.split(text):
        record = _RECORD.fullmatch(line.partition("#")[0].strip())
        if record is None:
            continue
        field, value = record[1].lower(), record[2]
        if field in ("allow", "disallow"):
            if groups:
                # Python, and so Protego, knows more kinds of line break than the RFC does.
                groups[-1].append(f"{field}: {' '.join(value.splitlines())}")
            continue
        if not groups or groups[-1]:
            groups.append([])
        token = _PRODUCT_TOKEN.match(value.lower())
        if token and token[0] in wanted:
            numbers = naming.setdefault(token[0], [])
            if len(groups) - 1 not in numbers[-1:]:
                numbers.append(len(groups) - 1)
    return groups, naming
