"""Reading JSON-RPC messages, whose parts may be of any type."""

from typing import Any

from monitor.text import jsontext

Message = dict[str, Any]

INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

_KEYS = {"id", "method", "params", "result", "error"}


def messages_in(data: bytes) -> list[Message]:
    """The message, or each of a batch. Anything else, such as a log line, holds none."""
    try:
        value = jsontext.parse(jsontext.text_of(data))
    except jsontext.NotJsonError:
        return []
    return list(filter(_is_message, value if isinstance(value, list) else [value]))


def _is_message(value: Any) -> bool:
    # A JSON log line may have an `id` and an `error` too, but it has other keys beside them.
    return isinstance(value, dict) and ("jsonrpc" in value or {"id"} < value.keys() <= _KEYS)


def is_reply(message: Message, request: Message) -> bool:
    # The official clients accept a number that comes back as a string.
    same_id = message.get("id") in (request["id"], str(request["id"]))
    return same_id and "method" not in message
