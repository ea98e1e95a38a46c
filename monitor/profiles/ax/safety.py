"""A child's environment, and the proof that a target is a mock."""

import os
import pwd
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from monitor.net import Session
from monitor.process.environment import HOMES, clean_environment
from monitor.profiles.ax.rules.documents import NOT_JSON, parse
from monitor.profiles.ax.target import AxTarget, is_url
from monitor.secrets.secret import Secret
from monitor.text import jsontext

#: The only hosts on which Ouro AX accepts a mock. The rest of loopback does not count.
_MOCK_HOSTS = ("127.0.0.1", "localhost", "::1")
_MOCK_LIMIT = 4 * 1024 * 1024


class MockCondition(NamedTuple):
    name: str
    ok: bool
    note: str


class MockProof(NamedTuple):
    conditions: tuple[MockCondition, ...]

    @property
    def ok(self) -> bool:
        return all(condition.ok for condition in self.conditions)


def child_environment(target: AxTarget) -> dict[str, str]:
    given = {name: v.reveal() if isinstance(v, Secret) else v for name, v in target.env}
    return clean_environment(given, target.home)


async def prove(target: AxTarget, env: Mapping[str, str], session: Session) -> MockProof:
    """Call it only once the guard, if there is one, has passed."""
    return MockProof(
        (
            MockCondition("loopback", *_loopback(target, env)),
            MockCondition("isolated home", *_isolated_home(target, env)),
            MockCondition("no credentials", *_no_credentials(target)),
            MockCondition("mock identity", *await _mock_identity(target, session)),
        )
    )


def is_on_mock_host(url: str) -> bool:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return False
    # Parsers disagree on where a host ends if there is a backslash.
    return is_url(url) and parts.hostname in _MOCK_HOSTS and "\\" not in parts.netloc


def _loopback(target: AxTarget, env: Mapping[str, str]) -> tuple[bool, str]:
    given = {"http": target.http, "mock": _split_mock(target)[0], "mcp": target.mcp_url}
    given |= {f"env {name}": env[name] for name, _ in target.env if is_url(env[name])}
    addresses = {source: url for source, url in given.items() if url}
    if not addresses:
        return False, "no address is given in http, mock or env"
    if remote := [source for source, url in addresses.items() if not is_on_mock_host(url)]:
        return False, f"not on loopback: {', '.join(remote)}"
    return True, f"on loopback: {', '.join(addresses)}"


def _isolated_home(target: AxTarget, env: Mapping[str, str]) -> tuple[bool, str]:
    if not target.home:
        return False, "no home is given"
    if replaced := [name for name in HOMES if Path(env[name]) != Path(target.home)]:
        return False, f"env replaces it with another {replaced[0]}"
    home = Path(target.home).resolve()
    if any(Path(real).resolve().is_relative_to(home) for real in _real_homes()):
        return False, "it is the real home, or holds it"
    return True, "it is apart from the real home"


def _real_homes() -> list[str]:
    homes = [os.environ.get("HOME", "")]
    try:
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    except KeyError:
        homes.append("/")  # What a container gives a user with no name.
    return [home for home in homes if home]


def _no_credentials(target: AxTarget) -> tuple[bool, str]:
    found = [*target.secret_names, *(name for name, _ in target.headers)]
    if target.mcp_url and re.match(r"[^/]*//[^/]*@", target.mcp_url):
        found.append("the user in the mcp URL")
    return not found, f"credentials are given: {', '.join(found)}" if found else "none is given"


def _split_mock(target: AxTarget) -> tuple[str, str]:
    url, statement, *_ = *(target.mock or "").strip().split(maxsplit=1), "", ""
    return url, statement


async def _mock_identity(target: AxTarget, session: Session) -> tuple[bool, str]:
    url, statement = _split_mock(target)
    key, equals, text = statement.partition("=")
    if not (key and equals):
        if target.guard:
            return True, "the guard passed"
        return False, 'neither a mock ("URL key=value") nor a guard is given'
    if not is_on_mock_host(url):
        return False, "the mock's URL is not on loopback, so it was not asked"
    answer = await session.fetch(url, timeout=target.timeout, limit=_MOCK_LIMIT)
    if answer.failure or answer.status != 200:
        came = answer.failure.detail if answer.failure else f"status {answer.status}"
        return False, f"the mock did not answer 200: {came}"
    found = parse(jsontext.text_of(answer.body))
    for step in key.split("."):
        if isinstance(found, list):
            found = {str(index): element for index, element in enumerate(found)}
        found = found.get(step, NOT_JSON) if isinstance(found, dict) else NOT_JSON
    expected = text if parse(text) is NOT_JSON else parse(text)
    if jsontext.equal(found, expected):
        return True, f"the mock says {statement}"
    return False, f"the mock does not say {statement}"
