"""YAML as OpenAPI means it: version 1.2's plain values, and keys that are always text.

PyYAML's own loaders follow 1.1, where `on`, `no` and `2030-01-02` are not strings and `1e3` is.
So the value is built here from libyaml's events, which also lets aliases be counted first.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

#: How many values all aliases together may stand for. A long text counts as several.
MAX_ALIASED_VALUES = 2_000_000

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
} | {"": None, "~": None}
_INTEGER = re.compile(r"[-+]?[0-9]{1,400}")
_OTHER_BASE = re.compile(r"0o[0-7]{1,400}|0x[0-9a-fA-F]{1,400}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


class YamlError(ValueError):
    """One line, which holds nothing of the text."""


@dataclass(slots=True)
class _Item:
    value: Any
    anchor: str | None = None
    #: How many values it holds and how deep they go, with aliases written out.
    size: int = 1
    height: int = 0
    #: A scalar as it was written, for use as a key.
    text: str | None = None
    #: In a mapping, the key that waits for its value, and the mappings that `<<` brings in.
    key: str | None = None
    merged: list[Any] | None = None


@dataclass
class _Builder:
    max_depth: int
    documents: list[Any] = field(default_factory=list)
    parents: list[_Item] = field(default_factory=list)
    anchors: dict[str, _Item] = field(default_factory=dict)
    aliased: int = 0

    def take(self, event: Any) -> None:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            text = event.value
            is_plain = event.tag in _TYPED or (event.tag is None and not event.style)
            value = _plain(text) if is_plain else text
            self._add(_Item(value, event.anchor, 1 + len(text) // 50, text=text))
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            self._check_depth(1)
            value = {} if kind is yaml.MappingStartEvent else []
            self.parents.append(_Item(value, event.anchor, height=1))
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            item = self.parents.pop()
            for mapping in item.merged or ():
                item.value = mapping | item.value
            self._add(item)
        elif kind is yaml.AliasEvent:
            self._add(self._aliased(event.anchor))

    def _aliased(self, anchor: str) -> _Item:
        if anchor not in self.anchors:
            raise YamlError("it has a YAML alias that refers to itself or to nothing")
        item = self.anchors[anchor]
        self.aliased += item.size
        if self.aliased > MAX_ALIASED_VALUES:
            raise YamlError(f"its YAML aliases stand for more than {MAX_ALIASED_VALUES:,} values")
        self._check_depth(item.height)
        return item

    def _check_depth(self, height: int) -> None:
        if len(self.parents) + height > self.max_depth:
            raise YamlError(f"it is nested more than {self.max_depth} levels deep")

    def _add(self, item: _Item) -> None:
        if item.anchor:
            self.anchors[item.anchor] = item
        if not self.parents:
            self.documents.append(item.value)
            return
        parent = self.parents[-1]
        parent.size += item.size
        parent.height = max(parent.height, item.height + 1)
        if isinstance(parent.value, list):
            parent.value.append(item.value)
        elif parent.key is not None:
            _set(parent, parent.key, item.value)
            parent.key = None
        elif item.text is None:
            raise YamlError("it has a YAML key that is not text")
        else:
            parent.key = item.text


def load(text: str, max_depth: int) -> Any:
    builder = _Builder(max_depth)
    line = 0
    try:
        for event in yaml.parse(text, Loader=LOADER):
            line = event.start_mark.line if event.start_mark else line
            builder.take(event)
    except YamlError as error:
        raise YamlError(f"{error} (line {line + 1:,})") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else line
        if "nesting depth" in str(error.problem):
            raise YamlError(f"it is nested more than {max_depth} levels deep") from None
        if "end of stream" in str(error.problem) or line >= len(text.splitlines()):
            raise YamlError("it is cut short: the YAML ends unfinished") from None
        raise YamlError(f"it is not valid YAML: {error.problem} at line {line + 1:,}") from None
    except yaml.YAMLError:
        raise YamlError("it is not JSON or YAML: it holds control characters") from None
    documents = [document for document in builder.documents if document is not None]
    if len(documents) != 1:
        raise YamlError("it holds several YAML documents" if documents else "it is empty")
    return documents[0]


def _set(mapping: _Item, key: str, value: Any) -> None:
    """`<<` is not part of YAML 1.2, but documents use it and other readers honour it."""
    sources = value if isinstance(value, list) else [value]
    if key == "<<" and all(isinstance(each, dict) for each in sources):
        mapping.merged = [*(mapping.merged or ()), *sources]
    else:
        mapping.value[key] = value


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text
