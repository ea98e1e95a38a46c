"""How good or bad each word for a state, verdict, outcome or change is. Views colour it by that."""

_WORDS = {
    "ok": "passing pass held recovered delivered",
    "bad": "unavailable drifted failing fail down lost regressed withdrawn weakened critical"
    " given_up",
    "warn": "stale partial unanswered unconfirmed expired risky redefined deprecated expanded"
    " expiring skipped warning changed ignored recovering",
    "doubt": "pending inconclusive unknown",
}
_TONES = {word: tone for tone, words in _WORDS.items() for word in words.split()}


def tone(word: str) -> str:
    return _TONES.get(word, "plain")
