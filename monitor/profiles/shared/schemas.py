"""Runs a packaged JSON Schema as a JavaScript validator would, and words what it finds."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from monitor.text.jsontext import brief, canonical
from monitor.text.strings import counted

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

#: More would not be read, and a hostile document could make thousands.
MAX_VIOLATIONS = 10

Path = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w$@-]{1,60}", re.ASCII)
_PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|[$.]")
_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_IN_PYTHON = {"$": r"\Z", ".": r"[^\n\r\u2028\u2029]", r"\s": f"[{_SPACE}]", r"\S": f"[^{_SPACE}]"}
_DEMANDS = {
    "const": "be {}",
    "enum": "be one of {}",
    "type": "be of type {}",
    "pattern": "match {}",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
}
_SIZES = {
    "minLength": ("at least", "character"),
    "maxLength": ("at most", "character"),
    "minItems": ("at least", "item"),
    "maxItems": ("at most", "item"),
}


class Violation(NamedTuple):
    path: Path
    #: Completes "It must …": `be a string`.
    must: str
    #: What is there instead, in a few words.
    found: str

    @property
    def where(self) -> str:
        """The path as people write it: `claims[0].scope`."""
        steps = (
            f".{step}"
            if isinstance(step, str) and _PLAIN_KEY.fullmatch(step)
            else f"[{brief(step)}]"
            for step in self.path
        )
        return "".join(steps).removeprefix(".") or "the document"

    def __str__(self) -> str:
        return f"{self.where} must {self.must} (found {self.found})"


class PackagedSchema:
    """A draft 2020-12 schema in a file of `package`, or one of its `$defs`. Loaded at first use.

    A subschema's `description` completes "It must be …", and words its violations. `formats`
    holds the test of each `format` that strings must have.
    """

    def __init__(
        self,
        package: str,
        filename: str,
        *,
        definition: str = "",
        formats: Mapping[str, Callable[[str], bool]] | None = None,
    ) -> None:
        self._package, self._filename, self._definition = package, filename, definition
        self._formats = formats or {}

    def violations(self, value: Any, limit: int = MAX_VIOLATIONS) -> list[Violation]:
        """The first things wrong with a value from `jsontext.parse`; none if it is valid."""
        found = (each for error in self._validator.iter_errors(value) for each in _worded(error))
        return list(dict.fromkeys(islice(found, limit)))

    @cached_property
    def _validator(self) -> "Validator":
        from jsonschema import Draft202012Validator, validators

        document = json.loads(files(self._package).joinpath(self._filename).read_bytes())
        # Where it meets `$schema`, jsonschema goes back to its stock keywords.
        document.pop("$schema", None)
        if self._definition:
            document = {"$defs": document["$defs"], **document["$defs"][self._definition]}
        keywords = {
            "pattern": _keyword(str, lambda rule, text: bool(ecmascript(rule).search(text))),
            "format": _keyword(str, lambda rule, text: self._formats[rule](text)),
            # The stock keyword compares every pair.
            "uniqueItems": _keyword(list, lambda rule, items: not rule or _distinct(items)),
        }
        extended = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        validator: Validator = extended(document)
        return validator


@cache
def ecmascript(pattern: str) -> re.Pattern[str]:
    """One of our own patterns, in which `$` is the very end and a digit is ASCII."""
    return re.compile(_PATTERN_TOKEN.sub(lambda t: _IN_PYTHON.get(t[0], t[0]), pattern), re.ASCII)


def _distinct(items: Sequence[Any]) -> bool:
    return len(set(map(canonical, items))) == len(items)


def _keyword(kind: type, holds: Callable[[Any, Any], bool]) -> Callable[..., Iterator[Any]]:
    from jsonschema import ValidationError

    def run(_validator: Any, rule: Any, instance: Any, _schema: Any) -> Iterator[Any]:
        if isinstance(instance, kind) and not holds(rule, instance):
            yield ValidationError("does not hold")

    return run


def _worded(error: "ValidationError") -> Iterator[Violation]:
    path, keyword = tuple(error.absolute_path), str(error.validator)
    rule: Any = error.validator_value
    value: Any = error.instance
    schema = error.schema if isinstance(error.schema, Mapping) else {}
    if keyword == "required":
        yield from (Violation((*path, k), "be present", "nothing") for k in rule if k not in value)
    elif keyword == "additionalProperties":
        extra = (key for key in value if key not in schema.get("properties", ()))
        yield from (Violation((*path, key), "be left out", "an unknown key") for key in extra)
    elif keyword == "uniqueItems":
        yield Violation(path, "hold no item twice", "a repeat")
    elif keyword in _SIZES:
        bound, unit = _SIZES[keyword]
        yield Violation(path, f"have {bound} {counted(rule, unit)}", f"{len(value):,}")
    elif "description" in schema:
        yield Violation(path, f"be {schema['description']}", _shown(value))
    else:
        demand = _DEMANDS.get(keyword, f"meet the schema's {keyword}")
        yield Violation(path, demand.format(brief(rule, 160)), _shown(value))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return counted(len(value), "item")
    return "an object" if isinstance(value, dict) else brief(value, 120)
