"""Seeded damage to JSON values and to bytes."""

import copy

ODD_TEXT = (
    *("", " ", "\0", "\ud800", "\udfff\ud800", "\x1b[2J\r\n", "\u202e", "💥", "NaN", "x" * 3000),
    *("'\"; --", "<b>@here</b>", "{0}%s", "*", "a:b", "/\ud800", "/%", "/a b", "$", "$.a[-1]"),
    *("0000-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:60-23:59"),
    *("9999-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "{origin}", "{origin}/\ud800"),
)
ODD_VALUES = (None, True, 0, -1, 0.5, 2**63, 10**400, 1e308, [], {}, [[]], {"\ud800": None})


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutated(document, random, keys=(), values=()):
    """With a few values replaced, removed, moved or added. `keys` and `values` are likely ones."""
    document = copy.deepcopy(document)
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        if not (found := list(places(document))):
            break
        holder, key = random.choice(found)
        other, other_key = random.choice(found)
        pools = [ODD_TEXT, ODD_VALUES, [other[other_key]], values or ODD_VALUES]
        value = copy.deepcopy(random.choice(random.choice(pools)))
        action = random.random()
        if action < 0.15:
            del holder[key]
        elif action < 0.5 and isinstance(holder, dict):
            holder[random.choice(random.choice([keys or ODD_TEXT] * 3 + [ODD_TEXT]))] = value
        else:
            holder[key] = value
    return document


def spliced(data, random, pieces):
    """With a few stretches removed, repeated or replaced by one of `pieces`, perhaps many times."""
    for _ in range(random.choice([1, 1, 2, 4])):
        at = random.randrange(len(data) + 1)
        if random.random() < 0.5:
            at = data.rfind(b"\n", 0, at) + 1
        own = data[at : at + random.choice([1, 5, 40])]
        piece = random.choice([own, random.randbytes(1), b"", *random.choices(pieces, k=4)])
        times = random.choice([1] * 12 + [2, 200, 5000])
        data = data[:at] + piece * times + data[at + random.choice([0, 0, 1, 10]) :]
    return data
