import unicodedata

import pytest

from monitor.config.load import load_config
from monitor.errors import OperatorError

CONFIG = '# Läden\n[[site]]\nurl = "bücher.example"\nname = "café"\n'
SITE = '[[site]]\nurl = "shop.example"\n'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_config_reads_the_same_however_it_was_saved(site, encoding, line_end):
    found = site(CONFIG.replace("\n", line_end).encode(encoding))
    assert (found.url, found.name) == ("https://xn--bcher-kva.example", "café")


def test_a_config_reads_the_same_with_its_accents_decomposed(site):
    assert site(unicodedata.normalize("NFD", CONFIG)) == site(CONFIG)


def test_a_number_in_quotes_is_that_number(site):
    assert site(SITE + 'confirm = "3"').confirm == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[[site]]\nurl = \u201cshop.example\u201d\n", "line 2, column 7: not valid TOML: curly"),
        ('[[site]]\nurl = "shop.example\u201d\n', "curly (smart) quotes"),
        ('[[site]]\nurl\u00a0= "shop.example"\n', "non-breaking or invisible space, U+00A0"),
        (SITE + "interval = 1h\n", "straight quotes"),
        (SITE + 'url = "b.example"\n', "set twice"),
        (SITE + 'ca_file = "C:\\certs"\n', "backslash"),
        (SITE + 'labels = { a = "b", }\n', "no comma after its last key"),
        ("a = " + "[" * 5000, "nested too deep"),
        ("a = " + "9" * 5000, "too long"),
        (b"PK\x03\x04\x14", "workbook"),
        (b"\x81\x8d\x90", "save the file as UTF-8"),
        (f"\n```toml\n{CONFIG}```\n", "Markdown fence"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_file_that_cannot_be_read_names_the_cause(error, content, cause):
    assert cause in error(content)


@pytest.mark.parametrize(
    "line",
    [
        "url = https://hooks.example/hunter2",
        'url = "https://hooks.example/hunter2',
        "url = \u201chunter2\u201d",
        "hunter2",
        "headers = { hunter2 = 1, hunter2 = 2 }",
    ],
)
def test_a_syntax_error_never_quotes_its_line(error, line):
    message = error(f"[[webhook]]\n{line}\n")
    assert message.startswith("sites.toml: line 2")
    assert "hunter2" not in message


def test_a_missing_or_empty_config_points_to_init(error, tmp_path):
    with pytest.raises(OperatorError, match=r"none\.toml: no such config.*init"):
        load_config(tmp_path / "none.toml")
    assert "xenia-monitor init" in error("# nothing yet\n")


def test_a_folder_is_no_config(tmp_path):
    with pytest.raises(OperatorError, match="Is a directory"):
        load_config(tmp_path)


@pytest.mark.parametrize("table", ["", "[monitor]\n"])
def test_includes_are_read_in_order_and_once(load, write, table):
    write("conf.d/b.toml", 'include = "../*.toml"\n[[site]]\nurl = "b.example"')
    write("conf.d/a.toml", '[defaults]\nconfirm = 5\n[[site]]\nurl = "a.example"')
    config = load(f'{table}include = ["conf.d/*.toml", "conf.d/a.toml", "none/*.toml"]\n{SITE}')
    assert [(site.name, site.confirm) for site in config.sites.values()] == [
        ("shop.example", 5),
        ("a.example", 5),
        ("b.example", 5),
    ]


def test_paths_start_at_the_file_that_holds_them(site, write, tmp_path):
    write("conf.d/a.toml", SITE + 'ca_file = "ca.pem"')
    assert site('include = "conf.d/*.toml"').ca_file == str(tmp_path / "conf.d/ca.pem")


def test_a_folder_named_like_a_glob_still_includes(write):
    write("[prod]/conf.d/a.toml", SITE)
    assert load_config(write("[prod]/sites.toml", 'include = "conf.d/*.toml"')).sites


def test_errors_in_includes_name_their_own_file(errors, write):
    write("a.toml", "[defaults]\nconfirm = 3\n" + SITE)
    write("b.toml", "oops")
    found = errors('include = ["a.toml", "b.toml", "c.toml"]\n[defaults]\nconfirm = 1\n' + SITE)
    assert [line.split(":")[0] for line in found] == ["sites.toml", "b.toml", "a.toml", "a.toml"]
    assert "c.toml is not a file" in found[0]
    assert "confirm: is also set in sites.toml" in found[2]
    assert "listed twice, also at sites.toml: line 4" in found[3]


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("labels = { tier = @ }", "tier"),
        ('ax = { mcp = "server", timeout = @ }', "timeout"),
        ('[[webhook]]\nname = "ops"\nurl = "https://hooks.example"\nrate = [@]', "rate"),
    ],
)
def test_a_number_too_long_to_write_out_is_refused_by_its_key(error, table, key):
    line = error(SITE + table.replace("@", "0x" + "f" * 5000))
    assert line.startswith(f'sites.toml: "{key}" holds a number of over 100 digits; shorten it')
