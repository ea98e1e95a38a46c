import json
import random
import string

import pytest

from monitor.config.files import read_text
from monitor.gate import lock_file
from monitor.schemas.load.reading import read
from monitor.secrets.secret import Secret
from monitor.text.decoding import file_text

MARKED = ["utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize("encoding", ["utf-8", *MARKED])
@pytest.mark.parametrize("name", ["a\u200bb", "\x1b[31mx\x1b[0m", "日本語", "Ã©", "😀", "'hp\\u"])
def test_unicode_is_never_taken_for_something_more_like_prose(name, encoding):
    for text in (name, f"url,name\r\na.example,{name}\r\n", f"# coding: cp1252\n{name}"):
        assert file_text(text.encode(encoding)) == text


def test_a_random_password_is_read_as_it_was_typed():
    rng = random.Random(1)
    for _ in range(200):
        password = "".join(rng.choices(string.printable[:94], k=rng.randint(1, 60)))
        assert file_text(password.encode()) == password


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["Müller", "Café “Größe” €", "é", "Ñandú", "Åse Øst"])
@pytest.mark.parametrize("rows", [0, 1, 2, 500])
def test_a_spreadsheets_list_needs_no_mark(rows, name, encoding):
    text = "url,name\r\n" + "b.example,B\r\n" * rows + f"a.example,{name}\r\n"
    assert file_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", MARKED)
def test_every_reader_of_files_gives_one_answer(tmp_path, encoding):
    document = {"format": lock_file.FORMAT, "sites": {}, "by": "Zoë"}
    text = json.dumps(document, ensure_ascii=False)
    path = tmp_path / "saved"
    path.write_text(text, encoding)
    assert read_text(path) == Secret("file", str(path)).reveal() == text
    assert read(path.read_bytes()) == document
    assert lock_file.read(path.read_bytes()) == {}
