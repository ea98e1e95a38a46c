"""The values that stand in for placeholders."""

import re
from collections.abc import Iterable
from typing import Any

from monitor.profiles.ax.rows import NotApplicableError
from monitor.profiles.ax.rules.documents import is_name
from monitor.profiles.ax.rules.help import Command
from monitor.profiles.ax.rules.words import BOGUS, PLACEHOLDER, Words
from monitor.text.jsonvalues import dig

_PRESETS = {
    **dict.fromkeys(("word", "words"), "the"),
    **dict.fromkeys(("text", "new", "note"), "ax-xray preview text"),
}
_NAME = "ax-xray"
_WAITED_ON = ("conversation", "chat", "room", "channel")
#: A flag, the mark for stdin, or what no argument can hold. A negative number is none of these.
_NO_OPERAND = re.compile(r"\A-(?!\d)|[\x00\ud800-\udfff]")
_LONGEST_SAMPLE = 4096
_JOINED = re.compile(rf"{PLACEHOLDER.pattern}(?:#{PLACEHOLDER.pattern})+")


def key_of(placeholder: str) -> str:
    """`<message id>` has the key `message`."""
    return re.split(r"[| .]", placeholder[1:-1], maxsplit=1)[0].lower()


def bogus(words: Words) -> Words:
    """An action's arguments, aimed at something that does not exist."""
    return tuple(
        PLACEHOLDER.sub(lambda found: _NAME if key_of(found[0]) == "name" else BOGUS, word)
        for word in words
    )


def _can_be_a_sample(ref: Any) -> bool:
    """Anyone may have named what a read lists, and `--delete-all` must not reach a command line."""
    return is_name(ref) and len(ref) <= _LONGEST_SAMPLE and not _NO_OPERAND.search(ref)


class Samples:
    """Each way of filling raises NotApplicableError for a placeholder that has no value."""

    def __init__(self, given: Iterable[tuple[str, str]]) -> None:
        self._given = dict(given)
        self._values = _PRESETS | self._given

    def learn(self, value: Any, key: str) -> None:
        """Learn from a read's JSON. `key` names the value if it is an array."""
        if isinstance(value, dict):
            for inner_key, inner in value.items():
                self.learn(inner, inner_key)
        elif isinstance(value, list):
            found = (dig(element, field) for element in value for field in ("ref", "id"))
            if sample := next(filter(_can_be_a_sample, found), None):
                singular = re.sub(r"ies\Z", "y", key.lower()).removesuffix("s")
                self._values.setdefault(singular, sample)
            for element in value:
                self.learn(element, key)

    def waited_on(self) -> str:
        return self._of(next((key for key in _WAITED_ON if key in self._values), "room"))

    def fill(self, words: Words) -> Words:
        """Fill each word that is wholly a placeholder."""
        return tuple(
            self._of(key_of(word)) if PLACEHOLDER.fullmatch(word) else word for word in words
        )

    def fill_action(self, command: Command, words: Words) -> Words:
        """An action's arguments, aimed at something real."""
        return tuple(self._action_word(command, word) for word in words)

    def _action_word(self, command: Command, word: str) -> str:
        for key in (f"{command.name}:{word}", word):
            if key in self._given:
                return self._given[key]
        if _JOINED.fullmatch(word):
            last = self._values.get(key_of(PLACEHOLDER.findall(word)[-1]), "")
            if "#" in last:
                return last
        return PLACEHOLDER.sub(
            lambda found: _NAME if (key := key_of(found[0])) == "name" else self._of(key), word
        )

    def _of(self, key: str) -> str:
        if key not in self._values:
            raise NotApplicableError(
                f"no read gave a sample for <{key}>; give one with --sample {key}=VALUE"
            )
        return self._values[key]
