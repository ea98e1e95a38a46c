"""The operator's own assertions and affordances, as read from the config."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

from monitor.config.problems import quoted
from monitor.model.frozen import Frozen
from monitor.model.site import Scope, SecretUse, Site, Target
from monitor.profiles.shared.curl import curl
from monitor.secrets.secret import Secret

#: By the start of their names. Any other may hold a key.
_PUBLIC_HEADERS = ("accept", "cache-control", "content-", "host", "origin", "range", "user-agent")


def under(site_url: str, path: str) -> str:
    """An assertion's `path`, as seen from the origin. A document's paths start at its folder."""
    scope = Scope.of(site_url)
    if scope is Scope.ORIGIN or urlsplit(path).scheme:
        return path
    base = urlsplit(site_url).path
    folder = base.rpartition("/")[0] if scope is Scope.DOCUMENT else base
    return f"{folder}/{path.removeprefix('/')}"


class Assertion(Frozen, frozen=True):
    """One of the operator's own assertions, with PROBE's meaning."""

    id: str
    path: str
    #: The checks, as JSON values.
    expect: tuple[dict[str, Any], ...]
    describe: str = ""
    method: str = "GET"
    headers: tuple[tuple[str, Secret], ...] = ()
    body: str | None = None
    #: Whether redirects are followed. None leaves that to what `status` allows.
    follow: bool | None = None


class Affordance(Frozen, frozen=True):
    """One of the operator's own affordances, with PROBE's meaning."""

    id: str
    requires: tuple[str, ...]
    describe: str = ""
    via: Any = None


class CustomTarget(Target, frozen=True):
    assertions: tuple[Assertion, ...] = ()
    affordances: tuple[Affordance, ...] = ()

    @property
    def has_credentials(self) -> bool:
        names = (name.lower() for each in self.assertions for name, _ in each.headers)
        return any(not name.startswith(_PUBLIC_HEADERS) for name in names)

    def reproduce(self, site: Site, key: str) -> str:
        """For an outage, which every assertion shows."""
        paths = (each.path for each in self.assertions if each.method == "GET")
        return curl(urljoin(f"{site.key}/", under(site.key, next(paths, "/"))))

    def secrets(self) -> Iterator[SecretUse]:
        for assertion in self.assertions:
            for name, secret in assertion.headers:
                key = f"assertion {quoted(assertion.id)}: headers: {name}"
                yield SecretUse(key, secret, "header")
