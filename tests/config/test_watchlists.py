import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.config.load import load_with_notes
from monitor.config.origin import parse_origin
from monitor.config.watchlist import read_origins
from monitor.errors import OperatorError

LIST = '[[watchlist]]\nfile = "list.csv"\n'
BOTH = ["https://a.example", "https://b.example"]
with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def rows(load, write):
    def rows(content, config=LIST):
        write("list.csv", content)
        return [(site.url, site.name, site.labels) for site in load(config).sites.values()]

    return rows


@pytest.mark.parametrize(
    "content",
    [
        "a.example\nb.example",
        "# partners\n\n  A.example  # since May\n\t\nhttps://b.example/x?y,z#top\na.example/\n",
        '"a.example",,\n,,\n"# note",,\n\u201cb.example\u201d;\n',
        "\ufeffa.example\u00a0\r\n\ufeffb.example\r\n\x1a",
        "Domain\na.example # old, but in use\nb.example",
        "a.example\ndomain\nb.example",
        "Our partners\n\nURL\na.example\nb.example",
        "Sites,,\nAs of May,,\n25.12.2026\nlist.csv\n#,Site,\n1,a.example,\n2,b.example,",
        "sep=;\nrank;domain\n1;a.example\n2;b.example",
        "url\tname\na.example\t\nb.example",
        "site,url\nFirst,a.example\nSecond,b.example",
        "url,team\na.example,x\nurl,team\n# c.example,z\nb.example,y",
        "url\n\x1b[1;32ma.example\x1b[0m\nb.example\n",
        "Sites\nurl,k8s.team\na.example,site\nb.example,host",
        "# url,team\na.example\nb.example",
    ],
)
def test_lists_read_the_same_however_they_were_kept(write, content):
    assert read_origins(write("list.csv", content)) == BOTH


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_columns_are_the_name_and_labels(rows, encoding, delimiter):
    lines = [
        ["Partners, 2026", "", ""],
        [" NAME ", "Domain", "Cost Centre"],
        ["Café", "bücher.example", '"a, b; ""c""\nd"'],
        ["", "b.example", ""],
    ]
    assert rows("\r\n".join(delimiter.join(line) for line in lines).encode(encoding)) == [
        ("https://xn--bcher-kva.example", "Café", {"cost_centre": 'a, b; "c" d'}),
        ("https://b.example", "b.example", {}),
    ]


def test_rows_take_the_keys_of_their_list_and_columns_set_no_key(site, write):
    write("list.csv", "url,team,allow_writes,ax\na.example,web,true,rm")
    found = site(f'defaults.labels.tier = "1"\n{LIST}interval = "6h"\nlabels.team = "none"')
    assert found.labels == {"tier": "1", "team": "web", "allow_writes": "true", "ax": "rm"}
    assert (found.interval, found.allow_writes, found.targets) == (21_600, False, {})
    assert found.from_watchlist


def test_repeats_merge_and_a_site_wins(rows):
    content = "url,a,b\na.example,1,\nA.example/x,2,3\nb.example,4,5"
    assert rows(content, LIST + LIST + '[[site]]\nurl = "b.example"\nname = "mine"') == [
        ("https://b.example", "mine", {}),
        ("https://a.example", "a.example", {"a": "1", "b": "3"}),
    ]


def test_a_column_outranks_the_lists_label_in_a_repeat_too(rows):
    found = rows("url,team\na.example,\na.example,web", LIST + 'labels.team = "none"')
    assert found == [("https://a.example", "a.example", {"team": "web"})]


def test_a_host_under_both_schemes_is_two_sites(load, write):
    write("list.csv", "a.example\nhttp://a.example")
    sites = load(LIST + 'require = "claim:*"').sites.values()
    assert [(site.name, site.profiles, site.require) for site in sites] == [
        ("a.example", ("surface", "probe"), ("claim:*",)),
        ("a.example:80", ("probe",), ()),
    ]


def test_excluded_rows_are_left_out(rows):
    found = rows("www.a.example\nb.example", 'monitor.exclude = "a.example"\n' + LIST)
    assert [url for url, _, _ in found] == ["https://b.example"]


def test_rows_with_equal_labels_share_them(rows):
    first, second = rows("url,team\na.example,web\nb.example,web")
    assert first[2] is second[2]


@pytest.mark.parametrize(
    ("content", "line", "fix"),
    [
        ("a.example\n\n# c\nnot a domain", 4, "has a space"),
        ("a.example\nn/a", 2, "is not a domain"),
        ("a.example\nme:hunter2@b.example", 2, "user name or password"),
        ("1,a.example", 1, "add a header"),
        ("https://a.example/,web", 1, "add a header"),
        ("https://a.example/x\tweb", 1, "add a header"),
        ("https://a.example/x,b.example", 1, "add a header"),
        ("url,team\n,web", 2, "url is empty"),
        ("url,team\na.example,web,shop", 2, "more cells than the header"),
        ('url,team\na.example,"web\nb.example,shop', 2, "never closed"),
        ('url,team\na.example,"web\nb.example,"shop"', 2, "never closed"),
        ('url,team\na.example,"x\ny"\nb..example,z', 4, "not a host name"),
        ("url,name\na.example,x\nb.example,x", 3, "also at list.csv: line 2"),
        ("url,name\na.example,\x07", 2, "the name is too long or holds control"),
        ("a.example\nb.\x00example", 2, "NUL"),
        ("url,team,Team\na.example,x,y", 1, 'two columns are named "team"'),
        ("c.example,x\nurl,team\na.example,y", 1, "above the header"),
    ],
)
def test_a_bad_row_is_named_by_line(error, write, content, line, fix):
    write("list.csv", content)
    message = error(LIST)
    assert f"list.csv: line {line}: " in message
    assert fix in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("config", "fix"),
    [
        ("[[watchlist]]", "file is missing"),
        ('[[watchlist]]\nfile = "none.txt"', "none.txt: cannot be read"),
        (LIST + 'ax.cli = "x"', "move it to [[site]]"),
        (LIST + 'profiles = "surface"', "list.csv: line 1: surface needs HTTPS"),
    ],
)
def test_a_bad_list_names_its_fix(error, write, config, fix):
    write("list.csv", "http://a.example")
    assert fix in error(config)


def test_an_empty_list_is_named(error, write):
    empty = write("list.csv", "url\n")
    assert error(LIST) == "list.csv: lists no sites; add one a line"
    _, notes = load_with_notes(write("sites.toml", f'{LIST}[[site]]\nurl = "a.example"'))
    assert notes == [f"{empty}: lists no sites; add one a line"]


def test_an_empty_list_has_nothing_to_check(write):
    with pytest.raises(OperatorError, match="lists no sites"):
        read_origins(write("list.csv", "url\n"))


@with_files
@given(
    notes=st.lists(st.text('ab,;\t|"\n# é.'), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves_is_read_back(rows, notes, delimiter, quoting):
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, quoting=quoting)
    writer.writerows([("url", "note"), *((f"s{n}.example", note) for n, note in enumerate(notes))])
    read = [labels.get("note", "") for _, _, labels in rows(saved.getvalue())]
    assert read == [" ".join(note.split()) for note in notes]


PIECES = st.sampled_from(["url", "name", "a.example", "sep=", "http://", *'\n\n,;\t"# ü\x00'])


@with_files
@given(st.binary() | st.lists(PIECES, max_size=30).map("".join))
def test_any_file_gives_origins_or_an_operator_error(write, content):
    try:
        origins = read_origins(write("list.csv", content))
    except OperatorError:
        return
    assert origins == [parse_origin(origin) for origin in origins]
