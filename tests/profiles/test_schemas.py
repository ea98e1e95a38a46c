import pytest

from monitor.profiles.shared.schemas import MAX_VIOLATIONS, PackagedSchema, ecmascript


def part(name):
    return PackagedSchema("monitor.profiles.surface", "surface.schema.json", definition=name)


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("^a$", "a", True),
        ("^a$", "a\n", False),
        (r"\d", "\u0661", False),
        (r"^[$.]\$$", "$$", True),
        (".", "\u2028", False),
        (r"\S", "\ufeff\u3000", False),
        (r"\S", "\x1c", True),
    ],
)
def test_patterns_match_as_in_ecmascript(pattern, text, matches):
    assert bool(ecmascript(pattern).search(text)) == matches


def test_a_violation_says_where_what_must_be_and_what_is():
    assert [str(each) for each in part("service").violations({"name": "", "a\x1b": 1})] == [
        "name must have at least 1 character (found 0)",
        "description must be present (found nothing)",
        "canonical_url must be present (found nothing)",
        '["a\\u001b"] must be left out (found an unknown key)',
    ]


def test_thousands_of_faults_give_only_the_first():
    assert len(part("phrases").violations([{"n": n} for n in range(20_000)])) == MAX_VIOLATIONS


def test_a_repeat_is_found_among_thousands():
    (found,) = part("phrases").violations([*map(str, range(5_000)), "7"])
    assert found.must == "hold no item twice"
