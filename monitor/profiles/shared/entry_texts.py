"""The texts that any entry of an MCP listing may have, and their terms."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from monitor import schemas
from monitor.model.terms import Rule, Term, Terms
from monitor.text.jsonvalues import text_at, walk

Entry = dict[str, Any]
#: The name of a WORDING term, and one of its texts. An empty text only makes the term exist, so
#: that text which is added to it later is `redefined` and not `expanded`.
Wording = tuple[str, str]
_MAIN_TEXTS = ("name", "title", "description")


def common_texts(entry: Entry, also: Collection[str] = ()) -> Iterator[Wording]:
    """The texts that every entry may have. `also` are fields that the caller reads."""
    yield "description", _as_text(entry.get("description"))
    yield "title", title_text(entry.get("title"), text_at(entry, "name"))
    yield "other text", ""
    # Other fields mostly hold ids, times and URLs. Some hosts show a model the prose in `_meta`.
    for key in entry.keys() - {*_MAIN_TEXTS, *also}:
        for text in filter(schemas.is_prose, _strings({key: entry[key]})):
            yield "other text", f"{key}: {text}"


def title_text(title: Any, name: str) -> str:
    text = _as_text(title)
    return "" if schemas.respells(text, name) else text


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def wording_terms(wording: Iterable[Wording]) -> Iterator[Term]:
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for name, text in wording:
        texts[name].add(text)
    return (Term(Rule.WORDING, name, tuple(sorted(each - {""}))) for name, each in texts.items())


def in_alert_order(*terms: Term) -> Terms:
    """An alert keeps this order and may be cut short, so what says most comes first."""
    return tuple(
        sorted(terms, key=lambda t: (t.name not in _MAIN_TEXTS, " enum " in t.name, t.name))
    )


def _strings(value: Any) -> Iterator[str]:
    """At any depth, and keys too."""
    for part in walk(value):
        if isinstance(part, str | dict):
            yield from [part] if isinstance(part, str) else part
