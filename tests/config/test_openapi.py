import pytest

from monitor.profiles.openapi.target import OpenApiTarget

HEAD = '[[site]]\nurl = "api.example"\nprofiles = []\n[site.openapi]\n'


def test_the_table_turns_the_profile_on_and_each_spelling_is_one(site):
    documents = '[" /a.json", "HTTPS://API.example:443/a.json#x", "https://Specs.example?v=2"]'
    read = site(f'{HEAD}documents = {documents}\ncall = "get  /products*"')
    assert read.profiles == ("openapi",)
    wanted = OpenApiTarget(("/a.json", "https://specs.example/?v=2"), ("GET /products*",))
    assert read.targets == {"openapi": wanted}


def test_a_call_may_be_pasted_with_its_kind(site):
    assert site(f'{HEAD}call = "operation:GET /a"') == site(f'{HEAD}call = "GET /a"')


@pytest.mark.parametrize(
    ("given", "server"),
    [("HTTPS://Live.example:443", "https://live.example"), ("/v2", "https://api.example/v2")],
)
def test_a_server_is_a_url_or_a_path_on_the_site(site, given, server):
    assert site(f'{HEAD}server = "{given}"').targets["openapi"].server == server


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('call = ["POST /orders"]', "only GET and HEAD are ever called"),
        ('call = ["/products"]', "write a method and a path"),
        ('documents = ["openapi.json"]', 'write a path like "/openapi.json"'),
        ('documents = ["//other.example/a"]', 'write a path like "/openapi.json"'),
        ('documents = ["https://me:hunter2@specs.example/a"]', "user name or password"),
        ('documents = ["/a?v=aaaaaaaaaaaaaa", "/a?v=bbbbbbbbbbbbbb"]', "add a short query"),
        ('server = "api.example"', "write a URL like"),
        ('server = "https://api.example/v1?key=hunter2"', "no query"),
        ('server = "https://me:hunter2@api.example"', "user name or password"),
        ('calls = ["GET /a"]', "call"),
    ],
)
def test_a_mistake_is_named(error, line, message):
    found = error(HEAD + line)
    assert message in found
    assert "hunter2" not in found
