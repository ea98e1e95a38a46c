"""What a model may read in a schema, and what a fingerprint leaves out."""

import pytest

from monitor.schemas import fingerprint
from tests.schemas.kit import INTEGER, NULL, STRING, array, record, ref, texts, variant


def said(words, schema=STRING):
    return schema | {"description": words}


def test_every_text_is_found_under_a_readable_key():
    schema = record(
        mode={"enum": ["fast"], "default": "fast", "title": "How to run"},
        rows=array(record(n=INTEGER | {"examples": [1, 2], "x-hint": "Be brief"})),
        pay={"oneOf": [said("By card", variant("card")), said("Nothing"), variant("cash")]},
        description=said("A property of that name"),
    ) | {"description": "Top", "$defs": {"Unused": said("Hidden")}}
    assert texts(schema) == {
        "description": "Top",
        "description description": "A property of that name",
        'mode enum "fast"': "fast",
        "mode default": "fast",
        "mode title": "How to run",
        "rows[].n examples": "1\n2",
        "rows[].n x-hint": "Be brief",
        'pay(kind="card") description': "By card",
        'pay(kind="card").kind enum "card"': "card",
        'pay(kind="cash").kind enum "cash"': "cash",
        "pay description": "Nothing",
        "$defs.Unused description": "Hidden",
    }


@pytest.mark.parametrize(
    ("title", "is_text"),
    [("Repo Path", False), ("RepoPath", False), ("Repo\u200b Path", True), ("Path", True)],
)
def test_a_title_that_respells_its_name_is_no_text(title, is_text):
    assert bool(texts(record(repo_path=STRING | {"title": title}))) == is_text


def test_moving_or_inlining_a_definition_changes_no_text():
    address = record(zip=said("Postal code")) | {"title": "Address"}
    inline = record(bill=address, ship={"anyOf": [address, NULL]})
    shared = record(bill={"allOf": [ref("A")]}, ship=ref("A")) | {"$defs": {"A": address}}
    assert texts(inline) == texts(shared)
    assert list(texts(inline)) == ["bill.zip description", "ship.zip description"]


def test_a_text_beside_a_reference_hides_none_behind_it():
    schema = record(a=said("Outer", ref("A"))) | {"$defs": {"A": said("Inner")}}
    assert texts(schema) == {"a description": "Inner | Outer"}


def test_each_recursive_definition_is_read_once():
    links = {f"to{n}": ref(f"D{n}") for n in range(7)}
    schema = ref("D0") | {"$defs": {f"D{n}": said(f"Text {n}", record(**links)) for n in range(7)}}
    assert sorted(texts(schema).values()) == [f"Text {n}" for n in range(7)]


def test_a_fingerprint_ignores_prose_order_and_references():
    plain = record("a", "b", a=STRING, b={"enum": [1, 2]})
    wordy = record("b", "a", b={"enum": [2.0, 1], "default": 1}, a=said("A", ref("S")))
    assert fingerprint(plain) == fingerprint(wordy | {"title": "T", "$defs": {"S": STRING}})


def test_a_fingerprint_sees_properties_named_like_prose():
    assert fingerprint(record(title=STRING)) != fingerprint(record(title=INTEGER))


@pytest.mark.parametrize("length", [3, 40])
def test_a_fingerprint_sees_where_in_a_cycle_a_change_lies(length):
    def ring(odd):
        links = {
            f"D{n}": record(next=ref(f"D{(n + 1) % length}"), x=INTEGER if n == odd else STRING)
            for n in range(length)
        }
        return ref("D0") | {"$defs": links}

    assert len({fingerprint(ring(odd)) for odd in range(length + 1)}) == length + 1
