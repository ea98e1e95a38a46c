"""How much of a model's context a listing takes."""

from collections.abc import Iterable

from monitor.model.change import Change

#: A rough figure for English and JSON. Each model counts in its own way.
_BYTES_A_TOKEN = 4


def tokens(size: int) -> int:
    return -(-size // _BYTES_A_TOKEN)


def size_json(size: int) -> dict[str, int]:
    return {"bytes": size, "tokens": tokens(size)}


def in_words(*sizes: int) -> str:
    """`400 → 1,000 bytes, about 100 → 250 tokens`"""
    in_bytes, in_tokens = (" → ".join(f"{n:,}" for n in ns) for ns in (sizes, map(tokens, sizes)))
    return f"{in_bytes} bytes, about {in_tokens} tokens"


def of_changes(changes: Iterable[Change]) -> str:
    """Empty if the size has not changed, or is not known."""
    return next((f"size {in_words(*each.sizes)}" for each in changes if each.sizes), "")
