"""How to reach a server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from monitor.secrets.detection import command_secrets, possible_secrets, secrets_in, url_secrets
from monitor.secrets.masking import Mask

_DOWNLOADERS = frozenset(
    {"npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "bun", "deno"}
    | {"uvx", "uv", "pipx", "docker", "podman", "go", "dnx", "jbang"}
)


@dataclass(frozen=True, repr=False)
class StdioServer:
    command: tuple[str, ...]
    #: Added to a clean environment; see `monitor.process.clean_environment`.
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: str | None = None
    #: Values to mask even if they do not look like credentials.
    secrets: tuple[str, ...] = ()
    #: Our variables that it gets beyond the clean ones, as the official clients pass them on.
    inherits: tuple[str, ...] = ("LOGNAME", "SHELL", "USER")

    @property
    def may_download(self) -> bool:
        """Whether it starts through a tool that may first download it, also within `sh -c`."""
        words = (word for argument in self.command for word in argument.split())
        return any(PurePath(word).name in _DOWNLOADERS for word in words)

    def mask(self) -> Mask:
        """Hides its credentials, should it echo them."""
        found = [part for variable in self.env.items() for part in secrets_in(*variable)]
        secrets = [*self.secrets, *found, *command_secrets(self.command)]
        return Mask(secrets, possible_secrets(self.command[1:]))


@dataclass(frozen=True, repr=False)
class HttpServer:
    """Over Streamable HTTP or, if it does not speak that, the older SSE transport."""

    url: str
    #: Sent to the URL's origin, and to no other.
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Values to mask even if they do not look like credentials.
    secrets: tuple[str, ...] = ()
    #: Its name in the config, if it has one.
    site: str | None = None

    def mask(self) -> Mask:
        """Hides its credentials, should it echo them."""
        found = [part for header in self.headers.items() for part in secrets_in(*header)]
        secrets = [*self.secrets, *found, *url_secrets(self.url)]
        return Mask(secrets, possible_secrets([self.url]))


Server = StdioServer | HttpServer
