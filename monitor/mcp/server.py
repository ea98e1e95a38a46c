"""How to reach a server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath

from monitor.secrets.masking import credentials_in, url_secrets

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

    @property
    def may_download(self) -> bool:
        """Whether it starts through a tool that may first download it, also within `sh -c`."""
        words = (word for argument in self.command for word in argument.split())
        return any(PurePath(word).name in _DOWNLOADERS for word in words)

    def credentials(self) -> list[str]:
        """The values that must not be shown if the server echoes them."""
        settings = list(self.env.items())
        # An argument may be a command line itself, as after `sh -c`, or a header with its name.
        words = [word for argument in self.command for word in argument.split()]
        for before, argument in dict.fromkeys((*pairwise(self.command), *pairwise(["", *words]))):
            name, equals, value = argument.partition("=")
            if equals and "://" not in name:
                settings.append((name, value))
            elif not argument.startswith("-"):
                settings.append(
                    (before if before.startswith("-") or before.endswith(":") else "", argument)
                )
        return [*self.secrets, *(part for each in settings for part in credentials_in(*each))]


@dataclass(frozen=True, repr=False)
class HttpServer:
    """Over Streamable HTTP or, if it does not speak that, the older SSE transport."""

    url: str
    #: Sent to the URL's origin, and to no other.
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Values to mask even if they do not look like credentials.
    secrets: tuple[str, ...] = ()

    def credentials(self) -> list[str]:
        """The values that must not be shown if the server echoes them."""
        found = [part for header in self.headers.items() for part in credentials_in(*header)]
        return [*self.secrets, *found, *url_secrets(self.url)]


Server = StdioServer | HttpServer
