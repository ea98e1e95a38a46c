"""JSON with comments and trailing commas. No error quotes the text, which often holds keys."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import rapidjson

from monitor.config.files import read_text
from monitor.errors import OperatorError

_ERROR = re.compile(r"Parse error at offset (\d+): (.*?)\.?")
#: JavaScript writes half a pair where it has cut a text within an emoji, as in a saved prompt.
_HALF_A_PAIR = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class JsonObject(dict[str, Any]):
    """Remembers which keys it had more than once."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, count in Counter(k for k, _ in pairs).items() if count > 1]


class _Decoder(rapidjson.Decoder):
    def start_object(self) -> list[tuple[str, Any]]:
        return []

    def end_object(self, pairs: list[tuple[str, Any]]) -> JsonObject:
        return JsonObject(pairs)


def read_jsonc(path: Path) -> Any:
    text = _HALF_A_PAIR.sub(lambda found: found[1] or r"\ufffd", read_text(path))
    try:
        return _Decoder(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(text)
    except (ValueError, RecursionError) as error:
        raise OperatorError(f"{path}: {_explain(error, text)}") from None


def _explain(error: Exception, text: str) -> str:
    found = _ERROR.fullmatch(str(error))
    if not found or not isinstance(error, rapidjson.JSONDecodeError):
        return "a value is too long or nested too deep; simplify it"
    if found[2] == "The document is empty":
        return "is empty; fill it in, or name another file"
    before = text.encode()[: int(found[1])].decode(errors="ignore")
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    cause = _usual_mistake(text[len(before) :]) or f"{found[2].lower()}; correct it"
    return f"line {line}, column {column}: not valid JSON: {cause}"


def _usual_mistake(rest: str) -> str | None:
    if not rest:
        return "it ends too early; close each bracket, or restore the file if it was cut off"
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "it has the markers of a merge conflict; resolve that"
    if rest[0] in "\u201c\u201d'":
        return 'curly or single quotes; retype them as straight ones, "like these"'
    if rest[0] == "#":
        return "a comment that starts with #; remove it, or start it with //"
    if rest[0] in "\n\t":
        return "a line break or tab within quotes; close the quote, or write \\n or \\t"
    if rest[0].isspace() and not rest[0].isascii():
        return "a non-breaking space; retype it as a plain one"
    return None
