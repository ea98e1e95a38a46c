import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.config.keys import homes
from monitor.config.lookup import find_site
from monitor.errors import OperatorError
from monitor.model.site import Site
from monitor.profiles.custom.target import Affordance, Assertion, CustomTarget
from monitor.secrets.secret import Secret

EVERY = ("surface", "probe", "openapi", "a2a", "content")
SITE = '[[site]]\nurl = "shop.example"\n'
ASSERTION = '[[site.assertion]]\nid = "up"\nrequest = { path = "/" }\nexpect = [{ status = 200 }]\n'


def test_a_url_alone_is_a_whole_site(load):
    origin = "https://shop.example:8443"
    assert load('[[site]]\nurl = "Shop.Example:8443/"').sites == {
        origin: Site("shop.example:8443", origin, profiles=EVERY, optional=EVERY)
    }


def test_a_watchlist_has_surface_and_probe_unless_it_is_given_others(site, write):
    write("list.txt", "shop.example")
    watchlist = '[[watchlist]]\nfile = "list.txt"\n'
    assert (site(watchlist).profiles, site(watchlist).optional) == (("surface", "probe"), ())
    assert site('[defaults]\nprofiles = "all"\n' + watchlist).profiles == EVERY


def test_a_bare_url_may_require_what_any_profile_finds(site):
    assert site(SITE + 'require = ["access:GPTBot"]').require == ("access:GPTBot",)


def test_a_site_overrides_the_defaults_and_merges_their_labels(site):
    found = site(f"""
        [defaults]
        interval = "5m"
        confirm = 3
        proxy = "http://proxy.example"
        labels = {{ team = "web", tier = 1 }}
        {SITE}
        confirm = 1
        proxy = false
        warn_before = 0
        labels = {{ team = "payments" }}
        allow_networks = ["10.2.0.0/16", "fd00::1"]
    """)
    assert (found.interval, found.confirm, found.proxy, found.warn_before) == (300, 1, None, 0)
    assert found.labels == {"team": "payments", "tier": "1"}
    assert found.allow_networks == ("10.2.0.0/16", "fd00::1/128")


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ('intervall = "1h"', 'unknown key "intervall"; did you mean "interval"?'),
        ('profile = "probe"', 'did you mean "profiles"?'),
        ('format = "slack"', "move it to [[webhook]]"),
        ('include = "x.toml"', "above every table"),
        ('profiles = ["surfce"]', 'did you mean "surface"?'),
        ("profiles = []", "nothing to check"),
        ('profiles = ["custom"]', "custom needs [[site.assertion]]"),
        ('profiles = ["ax"]', "ax needs [site.ax]"),
        ('expires_after = "25h"', '"24h" or less'),
        ("confirm = 0", "from 1 to"),
        ('require = "checkout"', "is not kind:id"),
        ('only = "afordance:x"', 'did you mean "affordance"?'),
        ('ignore = "tool:*"', "fits no profile here"),
        ('allow_networks = "10.2.0.1/16"', 'write "10.2.0.0/16" or "10.2.0.1"'),
        ('allow_networks = "intranet"', "is no network"),
        ('labels = { a-b = "1", a_b = "2" }', "one label to Prometheus"),
        ('labels = { "--" = "1" }', "cannot name a Prometheus label"),
        ('labels = { a = ["b"] }', "takes one value"),
    ],
)
def test_a_mistake_names_file_line_entry_and_fix(error, line, fix):
    message = error(SITE + line)
    assert message.startswith('sites.toml: line 3: [[site]] "shop.example": ')
    assert fix in message


def test_all_mistakes_are_reported_together(errors):
    found = errors(f"[monitr]\n{SITE}retry = 'x'\nconfirm = -1\n[[site]]\n[[webhook]]\nname = 'a'")
    assert len(found) == 5
    assert found[3].startswith("sites.toml: line 6: [[site]] 2: url is missing")


def test_one_mistake_neither_hides_another_nor_brings_a_false_one(errors):
    assert len(errors(SITE + 'confirm = 0\nrequire = "tool:x"')) == 2
    assert len(errors(SITE + 'profiles = ["ax", "prob"]\nrequire = "tool:x"')) == 1
    assert len(errors(SITE + "profiles = []\n" + ASSERTION.replace('"/"', "1"))) == 1


def test_a_stray_table_is_found_at_its_own_line(error):
    assert error(SITE + "\n[[assertion]]").startswith("sites.toml: line 4: ")


def test_a_flood_of_mistakes_is_capped(errors):
    found = errors("[[site]]\n" * 80)
    assert len(found) == 51
    assert found[-1].startswith("and 30 more errors")


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        ('[site]\nurl = "a.example"', "[[double brackets]]"),
        ('[[sites]]\nurl = "a.example"', 'did you mean "site"?'),
        ("[[defaults]]\n" + SITE, "[single brackets]"),
        ('[defaults]\nurl = "a.example"\n' + SITE, "move it to [[site]]"),
        ('[defaults.ax]\ncli = "x"\n' + SITE, "move it to [[site]]"),
    ],
)
def test_a_misplaced_table_is_explained(error, content, fix):
    assert fix in error(content)


def test_the_same_site_twice_names_both_entries(error):
    assert error(SITE + '[[site]]\nname = "again"\nurl = "HTTPS://shop.example:443/"') == (
        'sites.toml: line 5: [[site]] "again": url: https://shop.example is listed twice, '
        'also at sites.toml: line 1: [[site]] "shop.example"; remove one'
    )


def test_the_same_name_twice_names_both_entries(error):
    message = error(SITE + '[[site]]\nurl = "b.example"\nname = "shop.example"')
    assert message.startswith("sites.toml: line 3")
    assert "used twice, also at sites.toml: line 1" in message


def test_label_names_may_not_collide_across_sites(error):
    content = SITE + 'labels.a-b = "1"\n[[site]]\nurl = "b.example"\nlabels.a_b = "1"'
    assert '"a_b" and "a-b"' in error(content)


def test_plain_http_has_surface_only_on_loopback(site, error):
    assert site('[[site]]\nurl = "http://shop.example"').profiles == EVERY[1:]
    assert site('[[site]]\nurl = "http://[::1]:81"').profiles == EVERY
    assert "needs HTTPS" in error('[[site]]\nurl = "http://shop.example"\nprofiles = "surface"')


def test_inherited_patterns_that_cannot_fit_are_dropped(site):
    found = site(f'[defaults]\nrequire = ["claim:*", "a*:cart", "*"]\n{SITE}profiles = "probe"')
    assert found.require == ("a*:cart", "*")


def test_exclude_covers_subdomains_but_not_lookalikes(load):
    hosts = ["shop.example", "eu.shop.example:8443", "myshop.example"]
    config = load(
        '[monitor]\nexclude = "Shop.example"\n' + "".join(f'[[site]]\nurl="{h}"\n' for h in hosts)
    )
    assert list(config.sites) == ["https://myshop.example"]


def test_assertions_turn_on_custom(site):
    found = site(f"""{SITE}
        profiles = []
        [[site.assertion]]
        id = "cart"
        describe = "The cart opens"
        request = {{ method = "post", path = "/cart", body = "", headers = {{ X-Key = "k" }} }}
        expect = [{{ json = "$.items", type = "array" }}]
        [[site.affordance]]
        id = "buy"
        requires = ["cart"]
        via = {{ path = "/cart" }}
        returns = "JSON"
    """)
    checks, headers = ({"json": "$.items", "type": "array"},), (("X-Key", Secret("literal", "k")),)
    assert found.profiles == ("custom",)
    assert found.target(CustomTarget).assertions == (
        Assertion("cart", "/cart", checks, "The cart opens", "POST", headers, ""),
    )
    assert found.target(CustomTarget).affordances == (
        Affordance("buy", ("cart",), via={"path": "/cart"}),
    )


def test_assertions_are_inherited(site):
    found = site(ASSERTION.replace("site.", "defaults.") + SITE)
    assert found.profiles == (*EVERY, "custom")
    assert [assertion.id for assertion in found.target(CustomTarget).assertions] == ["up"]


def test_an_assertion_may_name_its_own_origin(site):
    found = site(SITE + ASSERTION.replace('"/"', '"https://SHOP.example:443/a"'))
    assert found.target(CustomTarget).assertions[0].path == "https://SHOP.example:443/a"


@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        ('"/"', '"https://other.example/"', "own origin"),
        ('"/"', '"http://shop.example/"', "own origin"),
        ('"/"', '"//other.example/"', "own origin"),
        ('"/"', "'/\\other.example'", "backslash"),
        ('"/"', '"/", headers = { Connection = "a" }', "set by the HTTP client"),
        ('"/"', '"/", method = "G T"', "not an HTTP method"),
        ('path = "/"', "", "path is missing"),
        ("{ status = 200 }", "", "a table for each check"),
        ("status = 200", "statsu = 200", "expect: check 1: "),
        ("status = 200", 'json = "$.a", equals = 2026-01-01', "JSON has no dates"),
        ("status = 200", 'json = "$.a", equals = nan', "JSON has no dates"),
        ("}]\n", '}]\nmethod = "GET"', "move it to an assertion's request"),
        ("}]\n", "}]\n" + ASSERTION, "used by an earlier assertion"),
    ],
)
def test_a_bad_assertion_is_named(error, before, after, fix):
    message = error(SITE + ASSERTION.replace(before, after))
    assert 'assertion "up"' in message
    assert fix in message


def test_an_affordance_needs_its_assertions(error):
    message = error(SITE + ASSERTION + '[[site.affordance]]\nid = "a"\nrequires = "upp"')
    assert message.endswith('requires "upp", which is no assertion\'s id; did you mean "up"?')


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("shop", "shop"),
        ("SHOP", "shop"),
        ("Bücher.example", "shop"),
        ("https://xn--bcher-kva.example/.well-known/agent.json", "shop"),
        ("127.0.0.1:81", "local"),
    ],
)
def test_a_site_is_found_by_name_or_any_spelling(load, text, name):
    config = load("""site = [
        { name = "shop", url = "bücher.example" }, { name = "local", url = "http://127.0.0.1:81" }
    ]""")
    assert find_site(config, text).name == name


@pytest.mark.parametrize("text", ["shpo.example", "http://shop.example", "me:hunter2@shop.example"])
def test_an_unknown_site_suggests_the_nearest(load, text):
    with pytest.raises(OperatorError, match=r'did you mean "shop\.example"') as caught:
        find_site(load(SITE), text)
    assert "hunter2" not in str(caught.value)


HEADERS = [
    *("", "[monitor]", "[defaults]", "[[site]]", "[[webhook]]", "[[watchlist]]", "[[maintenance]]"),
    *("[webhook.match]", "[site.ax]", "[[site.assertion]]", "[[site.affordance]]"),
]
VALUES = [
    *("0", "-1", "1e400", "nan", "true", "false", "2026-01-01", "[]", "[[]]", "[{}]", "[1]", "{}"),
    *('""', '"a"', '"*"', '"~x/y"', '"\\u0000"', '"a\\nb"', "{ env = 1 }", "{ a = { b = [] } }"),
]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.parametrize("header", HEADERS)
@given(choices=st.randoms(use_true_random=True))
def test_any_value_of_any_key_loads_or_is_an_operator_error(load, header, choices):
    keys = "".join(f"{key} = {choices.choice(VALUES)}\n" for key in choices.sample([*homes()], 40))
    start = "[[webhook]]\n" if "match" in header else SITE if "site." in header else ""
    with pytest.raises(OperatorError) as caught:
        load(f"{start}{header}\n{keys}")
    assert all(
        line.isprintable() and ".toml" in line for line in str(caught.value).split("\n")[:50]
    )


def test_all_is_each_profile_that_the_url_allows(site):
    secure = site('[[site]]\nurl = "a.example"\nprofiles = ["probe", "all"]')
    assert {"surface", "probe", "openapi"} <= set(secure.profiles)
    assert set(secure.profiles) - set(secure.optional) == {"probe"}
    plain = site('defaults.profiles = "all"\n[[site]]\nurl = "http://a.example"')
    assert set(plain.profiles) == set(secure.profiles) - {"surface"}


def test_all_adds_nothing_to_a_site_with_no_url(site):
    program = '[[site]]\nname = "tool"\nax.mcp = "tool"'
    assert site(f'defaults.profiles = ["all"]\n{program}').profiles == ("ax",)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ('["redefined"]', "write a table"),
        ('{ redefine = "*" }', 'did you mean "redefined"'),
        ('{ regressed = "*" }', "is unknown"),
        ('{ redefined = "tool:*" }', "fits no profile here"),
    ],
)
def test_a_mistake_in_tolerate_is_named(error, value, words):
    assert words in error(f'[[site]]\nurl = "a.example"\ntolerate = {value}')
