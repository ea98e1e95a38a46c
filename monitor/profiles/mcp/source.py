"""`server:source`: what an entry of a client's file runs or connects to, as it is written."""

import json
import re
from collections.abc import Sequence

from msgspec.structs import replace

from monitor.config.origin import parse_origin
from monitor.model.observation import Finding, Observation, Outcome, Revised
from monitor.model.site import Site, Source
from monitor.model.terms import Rule, Term
from monitor.secrets.secret import Secret

_UP_TO_PATH = re.compile(r"(?:[^/$]*//)?(?:\$\{[^}]*\}|[^/?#])*")
_PROGRAM = re.compile(r"[\w.+@-]{1,60}")


def origin_as_written(url: str) -> str:
    """With its variables, since what they hold differs by machine, and from check to check."""
    start = _UP_TO_PATH.match(url)
    assert start  # every part of the pattern is optional
    return start[0] if "${" in start[0] else parse_origin(start[0])


def url_source(url: str, *, written: str) -> Source:
    """`url` is in the usual syntax, and `written` in that of its file."""
    origin = origin_as_written(url)
    # A variable's default may be a whole URL.
    return Source("a URL" if "${" in origin else origin, Secret("literal", json.dumps(written)))


def command_source(words: Sequence[str]) -> Source:
    """The first word may be a whole line, which may start with `KEY=value`."""
    first = words[0].split()[0]
    name = re.split(r"[/\\]", first)[-1]
    label = name if "=" not in first and _PROGRAM.fullmatch(name) else "a program"
    return Source(label, Secret("literal", json.dumps(words)))


def with_source(seen: Observation, site: Site) -> Observation:
    """Slow the first time, as the digest is."""
    assert site.source
    label = site.source.label
    term = Term(Rule.WORDING, "command or URL", (f"{label}, digest {site.source_digest()}",))
    finding = Finding("server", "source", Outcome.PASS, label, terms=(term,), listed=False)
    revised = (*seen.revised, Revised(2, finding.key))
    return replace(seen, findings=(*seen.findings, finding), revised=revised)
