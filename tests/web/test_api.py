import re
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from monitor.model.change import ChangeType
from monitor.model.incident import Kind, Resolution
from monitor.model.observation import Outcome
from monitor.web.app import routes
from monitor.web.presentation import took
from tests.support.daemon import site_table, wait_until
from tests.support.sites import serve

ODD = "Ünï/history: 店 100%"


def every_page(fleet, path):
    pages = [fleet.get(path)]
    while "next" in pages[-1].links:
        pages.append(fleet.get(pages[-1].links["next"]["url"]))
    return [page.json() for page in pages]


def test_watches_are_the_rows_of_status(fleet):
    assert fleet.get("/api/watches").json() == fleet.monitor.json("status")


def test_watches_and_status_keep_one_order_when_a_site_is_added_in_front(world):
    world.start({"shop": {}})
    with serve(world.sites["shop"].routes) as blog:
        shop = site_table(world.sites["shop"].origin, "shop")
        world.monitor.configure(site_table(blog.origin, "blog"), shop)
        world.monitor.reload()
        for rows in (world.get("/api/watches").json(), world.monitor.json("status")):
            assert [row["site"] for row in rows] == ["shop", "shop", "blog", "blog"]


def test_every_incident_links_to_its_page(world):
    world.start(public_url="https://monitor.example")
    found = [
        *world.withdraw_claim(),
        *world.get("/api/incidents").json(),
        world.get("/api/incidents/1").json(),
        *world.monitor.json("why", "shop")["incidents"],
        *world.act("shop", "accept").json()["resolved"],
    ]
    assert [each["url"] for each in found] == ["https://monitor.example/incidents/1"] * 5


def test_history_incidents_and_observations_are_what_the_commands_print(fleet):
    run = fleet.monitor.json
    assert fleet.get("/api/sites/shop/history").json() == run("history", "shop", "--limit", 0)
    assert fleet.get("/api/incidents").json() == run("incidents")
    newest_first = sorted(run("incidents", "--all"), key=lambda incident: -incident["id"])
    assert fleet.get("/api/incidents?all").json() == newest_first
    assert fleet.get("/api/observations/1").json() == run("show", 1)


@pytest.mark.parametrize(
    "path",
    [
        "/api/watches?",
        "/api/watches?site=shop&",
        "/api/watches?label=team%3Dweb&",
        "/api/sites/shop/history?profile=probe&",
        f"/api/sites/{quote(ODD, safe='')}/history?",
        "/api/incidents?all&",
    ],
)
def test_following_next_links_gives_every_row_once(fleet, path):
    pages = every_page(fleet, path + "limit=1")
    assert len(pages) > 1
    assert pages == [[row] for row in fleet.get(path).json()]


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("/api/watches?limit=1&page=2", "Follow the `Link` header"),
        ("/api/incidents?offset=1", "Follow the `Link` header"),
        ("/api/watches?state=drifted&state=stale", "one at a time"),
    ],
)
def test_a_query_that_would_be_misread_is_refused(fleet, path, told):
    refused = fleet.get(path)
    assert refused.status_code == 400
    assert told in refused.json()["detail"]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"state": "drifted"}, {"shop"}),
        ({"q": "üNÏ 店"}, {ODD}),
        ({"site": "blog"}, {"blog"}),
        ({"site": "blog", "state": "drifted"}, set()),
        ({"q": "PAYMENTS"}, {"shop"}),
        ({"q": "team=web"}, {"blog", ODD}),
        ({"q": "%"}, {ODD}),
        ({"q": "*"}, set()),
        ({"q": "[a-z] ' \0"}, set()),
        ({"label": ["team=web", "tier=1"]}, {ODD}),
        ({"label": "team=we"}, set()),
        ({"profile": "surface", "state": ""}, {"blog", "shop", ODD}),
    ],
)
def test_filters_choose_just_the_watches_that_fit(fleet, query, names):
    assert {row["site"] for row in fleet.get("/api/watches", params=query).json()} == names


def test_a_site_is_found_by_any_name_its_origin_or_its_host(fleet):
    origin = fleet.sites[ODD].origin
    for spelling in (ODD, ODD.replace("Ü", "U\u0308"), origin, origin.removeprefix("http://")):
        assert fleet.get(f"/api/sites/{quote(spelling, safe='')}").json()["name"] == ODD


def test_a_program_may_ask_an_alerts_link_for_json(fleet):
    answer = fleet.get("/incidents/2", headers={"Accept": "application/json"}).json()
    assert answer["outstanding"] == ["affordance:checkout", "assertion:cart"]
    assert answer["last_good"] < answer["first_bad"] < answer["opened_by"]
    assert [(d["webhook"], d["state"]) for d in answer["deliveries"]] == [("ops", "delivered")]


def test_the_report_downloads_as_it_was_stored(fleet):
    download = fleet.get("/api/observations/1/report")
    assert download.headers["content-disposition"].startswith("attachment;")
    assert download.json() == fleet.get("/api/observations/1").json()["report"]


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("/api/watches?limit=0", 400, "bad_request"),
        ("/api/watches?limit=10001", 400, "bad_request"),
        ("/api/watches?cursor=-1", 400, "bad_request"),
        ("/api/watches?state=green", 400, "bad_request"),
        ("/api/watches?label=team", 400, "bad_request"),
        ("/api/watches?q=" + "a+" * 100, 400, "bad_request"),
        ("/?page=%D9%A3", 400, "bad_request"),
        ("/api/incidents?all=maybe", 400, "bad_request"),
        ("/api/incidents?site=nobody", 404, "site_not_found"),
        ("/api/sites/%00%ff%0a", 404, "site_not_found"),
        ("/api/incidents/" + "9" * 5000, 404, "incident_not_found"),
        ("/api/observations/one", 404, "observation_not_found"),
        ("/badge/shop/ax.svg", 404, "watch_not_found"),
        ("/api/sites/shop/accept", 405, "method_not_allowed"),
        ("/static/%2e%2e/app.py", 404, "route_not_found"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_a_problem_or_for_a_browser_a_page(fleet, path, status, code):
    response = fleet.get(path)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.headers["content-type"] == "application/problem+json"
    page = fleet.get(path, headers={"Accept": "text/html,*/*;q=0.8"})
    assert page.status_code == status
    assert f"<h1>{response.json()['title']}</h1>" in page.text


def test_the_openapi_document_lists_every_route_of_the_api(fleet):
    document = fleet.get("/openapi.json").json()
    assert document == fleet.get("/api/openapi.json").json()
    listed = {(path, method) for path, item in document["paths"].items() for method in item}
    served = {
        (route.path_format, method.lower())
        for route in routes()
        for method in route.methods - {"HEAD"}
        if re.match("/(api|badge|metrics|healthz)", route.path)
    }
    assert listed == served


def test_the_openapi_document_knows_every_word_of_the_model(fleet):
    schemas = fleet.get("/openapi.json").json()["components"]["schemas"]
    incident = schemas["Incident"]["properties"]
    for schema, words in [
        (schemas["Change"]["properties"]["change"], ChangeType),
        (schemas["Finding"]["properties"]["outcome"], Outcome),
        (incident["kind"], Kind),
        (incident["resolution"], [*Resolution, None]),
    ]:
        assert set(schema["enum"]) == set(words)


def keys_in(value):
    """At any depth, but not within what has no fixed keys."""
    if isinstance(value, dict):
        free = ("report", "labels", "links", "value")
        return set(value).union(*(keys_in(v) for k, v in value.items() if k not in free))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_every_real_answer_fits_the_openapi_document(world):
    world.start()
    world.withdraw_claim()
    world.act("shop", "accept")
    world.break_cart()
    world.act("shop", "silence")
    wait_until(lambda: world.get("/api/incidents/1").json()["deliveries"])
    document = world.get("/openapi.json").json()

    described = keys_in(document["components"]["schemas"])

    def validate(answer, content):
        schema = content[answer.headers["content-type"].partition(";")[0]]["schema"]
        body = answer.json() if "json" in answer.headers["content-type"] else answer.text
        assert body
        Draft202012Validator(schema | {"components": document["components"]}).validate(body)
        if "json" in answer.headers["content-type"] and "$ref" in str(schema):
            assert keys_in(body) <= described, answer.url

    for method in ("get", "post"):
        for template, item in document["paths"].items():
            if method in item:
                path = template.format(name="shop", id=1, profile="probe")
                answer = getattr(world, method)(path, headers=world.bearer)
                assert answer.status_code == 200, answer.text
                validate(answer, item[method]["responses"]["200"]["content"])
    problem = document["components"]["responses"]["Problem"]["content"]
    validate(world.get("/api/incidents/99"), problem)


def test_differences_and_examples_fit_the_openapi_document(reviewed):
    components = reviewed.get("/openapi.json").json()["components"]
    incidents = reviewed.get("/api/incidents").json()
    schema = {"items": {"$ref": "#/components/schemas/Incident"}, "components": components}
    Draft202012Validator(schema).validate(incidents)
    assert {"examples", "details"} <= keys_in(incidents) <= keys_in(components["schemas"])


def test_uptime_and_durations_agree_wherever_they_are_given(fleet):
    site = fleet.get("/api/sites/shop").json()
    assert 0 < site["uptime"]["24h"] == pytest.approx(site["uptime"]["30d"])
    for surface, probe in (site["watches"], fleet.monitor.json("status", "shop")):
        assert 0 < surface["uptime"]["7d"] < 1
        assert 0 < probe["uptime"]["7d"] < 1
    assert fleet.get("/api/sites/blog").json()["uptime"] == {"24h": 1, "7d": 1, "30d": 1}
    gauge = 'xenia_watch_check_duration_seconds{site="shop",profile="surface"} (.*)'
    seconds = float(re.search(gauge, fleet.get("/metrics").text)[1])
    assert f"latest <b>{took(round(1000 * seconds))}</b>" in fleet.page("/sites/shop")
