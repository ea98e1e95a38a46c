"""Reading a card's members by type, and naming the one that is wrong."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

from monitor.text.jsontext import type_name
from monitor.text.strings import clip, printable

T = TypeVar("T")

_TYPE_NAMES = {str: "a string", bool: "true or false", list: "an array", dict: "an object"}


class CardError(ValueError):
    """The document is meant as a card, and cannot be read as one. The message says why."""


class Fields:
    """One JSON object of a card. A member that is null or missing reads as empty."""

    def __init__(self, value: Any, where: str = "") -> None:
        self.raw: dict[str, Any] = _typed(value, dict, where)
        self.where = where

    def has(self, name: str) -> bool:
        return self.get(name) is not None

    def text(self, name: str) -> str:
        return self._member(name, str)

    def required_text(self, name: str) -> str:
        if not (text := self.text(name).strip()):
            raise CardError(f"{self._path(name)} is missing")
        return text

    def flag(self, name: str) -> bool:
        return self._member(name, bool)

    def texts(self, name: str) -> list[str]:
        return [_typed(item, str, where) for item, where in self._items(name)]

    def object(self, name: str) -> "Fields":
        return Fields(self._member(name, dict), self._path(name))

    def objects(self, name: str, most: int = 200) -> list["Fields"]:
        if len(self._member(name, list)) > most:
            raise CardError(f"{self._path(name)} has over {most:,} items, which is our limit")
        return [Fields(item, where) for item, where in self._items(name)]

    def _items(self, name: str) -> Iterator[tuple[Any, str]]:
        path = self._path(name)
        return ((item, f"{path}[{at}]") for at, item in enumerate(self._member(name, list)))

    def _member(self, name: str, kind: type[T]) -> T:
        value = self.get(name)
        return kind() if value is None else _typed(value, kind, self._path(name))

    def get(self, name: str) -> Any:
        """Protobuf's JSON, and so the official client, takes `input_modes` for `inputModes`."""
        return self.raw[name] if name in self.raw else self.raw.get(_snake_case(name))

    def _path(self, name: str) -> str:
        name = clip(printable(name[:81]), 80)
        return f"{self.where}.{name}" if self.where else name


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _typed(value: Any, kind: type[T], where: str) -> T:
    if not isinstance(value, kind):
        raise CardError(f"{where} must be {_TYPE_NAMES[kind]}, not {type_name(value)}")
    return value
