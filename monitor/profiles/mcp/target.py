"""How to reach one server, as the operator wrote it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from monitor.model.change import ConfigUse, short_digest
from monitor.model.clients import DEFAULT_CLIENTS
from monitor.model.credentials import LoginClient
from monitor.model.frozen import Frozen
from monitor.model.observation import Finding, Outcome
from monitor.model.site import SecretUse, Site, Target
from monitor.model.terms import Term
from monitor.product import NAME
from monitor.profiles.mcp.variables import Variables
from monitor.profiles.mcp.volatile import masked_text
from monitor.render.reproduce import check_line
from monitor.secrets.addresses import program_name, shown_url
from monitor.secrets.detection import possible_secrets
from monitor.secrets.secret import Secret, SecretError
from monitor.text.jsontext import canonical

_DEFINITION = "definition"
_FIXES = {
    Outcome.FAIL: "See the server's log, or make the call yourself: its answer is not kept.",
    Outcome.SKIPPED: "If it is safe to repeat at every check, give the site allow_writes = true.",
}


class Call(Frozen, frozen=True):
    """A call that the operator names."""

    id: str
    tool: str
    arguments: dict[str, Any] = {}
    #: The checks, as JSON values.
    expect: tuple[dict[str, Any], ...] = ()
    pin: bool = False
    #: Its name in a client's file.
    server: str = ""

    @property
    def key(self) -> str:
        return f"call:{self.id}"

    @property
    def digest(self) -> str:
        checks = sorted(map(canonical, self.expect))
        return short_digest(canonical([self.id, self.tool, self.arguments, checks, self.pin]))

    def finding(self, outcome: Outcome, observed: str, *terms: Term) -> Finding:
        return Finding(
            "call",
            self.id,
            outcome,
            observed,
            expected="" if outcome is Outcome.PASS else "an answer that meets every check",
            fix=_FIXES.get(outcome, ""),
            request=f"tools/call {self.tool}",
            terms=terms,
            source=f"{_DEFINITION}:{self.digest}",
        )


class McpTarget(Target, frozen=True):
    """It has a `command` or a `url`. Each word and the URL is a `Secret`, since it may hold one."""

    command: tuple[str | Secret, ...] = ()
    env: tuple[tuple[str, Secret], ...] = ()
    env_file: str | None = None
    cwd: str | None = None
    url: str | Secret | None = None
    headers: tuple[tuple[str, Secret], ...] = ()
    login: LoginClient = LoginClient()
    #: Regular expressions.
    volatile: tuple[str, ...] = ()
    #: Those of `CLIENTS` that must take its tools.
    clients: tuple[str, ...] = DEFAULT_CLIENTS
    #: Set for a server from a client's file, whose values may hold `${VAR}`: its project's folder.
    workspace: str | None = None
    #: The config that names it.
    config: str | None = None
    client_name: str = NAME
    call: tuple[Call, ...] = ()

    @property
    def runs_programs(self) -> bool:
        return bool(self.command)

    def credentials_url(self) -> str | None:
        try:
            return self.login_url()
        except SecretError:
            return None  # The check will say which variable is missing.

    def login_url(self) -> str | None:
        return Variables(self.workspace).fill(self.url).strip() if self.url else None

    def header_names(self) -> list[str]:
        return [name for name, _ in self.headers]

    def login_client(self) -> LoginClient:
        client_id, secret = (
            Secret("literal", Variables(self.workspace).fill(each)) if each else None
            for each in (self.login.client_id, self.login.client_secret)
        )
        return replace(self.login, client_id=client_id, client_secret=secret)

    def secrets(self) -> Iterator[SecretUse]:
        # A client's file often names servers that this machine has no key for. Each is unknown.
        if self.workspace is None:
            yield from (SecretUse(f"mcp: headers: {n}", s, "header") for n, s in self.headers)
            yield from (SecretUse(f"mcp: env: {n}", s, "variable") for n, s in self.env)

    def possible_secrets(self) -> list[str]:
        variables, filled = Variables(self.workspace), []
        for given in (*self.command[1:], self.url, *(s for _, s in self.env + self.headers)):
            with suppress(SecretError):
                filled.append(variables.fill(given or ""))
        return [*variables.secrets, *possible_secrets(filled)]

    def shown(self) -> "McpTarget":
        program = tuple(program_name(_written(word)) for word in self.command[:1])
        url = self.url and shown_url(_written(self.url))
        return replace(self, command=program + self.command[1:], url=url)

    def fingerprint(self) -> object:
        return (
            self.shown().url,
            self.headers,
            self.volatile,
            self.clients,
            self.client_name,
            self.call,
        )

    def covers(self, kind: str, id_: str) -> bool:
        """A call that the operator edits or removes leaves the baseline, so that is no drift."""
        if kind == _DEFINITION:
            return any(each.digest == id_ for each in self.call)
        return kind != "client" or id_ in self.clients

    def masked(self, text: str) -> str:
        return masked_text(text, self.volatile)

    def reproduce(self, site: Site, key: str) -> str:
        return check_line(self.config_use(site), site.name, key)

    def config_use(self, site: Site) -> ConfigUse | None:
        return ConfigUse(self.config, tuple(self._needs(site))) if self.config else None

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


def _written(given: str | Secret) -> str:
    return given.reveal() if isinstance(given, Secret) else given
