"""How to reach one server, as the operator wrote it."""

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from monitor.model.product import NAME
from monitor.model.secret import Secret, SecretError
from monitor.model.target import SecretUse, Target
from monitor.profiles.mcp.variables import Variables

if TYPE_CHECKING:
    from monitor.model.site import Site

#: What a shell line can hold without being broken up or misread by whatever shows it.
_ONE_LINE = re.compile(r"[ -~]*")


class McpTarget(Target, frozen=True):
    """It has a `command` or a `url`. A word or a URL that may hold a credential is a `Secret`."""

    command: tuple[str | Secret, ...] = ()
    env: tuple[tuple[str, Secret], ...] = ()
    env_file: str | None = None
    cwd: str | None = None
    url: str | Secret | None = None
    headers: tuple[tuple[str, Secret], ...] = ()
    #: Regular expressions.
    volatile: tuple[str, ...] = ()
    #: Set for a server from a client's file, whose values may hold `${VAR}`: its project's folder.
    workspace: str | None = None
    #: The config that names it.
    config: str | None = None

    @property
    def runs_programs(self) -> bool:
        return bool(self.command)

    def credentials_url(self) -> str | None:
        try:
            return Variables(self.workspace).fill(self.url) if self.url else None
        except SecretError:
            return None  # The check will say which variable is missing.

    def secrets(self) -> Iterator[SecretUse]:
        # A client's file often names servers that this machine has no key for. Each is unknown.
        if self.workspace is None:
            yield from (SecretUse(f"mcp: headers: {n}", s, "header") for n, s in self.headers)
            yield from (SecretUse(f"mcp: env: {n}", s, "variable") for n, s in self.env)

    def fingerprint(self) -> object:
        return self.url, self.headers, self.volatile

    def reproduce(self, site: "Site", key: str) -> str:
        show = f" --show {shlex.quote(_as_pattern(key))}" if key else ""
        if self.config and not self._stands_alone(site):
            line = shlex.join([NAME, "check", "--config", self.config, "--site", site.name])
            needed = ", ".join(self._needs(site))
            return line + show + (f"  # needs {needed}" if needed else "")
        line = shlex.join([NAME, "check", "--mcp", self._address()]) + show
        return f"(cd {shlex.quote(self.cwd)} && {line})" if self.command and self.cwd else line

    def _address(self) -> str:
        return str(self.url) if self.url else shlex.join(map(str, self.command))

    def _stands_alone(self, site: "Site") -> bool:
        """Whether its command or URL says all that a check needs, and may be shown."""
        settings = self.env, self.env_file, self.headers, self.volatile, site.timeout
        network = self.url and (site.credentials or site.ca_file or site.proxy)
        hidden = any(isinstance(each, Secret) for each in (self.url, *self.command))
        has_variables = self.workspace and "${" in f"{self._address()} {self.cwd}"
        return not (any(settings) or network or hidden or has_variables)

    def _needs(self, site: "Site") -> list[str]:
        """The variables that must be set."""
        given = [self.url, self.cwd, *self.command, *(s for _, s in self.env + self.headers)]
        names = Variables(self.workspace).needed(filter(None, given))
        if self.url:
            of_site: list[str | Secret | None] = [
                site.proxy,
                *(secret for _, secret in site.headers),
            ]
            of_site += (site.oauth.client_id, site.oauth.client_secret) if site.oauth else ()
            names += Variables(None).needed(filter(None, of_site))
        return [f"${name}" for name in dict.fromkeys(names)]


def _as_pattern(key: str) -> str:
    """A server chooses its names. What a shell line should not hold is matched by `?` or `*`."""
    short = key if len(key) <= 200 else f"{key[:200]}*"
    return "".join(char if _ONE_LINE.fullmatch(char) else "?" for char in short)
