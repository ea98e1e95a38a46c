"""`skill:NAME`: what `skills/list` says of each skill. No file of one is read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from monitor.model.observation import Finding, Outcome
from monitor.profiles.shared.entry_texts import Entry, Wording, in_alert_order, wording_terms
from monitor.text import jsontext
from monitor.text.jsonvalues import mapping, sequence, text_at


def skill_findings(listed: Sequence[Any]) -> Iterator[Finding]:
    by_name: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in map(mapping, listed):
        if name := text_at(entry, "frontmatter", "name") or text_at(entry, "uri"):
            by_name[name].append(entry)
    for name, alike in by_name.items():
        terms = wording_terms(each for entry in alike for each in _wording(entry))
        yield Finding("skill", name, Outcome.PASS, "listed", terms=in_alert_order(*terms))


def _wording(entry: Entry) -> Iterator[Wording]:
    """A file that comes or goes changes what the skill says, so all of them are one term."""
    yield from (("description", ""), ("front matter", ""), ("files", ""))
    for key, value in mapping(entry.get("frontmatter")).items():
        text = value if isinstance(value, str) else jsontext.canonical(value)
        if key != "name":
            yield (key, text) if key == "description" else ("front matter", f"{key}: {text}")
    if isinstance(files := entry.get("resources"), str):
        yield "files", files  # "dynamic": they have no digests.
    for file in sequence(files):
        yield "files", f"{text_at(file, 'uri')} {text_at(file, 'digest')}"
