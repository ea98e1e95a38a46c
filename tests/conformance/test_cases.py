"""Every recorded case, through the real command. The answers are the reference checkers'."""

import asyncio
import contextlib
import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.sites import Site, load


def surface_summary(report):
    checks = report["checks"]
    assert Counter(check["outcome"] for check in checks) == Counter(report["counts"])
    stages = [check["id"][0] for check in checks]
    assert stages == sorted(stages, key="MRE".index)
    return {
        "result": report["result"],
        "counts": report["counts"],
        "not_pass": {c["id"]: c["outcome"] for c in checks if c["outcome"] != "pass"},
        "claims": {claim["id"]: claim["outcome"] for claim in report["claims"]},
        "declared": [claim["id"] for claim in report["declared_claims"]],
    }


def probe_summary(report):
    return {
        "verdict": report["verdict"],
        "results": {result["id"]: result["verdict"] for result in report["results"]},
        "missing": {each["id"]: each["missing"] for each in report["affordances"]},
        "available": [each["id"] for each in report["affordances"] if each["available"]],
    }


async def check(profile, origins):
    command = ["-m", "monitor", "check", *origins, "--profile", profile, "--json"]
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    return process.returncode, [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("profile", "count", "summary"),
    [("surface", 119, surface_summary), ("probe", 40, probe_summary)],
)
async def test_check_gives_the_recorded_answer_in_every_case(profile, count, summary):
    cases = load(Path(__file__).with_name(f"{profile}.jsonl"))
    async with contextlib.AsyncExitStack() as stack:
        sites = [await stack.enter_async_context(Site(case["routes"])) for case in cases.values()]
        code, printed = await check(profile, [site.origin for site in sites])

    assert (code, len(printed)) == (1, count)
    wanted, got = {}, {}
    for (name, case), seen in zip(cases.items(), printed, strict=True):
        report = case.get("report", {})
        wanted[name] = case["verdict"], report
        got[name] = seen["verdict"], {key: summary(seen["report"])[key] for key in report}
    assert got == wanted

    for request in (request for site in sites for request in site.requests):
        assert request.method in {"GET", "HEAD", "OPTIONS"}
        assert not {"cookie", "authorization"} & request.headers.keys()
        assert not request.path.startswith("/forbidden")

    if profile == "surface":
        for finding in (finding for seen in printed for finding in seen["findings"]):
            if finding["outcome"] != "pass":
                assert {"expected", "observed", "reproduce", "fix"} <= finding.keys(), finding
