"""Which actions belong to the person alone: being heard or seen, recording, letting people in."""

import re

_OFF = {"off", "stop", "end", "disable", "mute"}
_ON = {"on", "toggle", "resume", "start", "enable", "unmute", "un"}
_CALL = {"call", "meeting", "ring", "lobby", "screen", "room", "video", "audio"}
_GLUE = _ON | _CALL | {"turn", "incoming", "from", "the"}
_ALWAYS = {"mute", "unmute", "admit", "letin"}
_DEVICES = (
    {"mic", "microphone", "audio"},
    {"camera", "cam", "webcam", "video"},
    {"screen", "screenshare", "share", "sharing"},
    {"transcript", "transcription", "transcribe", "record", "recording"},
)
_ACTS = (
    {"share", "sharing", "present", "presenting"},
    {"answer", "accept", "pickup"},
    {"decline", "reject"},
    {"record", "recording"},
)
_LONGEST_FIRST = sorted(
    {"join", "all"}.union(_OFF, _GLUE, _ALWAYS, *_DEVICES, *_ACTS), key=len, reverse=True
)
_BREAK = re.compile(r"[-_\s]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PAIR = re.compile(r"\b(?:un mute|pick up|let in)\b")


def is_reserved(action_id: str) -> bool:
    words = _words(action_id)
    if "mute" in words and words & (_OFF - {"mute"}):
        return True
    if words & _OFF and not words & _ON:
        return False
    return bool(
        words & _ALWAYS
        or any(
            words & group and ("toggle" in words or words <= group | _ON | {"turn"})
            for group in _DEVICES
        )
        or ("join" in words and words & _CALL and words <= _GLUE | {"join"})
        or any(words & group and words <= group | _GLUE for group in _ACTS)
    )


def _words(action_id: str) -> set[str]:
    parts = " ".join(
        part for word in _BREAK.split(action_id) for part in _split_compound(word.lower())
    )
    return set(_PAIR.sub(lambda pair: pair[0].replace(" ", ""), parts).split())


def _split_compound(word: str) -> list[str]:
    """A run-together word as the fewest known words, or whole if it holds anything else."""
    best: dict[int, list[str]] = {len(word): []}
    for start in reversed(range(len(word))):
        splits = [
            [known, *best[start + len(known)]]
            for known in _LONGEST_FIRST
            if word.startswith(known, start) and start + len(known) in best
        ]
        if splits:
            best[start] = min(splits, key=len)
    return best.get(0, [word])
