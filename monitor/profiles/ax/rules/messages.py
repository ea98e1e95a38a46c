"""The texts in a call's output that are meant to be read as advice or as an explanation."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from monitor.profiles.ax.rules.documents import is_text

_ADVICE_KEYS = ("next", "human", "error", "fix", "resume")
_ENVELOPE_KEYS = ("summary", "detail")
_MACHINE_KEYS = ("code", "preciseFailure")


class Message(NamedTuple):
    text: str
    #: The nearest key, if it comes from JSON.
    key: str = ""
    #: Read for developer commands.
    advises: bool = True
    #: Read for vague failures.
    explains: bool = True
    #: Within an object that has `sourceCheckout: true`.
    for_checkouts: bool = False
    #: Held directly by an object with a `preciseFailure`.
    excused: bool = False


def json_messages(document: Any, *, is_help: bool) -> Iterator[Message]:
    """Every string in a document, with how it is to be read."""
    top = Message("", advises=is_help, explains=is_help)
    return _strings(document, top, in_envelope=False, for_machines=False)


def _strings(
    value: Any, place: Message, *, in_envelope: bool, for_machines: bool
) -> Iterator[Message]:
    if isinstance(value, str):
        yield place._replace(text=value, explains=place.explains and not for_machines)
    elif isinstance(value, list):
        place = place._replace(excused=False)
        for element in value:
            yield from _strings(element, place, in_envelope=in_envelope, for_machines=for_machines)
    elif isinstance(value, dict):
        in_envelope = in_envelope or isinstance(value.get("ax"), str)
        for key, inner in value.items():
            advises = place.advises or key in _ADVICE_KEYS
            explains = key == "reason" or (in_envelope and key in _ENVELOPE_KEYS)
            inner_place = Message(
                "",
                key,
                advises,
                explains=advises or explains or place.explains,
                for_checkouts=place.for_checkouts or value.get("sourceCheckout") is True,
                excused=is_text(value.get("preciseFailure")),
            )
            hidden = for_machines or key in _MACHINE_KEYS
            yield from _strings(inner, inner_place, in_envelope=in_envelope, for_machines=hidden)
