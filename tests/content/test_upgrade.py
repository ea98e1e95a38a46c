"""What revision 2 is the first to read alerts nobody, and its next loss is told.

`python -m tests.content.test_upgrade PROGRAM` has a release of revision 1 write the sample.
"""

import json
import sys

from tests.content.kit import file, home, llms, robots
from tests.store import upgrade_cases
from tests.store.test_upgrade import named, printed_for, wait_for_checks
from tests.store.upgrade_cases import Case, card, restore, serving

SAMPLE = "2-sites"
SAYS_NO = "User-agent: *\nContent-Signal: ai-train=no\nAllow: /$\nDisallow: /\n"
NOINDEX = home('<meta name="robots" content="noindex">')
WRAPPED = "<html><pre>User-agent: GPTBot\nDisallow: /\n"


def linking(*dead, more=()):
    paths = [f"/{number}.md" for number in range(1, 31)]
    pages = (file(path, pad_to=99) for path in paths if path not in dead)
    return [llms(*paths, *more), file("/3.md", ""), *pages]


def case(before, then, told, profile="content"):
    return Case(profile, [before], then, told)


CASES = {
    "signals": case(
        [robots(SAYS_NO), NOINDEX],
        [robots(f"{SAYS_NO}Content-Signal: search=no"), NOINDEX],
        "signal:search withdrawn",
    ),
    "new-agent": case(
        [robots("User-agent: Applebot\nDisallow: /"), home()],
        [robots("User-agent: Applebot\nUser-agent: Amzn-User\nDisallow: /"), home()],
        "access:Amzn-User withdrawn",
    ),
    "wrapper": case(
        [robots(WRAPPED)],
        [robots(f"User-agent: CCBot\nDisallow: /\n{WRAPPED}".replace("<html><pre>", ""))],
        "access:CCBot withdrawn",
    ),
    "links": case(
        linking("/2.md", "/30.md"),
        linking("/2.md", "/30.md", more=["/new.md"]),
        "link:/new.md regressed",
    ),
    "wildcard": case(
        card(url="http://0.0.0.0:80/"),
        card(url="http://0.0.0.0:80/", skills=[]),
        "skill:book withdrawn",
        "a2a",
    ),
}
OWED = sorted((name, each.told) for name, each in CASES.items())


def show(sites, state):
    for name, each in CASES.items():
        sites.show(name, getattr(each, state))


def without_origin(sites, name, change):
    return name, named(change).replace(sites.served[name].origin, "")


def test_a_database(monitor):
    def told():
        found = ((i["site"]["name"], c) for i in monitor.json("incidents") for c in i["changes"])
        return sorted(without_origin(sites, *each) for each in found)

    with serving(monitor.folder, CASES) as sites:
        restore(SAMPLE, monitor.database, sites.served)
        monitor.configure(*sites.tables(), defaults={"interval": 1})
        show(sites, "at_upgrade")
        monitor.start()
        wait_for_checks(monitor)
        assert monitor.json("incidents", "--all") == []
        show(sites, "then")
        wait_for_checks(monitor)
        assert told() == OWED


def test_a_lock_file(monitor):
    def lost():
        changes = json.loads(monitor.run("verify", "--json").stdout)["changes"]
        return [without_origin(sites, c["site"], c) for c in changes if c["severity"] != "info"]

    old = printed_for(SAMPLE)
    with serving(monitor.folder, CASES) as sites:
        text = old["lock"]
        for name, origin in old["origins"].items():
            text = text.replace(origin, sites.served[name].origin.replace("://", ":\0"))
        (monitor.folder / "xenia-monitor.lock").write_text(text.replace(":\0", "://"))
        monitor.configure(*sites.tables())
        show(sites, "at_upgrade")
        sites.show("links", linking("/1.md", "/2.md", "/30.md"))
        assert lost() == [("links", "link:/1.md regressed")]
        monitor.run("lock").check_returncode()
        show(sites, "then")
        assert sorted(lost()) == OWED


if __name__ == "__main__":
    upgrade_cases.SAMPLES[SAMPLE] = CASES
    upgrade_cases._write_sample(SAMPLE, sys.argv[1])
