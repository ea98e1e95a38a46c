"""The inputs of an Ouro AX run: the flags of `xray`, and the keys of `[site.ax]`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from msgspec.structs import replace

from monitor.model.change import ConfigUse
from monitor.model.site import SecretUse, Site, Target
from monitor.profiles.ax.rules.words import split
from monitor.render.reproduce import check_line
from monitor.secrets.addresses import program_name, shown_url
from monitor.secrets.detection import (
    command_secrets,
    keys_in_url,
    possible_secrets,
    secrets_in,
    url_secrets,
)
from monitor.secrets.masking import MASK, Mask
from monitor.secrets.secret import Secret, SecretError

_CREDENTIAL = re.compile(
    "TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|APIKEY|API_KEY|AUTH|COOKIE|SESSION", re.IGNORECASE
)
_BALANCED_QUOTES = re.compile(r"""(?:[^"']|"[^"]*"|'[^']*')*+""")


def is_credential_name(name: str) -> bool:
    """Whether the standard takes an environment variable for a credential."""
    return bool(_CREDENTIAL.search(name))


def is_url(text: str) -> bool:
    return text.lstrip().lower().startswith(("http://", "https://"))


def has_open_quote(command_line: str) -> bool:
    return not _BALANCED_QUOTES.fullmatch(command_line)


def volatile_keys(given: Iterable[str]) -> tuple[str, ...]:
    """Each item may hold several, with commas between."""
    return tuple(filter(None, map(str.strip, ",".join(given).split(","))))


def _shown(line: str) -> str:
    first, *rest = split(line)
    start = shown_url(first) if is_url(line) else program_name(first)
    return f"{start} {MASK}" if rest else start


class AxTarget(Target, frozen=True):
    """Paths are absolute. Command lines are as typed, and are split without a shell."""

    cli: str | None = None
    http: str | None = None
    routes: str | None = None
    #: A command line, or a URL.
    mcp: str | None = None
    #: Sent to an `mcp` URL.
    headers: tuple[tuple[str, Secret], ...] = ()
    inventory: str | None = None
    conformance: bool = False
    mock: str | None = None
    guard: str | None = None
    home: str | None = None
    env: tuple[tuple[str, str | Secret], ...] = ()
    state: tuple[str, ...] = ()
    volatile: tuple[str, ...] = ()
    events: str | None = None
    sample: tuple[tuple[str, str], ...] = ()
    name: str | None = None
    failure_copy_allow: str | None = None
    width: float = 100
    #: Seconds for one call.
    timeout: float = 20.0
    commit: str | None = None
    call_tools: bool = False
    #: Where commands start: the folder of the config file. None is the current folder.
    directory: str | None = None
    #: The config that it was read from, if any.
    config: str = ""

    @property
    def runs_programs(self) -> bool:
        return True

    def secrets(self) -> Iterator[SecretUse]:
        for name, secret in self.headers:
            yield SecretUse(f"ax: headers: {name}", secret, "header")
        for name, value in self.env:
            if isinstance(value, Secret):
                yield SecretUse(f"ax: env: {name}", value, "variable")

    def secret_values(self) -> list[str]:
        found = []
        for name, value in (*self.headers, *self.env):
            indirect = isinstance(value, Secret) and value.source != "literal"
            with suppress(SecretError):  # What cannot be read was not sent either.
                text = value.reveal() if isinstance(value, Secret) else value
                found += secrets_in(name, text, indirect=indirect)
        for line in filter(None, (self.cli, self.guard, self.mcp)):
            found += url_secrets(line) if is_url(line) else command_secrets(split(line))
        # The rest of these names routes and things that the target lists, and must stay readable.
        found += keys_in_url(f"{self.http} {self.mock}")
        for arguments in filter(None, (*self.state, self.events)):
            options = (pair for pair in pairwise((*split(arguments), "")) if pair[0][:1] == "-")
            found += (secret for pair in options for secret in command_secrets(pair))
        return found

    def possible_secrets(self) -> list[str]:
        lines = filter(None, (self.cli, self.guard, self.mcp))
        words = (word for line in lines for word in split(line)[0 if is_url(line) else 1 :])
        return possible_secrets(words)

    def shown(self) -> "AxTarget":
        mask = Mask(self.secret_values())
        lines = {key: getattr(self, key) for key in ("cli", "guard", "mcp", "http", "mock")}
        return replace(
            self,
            **{key: _shown(line) for key, line in lines.items() if line},
            env=tuple((n, v if isinstance(v, Secret) else mask.text(v)) for n, v in self.env),
            state=tuple(map(mask.text, self.state)),
            events=self.events and mask.text(self.events),
        )

    def reproduce(self, site: Site, key: str) -> str:
        return self.check_line(site.name, key)

    def check_line(self, site: str, key: str = "") -> str:
        return check_line(self.config_use(), site, key)

    def config_use(self, site: Site | None = None) -> ConfigUse | None:
        needs = tuple(filter(None, (use.secret.variable for use in self.secrets())))
        return ConfigUse(self.config, needs) if self.config else None

    def covers(self, kind: str, id_: str) -> bool:
        return bool({"command": self.cli, "route": self.http, "tool": self.mcp}.get(kind, True))

    @property
    def mcp_url(self) -> str | None:
        return self.mcp if self.mcp and is_url(self.mcp) else None

    @property
    def secret_names(self) -> list[str]:
        """The variables in `env` that are secrets, or are named like one."""
        return [n for n, value in self.env if isinstance(value, Secret) or is_credential_name(n)]

    @property
    def lists_only(self) -> bool:
        """Whether it does no more than list an MCP server's tools, and so may be given secrets."""
        return not (self.cli or self.http or self.guard or self.call_tools)
