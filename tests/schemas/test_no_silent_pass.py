"""Any one edit of a document is told, or matches a row of the manual's harmless differences.

The rows are restated here over the raw JSON, with nothing from the code under test.
"""

import json
import random
import re
from functools import reduce
from itertools import pairwise
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from monitor.errors import OperatorError
from monitor.gate.documents import observe
from monitor.model.observation import UNREAD
from monitor.model.site import Site
from monitor.schemas.load import annotations
from monitor.text.linked_files import Files
from tests.schemas.documents import LISTING, OPENAPI
from tests.support.judging import losses

MANUAL = (Path(__file__).parents[2] / "docs" / "schemas.md").read_text()
TABLE = dict(re.findall(r"^\| \*\*(.+?)\*\*(.*?) \| .+ \|$", MANUAL, re.MULTILINE))
ABSENT = object()

#: Under these, the keys are names.
MAPS = {"properties", "schemas", "paths", "webhooks", "responses", "content", "headers"}
MAPS |= {"securitySchemes"}
NEW_KEYWORDS = {
    "deprecated": True,
    "default": 7,
    "format": "kiln-id",
    "maxLength": 2,
    "minimum": 6,
    "x-owner": "kiln",
}
OUTPUTS = {"Pot", "Problem", "Firing", "responses", "outputSchema"}
LIMITS = {"type", "enum", "const", "pattern", "format", "required", "uniqueItems", "items"}
LIMITS |= {"minimum", "maximum", "maxLength", "maxItems", "additionalProperties", "anyOf", "oneOf"}
REQUIRED_INPUTS = {"clay", "pay", "kind", "number"}
TYPES_OF = {"maxLength": ["string"], "minimum": ["number"], "format": ["string", "number"]}


class Edit(NamedTuple):
    path: tuple
    old: Any
    new: Any
    #: What holds the value, as it was.
    parent: Any
    #: The steps of the path that are keywords, and not names or indexes.
    keywords: tuple

    @property
    def holder(self):
        """The parameter or body whose `schema` it lies in."""
        steps = self.path[: self.path.index("schema")] if "schema" in self.path else ()
        return reduce(getitem, steps[:-2] if "content" in steps else steps, OPENAPI)

    @property
    def keyword(self):
        return self.keywords[-1] if self.keywords else ""

    @property
    def is_output(self):
        return OUTPUTS.isdisjoint(self.path) == (self.path[0] == "webhooks")

    @property
    def in_schema(self):
        holders = {"schema", "schemas", "inputSchema", "outputSchema"}
        return not holders.isdisjoint(self.path[:-1])

    @property
    def is_entry(self):
        """Of a list or a map, and so no keyword's whole value."""
        return self.path[-1] != self.keyword


def listed(row):
    return set(re.findall(r"`([\w$]+)`", TABLE[row]))


def eases(edit):
    """Whether it now allows all that it did, or the reverse. None if neither is sure."""
    old, new, keyword = edit.old, edit.new, edit.keyword
    if not edit.in_schema and (keyword in ("required", "schema") or "security" in edit.path):
        return new in (ABSENT, False)
    if keyword == "parameters" and len(edit.path) <= 4:
        return new is ABSENT  # The path still has its parameter, which now takes any text.
    if keyword == "properties" and new is ABSENT:
        # A name in `required` is still declared.
        names = [edit.path[-1]] if edit.is_entry else old
        return REQUIRED_INPUTS.issuperset(names) or None
    if not edit.in_schema or keyword not in LIMITS:
        return None
    if ABSENT in (old, new):
        is_choice = edit.is_entry and keyword != "required"
        return (old is ABSENT) == is_choice
    if isinstance(old, bool):
        return new == (keyword == "additionalProperties")
    if isinstance(new, int):
        return (new > old) == keyword.startswith("max")
    return {("integer", "number"): True, ("number", "integer"): False}.get((old, new))


def says_nothing(edit):
    if not edit.in_schema or edit.is_entry or ABSENT not in (edit.old, edit.new):
        return False
    if edit.keyword in ("type", "format") and not {"enum", "const"}.isdisjoint(edit.parent):
        return True
    branches = [edit.parent, *edit.parent.get("anyOf", ())]
    types = json.dumps([each.get("type") for each in branches]).replace("integer", "number")
    meant = TYPES_OF.get(edit.keyword) if edit.old is ABSENT else None
    return bool(meant) and not any(name in types for name in meant)


def is_new(edit, *maps):
    return edit.old is ABSENT and edit.is_entry and edit.keyword in maps


def is_idle_default(edit):
    names = [step for before, step in pairwise(edit.path) if before == "properties"]
    is_required = names[-1] in REQUIRED_INPUTS if names else edit.holder.get("required") is True
    return edit.keyword == "default" and edit.in_schema and (edit.is_output or is_required)


def is_address(edit):
    is_unused = edit.old is ABSENT and edit.keywords[:-1] == ("components",)
    return edit.keyword == "$schema" or is_unused


def is_other_field(edit):
    if edit.path[-1] == "openWorldHint":
        return not edit.new or edit.new is ABSENT
    is_of_listing = edit.path[0] == "tools" or "tools" in edit.parent
    return is_of_listing and not edit.in_schema and edit.old is ABSENT


def is_fewer_answers(edit):
    return edit.new is ABSENT and edit.path[-1] in ("204", "422")


#: One edit cannot make those that are None. The tests of each subject have them.
ROWS = {
    "Prose": lambda e: any(k in listed("Prose") or k.startswith("x-") for k in e.keywords),
    "Addresses": is_address,
    "Spelling": lambda e: str(e.old) == str(e.new) or e.path == ("openapi",),
    "Says nothing": says_nothing,
    "A type that is implied": lambda e: (
        e.keyword == "type" and e.new is ABSENT and not {"properties", "items"}.isdisjoint(e.parent)
    ),
    "A generator's slip": None,
    "A generator's pattern": None,
    "Zod's ids": None,
    "Optional and new": lambda e: is_new(
        e, "properties", "headers", "content", "paths", "webhooks"
    ),
    "A wider input": lambda e: not e.is_output and eases(e) is True,
    "A narrower output": lambda e: e.is_output and eases(e) is False,
    "Undeclared keys": lambda e: e.keyword == "additionalProperties" and e.old is False,
    "An open enum": lambda e: e.is_output and e.keyword == "enum",
    "A hint": None,
    "An idle default": is_idle_default,
    "No longer deprecated": lambda e: e.keyword == "deprecated" and e.old is True,
    "A new status": lambda e: is_new(e, "responses"),
    "Fewer answers": is_fewer_answers,
    "Other fields of a tool": is_other_field,
    "The same URL": None,
    "The same bytes": lambda e: "headers" in e.path and (e.old, e.new) == ("string", "integer"),
}


def replacements(value, chance):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + chance.randint(1, 9), value - chance.randint(1, 4), str(value)]
    if isinstance(value, str):
        others = {"integer": "number", "number": "integer", "string": "integer", "query": "header"}
        return [f"{value}{chance.choice('abc')}", *([others[value]] if value in others else [])]
    return []


def edits(value, chance, path=(), keywords=()):
    """Each value goes or changes, and each object and list gains one."""
    is_map = bool(path) and path[-1] in MAPS and keywords[-1] == path[-1]
    has_keywords = isinstance(value, dict) and not is_map
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        member, below = value[key], (*keywords, key) if has_keywords else keywords
        for new in (ABSENT, *replacements(member, chance)):
            yield Edit((*path, key), member, new, value, below)
        if isinstance(member, dict | list):
            yield from edits(member, chance, (*path, key), below)
    if has_keywords:
        for key in ("maxCone", *chance.sample(sorted(NEW_KEYWORDS.keys() - value.keys()), 2)):
            yield Edit((*path, key), ABSENT, NEW_KEYWORDS.get(key, 3), value, (*keywords, key))
    elif is_map:
        yield Edit((*path, "more"), ABSENT, next(iter(value.values())), value, keywords)
    elif value and isinstance(value[0], str):
        yield Edit((*path, len(value)), ABSENT, "more", value, keywords)


def applied(document, edit):
    holder = edited = json.loads(json.dumps(document))
    *steps, key = edit.path
    for step in steps:
        holder = holder[step]
    if edit.new is ABSENT:
        del holder[key]
    elif isinstance(holder, list):
        holder[key : key + 1] = [edit.new]
    else:
        holder[key] = edit.new
    return edited


def observed(document):
    url = "file:///kiln.json"
    return observe(Files(url, {url: json.dumps(document).encode()}))


def is_told(before, document):
    try:
        after = observed(document)
    except OperatorError:
        return True
    if isinstance(after, set) or any(each.kind == UNREAD for each in after.findings):
        return True
    return bool(losses(Site(""), before, after))


@pytest.mark.parametrize("document", [OPENAPI, LISTING], ids=["openapi", "mcp"])
def test_each_edit_is_told_or_matches_a_row(document):
    before = observed(document)
    assert not is_told(before, document)
    every = list(edits(document, random.Random(1)))
    rows = list(filter(None, ROWS.values()))
    unlisted = [edit for edit in every if not any(matches(edit) for matches in rows)]
    assert len(unlisted) > len(every) / 2
    silent = [(e.path, e.new) for e in unlisted if not is_told(before, applied(document, e))]
    assert silent == []


def test_the_manual_lists_these_rows_and_the_keywords_that_the_code_leaves_out():
    assert TABLE.keys() == ROWS.keys()
    assert listed("Prose") - {"info"} == annotations.PROSE
    assert listed("Addresses") - {"$ref"} == annotations.ADDRESSES
