"""Guesses at the strings of a shape."""

from collections.abc import Iterator
from itertools import chain

from monitor.schemas.patterns import strings_for
from monitor.schemas.shape import Shape

#: Enough to pass a limit of 65,536 characters.
MAX_LENGTH = 70_000

#: `format` is never enforced, but an example that respects it is more convincing.
_BY_FORMAT = {
    "date": "2030-01-02",
    "date-time": "2030-01-02T03:04:05Z",
    "duration": "P1D",
    "email": "a@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "03:04:05Z",
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_FILLERS = ("a", "A", "0", "-", " ", "!", "é")


def strings(shape: Shape, length: int | None = None) -> Iterator[str]:
    """Different strings within the shape's lengths. The first are of `length`, or else short."""
    wanted = int(min(max(shape.min_size, 1), shape.max_size)) if length is None else length
    if wanted > MAX_LENGTH:
        return
    seen = set()
    by_format = [_BY_FORMAT[name] for name in shape.given("format") if name in _BY_FORMAT]
    for guess in chain(by_format, _guesses(shape, wanted)):
        if shape.min_size <= len(guess) <= shape.max_size and guess not in seen:
            seen.add(guess)
            yield guess


def _guesses(shape: Shape, length: int) -> Iterator[str]:
    for pattern in shape.given("pattern"):
        yield from strings_for(pattern, length)
    for size in (length, shape.min_size, length + 1, length + 8, int(min(shape.max_size, 300))):
        yield from (filler * size for filler in _FILLERS)
    if length < 100:
        yield from (str(number).rjust(length, "a") for number in range(10_000))
