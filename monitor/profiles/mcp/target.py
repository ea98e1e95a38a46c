"""How to reach one server, as the operator wrote it."""

import shlex
from collections.abc import Iterator

from monitor.model.site import SecretUse, Site, Target
from monitor.profiles.mcp.variables import Variables
from monitor.profiles.mcp.volatile import masked_text
from monitor.render.reproduce import check_line
from monitor.secrets.secret import Secret, SecretError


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

    def masked(self, text: str) -> str:
        return masked_text(text, self.volatile)

    def reproduce(self, site: Site, key: str) -> str:
        if self.config and not self._stands_alone(site):
            line = check_line("--config", self.config, "--site", site.name, show=key)
            needed = ", ".join(self._needs(site))
            return line + (f"  # needs {needed}" if needed else "")
        line = check_line("--mcp", self._address(), show=key)
        return f"(cd {shlex.quote(self.cwd)} && {line})" if self.command and self.cwd else line

    def _address(self) -> str:
        return str(self.url) if self.url else shlex.join(map(str, self.command))

    def _stands_alone(self, site: Site) -> bool:
        """Whether its command or URL says all that a check needs, and may be shown."""
        settings = self.env, self.env_file, self.headers, self.volatile, site.timeout
        network = self.url and (site.credentials or site.ca_file or site.proxy)
        hidden = any(isinstance(each, Secret) for each in (self.url, *self.command))
        has_variables = self.workspace and "${" in f"{self._address()} {self.cwd}"
        return not (any(settings) or network or hidden or has_variables)

    def _needs(self, site: Site) -> list[str]:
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
