"""A site's regular expressions: matching with a time limit, and strings that may match."""

import re
import string
import warnings
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import inf
from re import _parser  # type: ignore[attr-defined]  # the only parser of patterns at hand
from typing import Any

import regex

from monitor.schemas.budget import Budget, UndecidedError

MATCH_SECONDS = 0.25
MAX_PATTERN_LENGTH = 10_000
#: `regex` writes out counted repeats when it compiles, so nested counts could fill the memory.
MAX_UNROLLED = 100_000

#: What a timeout costs, so that a schema full of endless patterns ends soon.
_TIMEOUT_STEPS = 20_000
_ALPHABET = "aA0_-. " + string.ascii_letters + string.digits + string.punctuation + "é"
_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "DIGIT": str.isdigit,
    "SPACE": str.isspace,
    "WORD": lambda char: char.isalnum() or char == "_",
}
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")


class Matcher:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._endless: set[str] = set()

    def matches(self, pattern: str, text: str) -> bool:
        """Raises UndecidedError if the pattern cannot be read, or takes too long."""
        self._budget.spend(1 + len(text) // 1000)
        compiled = _compiled(pattern)
        if compiled is None:
            raise UndecidedError("a pattern that cannot be read")
        if pattern not in self._endless:
            try:
                return compiled.search(text, timeout=MATCH_SECONDS) is not None
            except (TimeoutError, MemoryError):
                self._endless.add(pattern)
                self._budget.spend(_TIMEOUT_STEPS)
        raise UndecidedError("a pattern that takes too long")


def matches_everything(pattern: str) -> bool:
    """True of `.*` and the like, which find an empty match at the start of any string."""
    tree = parsed(pattern.removeprefix("^"))
    return tree is not None and all(str(op) in REPEATS and given[0] == 0 for op, given in tree)


def lengths(pattern: str) -> tuple[int, float]:
    """The least and the greatest length of the strings that match, or wider limits."""
    tree = parsed(pattern)
    if not tree:
        return 0, inf
    least, most = tree.getwidth()
    is_anchored = str(tree[0][0]) == str(tree[-1][0]) == "AT"
    return least, most if is_anchored else inf


def strings_for(pattern: str, length: int) -> Iterator[str]:
    """Varied guesses, the first of about `length`. Not all of them match."""
    tree = parsed(pattern)
    if tree is None:
        return
    spare = max(0, length - tree.getwidth()[0])
    for choice in range(24):
        for extra in (spare, spare + 1, spare + 8):
            yield _Writer(choice, extra).write(tree)
        if choice == 0:
            yield from (_Writer(0, spare + extra).write(tree) for extra in (70, 300, 5_000))
    for stride in (1, 2):
        yield _Writer(0, spare, stride).write(tree)
    plain = shortest(tree)
    demanded = "".join(shortest(given[1]) for op, given in tree if op is _parser.ASSERT)
    yield demanded + _Writer(0, spare).write(tree)[len(demanded) :]
    for padding in ("a" * max(1, spare), "!", " "):
        yield from (plain + padding, padding + plain)


def shortest(tree: Any) -> str:
    """The plainest guess at a match of a parsed pattern, or of a part of one."""
    return _Writer(0, 0).write(tree)


def characters(op: str, given: Any) -> str:
    """Some characters that a parsed class holds."""
    return _characters(tuple(given) if op == "IN" else ((op, given),))


def depends_on_dialect(pattern: str, text: str) -> bool:
    """JSON Schema's `\\w`, `\\d` and `\\b` know only ASCII, and Python's know all of Unicode."""
    return not text.isascii() and re.search(r"\\[wdb]", pattern, re.IGNORECASE) is not None


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> "regex.Pattern[str] | None":
    try:
        return None if parsed(pattern) is None else regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError):
        return None


@lru_cache(maxsize=256)
def parsed(pattern: str) -> Any:
    if len(pattern) > MAX_PATTERN_LENGTH:
        return None
    # Python's parser knows neither JavaScript's named groups nor Unicode properties.
    plain = re.sub(r"\(\?<(?=\w)", "(?P<", pattern)
    plain = re.sub(r"\\[pP](\{[\w=]+\}|[A-Z])", r"\\w", plain)
    # Nor `\z`, nor a plain hyphen after a class, as in `[\w-.]`.
    plain = re.sub(r"(\\[wds])-", r"\1\\-", plain).replace(r"\z", r"\Z")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(plain)
        return tree if _unrolled(tree) <= MAX_UNROLLED else None
    except (re.error, RecursionError, OverflowError, ValueError):
        return None


def _unrolled(part: Any) -> int:
    if isinstance(part, tuple) and len(part) == 2 and str(part[0])[:20] in REPEATS:
        least, _, inner = part[1]
        return int(least + 1) * _unrolled(inner)
    if isinstance(part, tuple) and part and part[0] is _parser.IN:
        return 1
    if isinstance(part, tuple | list | _parser.SubPattern):
        return max(1, sum(_unrolled(each) for each in part if not isinstance(each, int | None)))
    return 0


class _Writer:
    """Takes option number `choice` wherever there is one, and adds `extra` optional characters."""

    def __init__(self, choice: int, extra: int, stride: int = 0) -> None:
        self._choice = choice
        self._extra = extra
        #: Moves the choice on after each character, for patterns that demand a mixture.
        self._stride = stride
        self._groups: dict[int, str] = {}

    def write(self, tree: Any) -> str:
        return "".join(self._piece(str(op), given) for op, given in tree)

    def _piece(self, op: str, given: Any) -> str:
        if op == "LITERAL":
            return chr(given)
        if op in ("IN", "ANY", "NOT_LITERAL"):
            options = characters(op, given)
            choice, self._choice = self._choice, self._choice + self._stride
            return options[choice % len(options)] if options else ""
        if op in REPEATS:
            return self._repeat(*given)
        if op == "BRANCH":
            return self.write(given[1][self._choice % len(given[1])])
        if op == "SUBPATTERN":
            self._groups[given[0]] = self.write(given[3])
            return self._groups[given[0]]
        return self._groups.get(given, "") if op == "GROUPREF" else ""

    def _repeat(self, least: int, most: int, inner: Any) -> str:
        width = max(1, inner.getwidth()[0])
        more = min(most - least, -(-self._extra // width))
        self._extra = max(0, self._extra - more * width)
        if least + more > 64:
            return self.write(inner) + self.write(inner)[:width] * (least + more - 1)
        return "".join(self.write(inner) for _ in range(least + more))


@lru_cache(maxsize=256)
def _characters(members: tuple[tuple[Any, Any], ...]) -> str:
    """Some characters of a class: one of each sort first, then the ends of its ranges."""
    named = [(str(op), given) for op, given in members]
    negated = named[0][0] in ("NEGATE", "NOT_LITERAL", "ANY")
    own = [chr(given) for op, given in named if op == "LITERAL"]
    own += [chr(end) for op, given in named if op == "RANGE" for end in given]
    pool = dict.fromkeys([*_ALPHABET[:7], *own, *_ALPHABET])
    return "".join(char for char in pool if any(_holds(*each, char) for each in named) != negated)


def _holds(op: str, given: Any, char: str) -> bool:
    if op == "RANGE":
        return bool(given[0] <= ord(char) <= given[1])
    if op == "CATEGORY":
        return _CATEGORIES[str(given).rpartition("_")[2]](char) != ("NOT" in str(given))
    return op in ("LITERAL", "NOT_LITERAL") and ord(char) == given
