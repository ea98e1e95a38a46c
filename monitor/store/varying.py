"""Packing the values that differ from one report to the next, against those of the first.

The result is a MessagePack list with one item for each value:

    nil               the same as in the first report
    an integer        itself
    32 bytes          a SHA-256 digest, in hexadecimal
    [seconds]         the time of the observation plus so many seconds, in RFC 3339
    [length, bytes]   so many characters of the first report's value, then this text
"""

import re
from collections.abc import Sequence
from os.path import commonprefix

from msgspec import msgpack

from monitor.text.times import DAY, rfc3339

Value = str | int
_Packed = int | bytes | list[int | bytes] | None

_DIGEST = re.compile(r"[0-9a-f]{64}")


def pack(values: Sequence[Value], first: Sequence[Value], observed_at: float) -> bytes:
    times = {rfc3339(observed_at + later): later for later in (0, int(DAY))}
    pairs = zip(values, first, strict=True)
    return msgpack.encode([_pack(value, base, times) for value, base in pairs])


def unpack(packed: bytes, first: Sequence[Value], observed_at: float) -> tuple[Value, ...]:
    pairs = zip(msgpack.decode(packed), first, strict=True)
    return tuple(_unpack(item, base, observed_at) for item, base in pairs)


def _pack(value: Value, base: Value, times: dict[str, int]) -> _Packed:
    if value == base:
        return None
    if isinstance(value, int):
        return value
    if value in times:
        return [times[value]]
    if _DIGEST.fullmatch(value):
        return bytes.fromhex(value)
    shared = len(commonprefix([value, str(base)]))  # noqa: RUF071 - these are not paths
    return [shared, value[shared:].encode("utf-8", "surrogatepass")]


def _unpack(item: _Packed, base: Value, observed_at: float) -> Value:
    match item:
        case int():
            return item
        case bytes():
            return item.hex()
        case [int(later)]:
            return rfc3339(observed_at + later)
        case [int(shared), bytes(rest)]:
            return str(base)[:shared] + rest.decode("utf-8", "surrogatepass")
    return base
