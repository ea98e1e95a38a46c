"""Shell lines that show a fault when they are pasted in any folder. None holds a secret."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from monitor.model.change import ConfigUse
from monitor.model.profile import Profile
from monitor.model.site import Scope, Site
from monitor.product import NAME
from monitor.secrets.secret import Secret

_LONGEST_KEY = 200
_CURL = re.compile(r"(printf '[^']*' \| )?curl ")
_URL = re.compile(r"https?://", re.IGNORECASE)
_TOKEN = "'Authorization: Bearer '\"${ACCESS_TOKEN:?get one from the oauth token_url}\""


def check_line(config: ConfigUse | None, site: str, show: str = "") -> str:
    """A run of `check` that prints the finding with the key `show` in full."""
    if config is None:
        return ""
    # A site chooses its names. What a shell line should not hold is matched by `?` or `*`.
    short = show if len(show) <= _LONGEST_KEY else f"{show[:_LONGEST_KEY]}*"
    pattern = ["--show", re.sub("[^ -~]", "?", short)] if show else []
    return with_config(f"{NAME} check", config, "--site", site, *pattern)


def with_config(command: str, config: ConfigUse, *arguments: str) -> str:
    line = f"{command} {shlex.join(['--config', config.path, *arguments])}"
    return f"{line}  # needs {', '.join(config.needs)}" if config.needs else line


def line_for(site: Site, profile: Profile, key: str = "") -> str:
    """Shows what the site lists under a profile, or one finding of it. Empty if none can."""
    target = site.targets.get(profile.name)
    line = target.reproduce(site, key) if target else ""
    if not line and site.url:
        line = shlex.join(["curl", "-i", *_first_requests(site, profile)])
    return with_access(line, site, profile.signs_in)


def with_access(line: str, site: Site, signs_in: bool) -> str:
    """Add the site's CA, proxy and credentials. Any line but `curl`'s is left as it is."""
    start = _CURL.match(line)
    if start is None or not needs_access(site, signs_in):
        return line
    rest = line[start.end() :]
    credentials = _credentials(site, shlex.split(rest)) if signs_in and site.credentials else ()
    return " ".join([start[0].rstrip(), *_route(site), *credentials, rest])


def needs_access(site: Site, signs_in: bool) -> bool:
    return bool(site.ca_file or site.proxy or (signs_in and site.credentials))


def secret_header(name: str, secret: Secret) -> str:
    """One word for a shell. It names where the value is kept, and never shows it."""
    return shlex.quote(f"{name}: ") + _value_of(secret, name)


def _first_requests(site: Site, profile: Profile) -> list[str]:
    if site.scope is Scope.DOCUMENT:
        return [site.key]
    if site.scope is Scope.PATH and profile.shares_manifest:
        return [site.origin + profile.manifest, f"{site.url}/"]
    return [site.key + (profile.manifest or "/")]


def _route(site: Site) -> Iterator[str]:
    if site.ca_file:
        yield shlex.join(["--cacert", site.ca_file])
    if site.proxy:
        yield f"--proxy {_value_of(site.proxy, 'proxy')}"


def _credentials(site: Site, words: list[str]) -> Iterator[str]:
    """The options that sign in the `curl` with these words, less the headers that it sets."""
    # A document may name any URL, and credentials are for the site's own origin alone.
    at_home = {f"{word}/".startswith(f"{site.origin}/") for word in words if _URL.match(word)}
    if at_home != {True} or "--url" in words:
        return
    own = {value.partition(":")[0].lower() for flag, value in pairwise(words) if flag == "-H"}
    headers = {"authorization": _TOKEN} if site.oauth else {}
    headers |= {name.lower(): secret_header(name, secret) for name, secret in site.headers}
    yield from (f"-H {word}" for name, word in headers.items() if name not in own)
    if files := site.client_cert:
        yield shlex.join(["--cert", files.cert, *(["--key", files.key] if files.key else [])])


def _value_of(secret: Secret, key: str) -> str:
    """With `:?`, a shell refuses to run the line until the variable is set, and names it."""
    if secret.path:
        return f'"$(cat {shlex.quote(secret.path)})"'
    if secret.variable:
        return f'"${{{secret.variable}:?}}"'
    variable = re.sub(r"\W|^(?=\d)", "_", key, flags=re.ASCII).upper()
    return f'"${{{variable}_VALUE:?set it as it is in the config}}"'
