"""`login` and `logout`: signing in to a server through a browser."""

import asyncio
import io
import tempfile
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import click

from monitor.cli.options import config_option, config_path
from monitor.cli.terminal import say
from monitor.config.load import load_config
from monitor.config.lookup import find_site
from monitor.config.sign_ins import has_own_token, sign_in_of
from monitor.errors import OperatorError
from monitor.model.credentials import LoginClient, SignIn
from monitor.model.site import Site, Target
from monitor.net import LocalFault, Network

_NOT_THE_REDIRECT = "that is not the address that this sign-in ends at"


@click.command()
@click.argument("site")
@click.option("--no-browser", is_flag=True, help="Only print the URL to open.")
@config_option
def login(site: str, no_browser: bool) -> None:
    """Sign in to the MCP server SITE in a browser. Its checks then use that sign-in.

    If the browser is on another machine, it ends at a page that does not load. Paste that
    page's address here.
    """
    network, found, target, sign_in = _find(site)
    if has_own_token(found, target):
        raise OperatorError(
            f"{found.name} has oauth or an Authorization header, which its checks would send "
            "instead; remove that first"
        )
    client = target.login_client()
    lasts = asyncio.run(_log_in(network, found, sign_in, client, opens_browser=not no_browser))
    say(f"Signed in to {found.name}. The tokens are in {sign_in.folder.parent}.")
    if not lasts:
        say("The server gave no refresh token, so the sign-in ends with this token.", err=True)


@click.command()
@click.argument("site")
@config_option
def logout(site: str) -> None:
    """Delete the sign-in of SITE, and ask its server to revoke the tokens."""
    network, found, _, sign_in = _find(site)
    try:
        if not sign_in.folder.exists():
            say(f"{found.name} is not signed in.")
            return
        revoked = asyncio.run(_revoke(network, found, sign_in))
        # Moved first, since a running daemon may be making SQLite's files in it.
        with tempfile.TemporaryDirectory(dir=sign_in.folder.parent) as deleted:
            sign_in.folder.rename(f"{deleted}/sign-in")
    except OSError as error:
        raise OperatorError(
            f"{sign_in.folder} cannot be deleted ({error.strerror}); run this as its owner"
        ) from None
    outcome = "has revoked the tokens" if revoked else "did not confirm that the tokens are revoked"
    say(f"Signed out of {found.name}. The server {outcome}.")


def _find(name: str) -> tuple[Network, Site, Target, SignIn]:
    config = load_config(config_path())
    site = find_site(config, name)
    for target in site.targets.values():
        if url := target.login_url():
            network = Network(config.settings.contact, config.settings.exclude)
            return network, site, target, sign_in_of(site, url)
    raise OperatorError(
        f"{site.name} is not an MCP server at a URL, so it has no sign-in; "
        "give it credentials in the config"
    )


async def _log_in(
    network: Network, site: Site, sign_in: SignIn, client: LoginClient, *, opens_browser: bool
) -> bool:
    stored = await network.sign_in(site, sign_in)
    return await stored.log_in(client, partial(_prompt, network, opens_browser))


async def _revoke(network: Network, site: Site, sign_in: SignIn) -> bool:
    try:
        stored = await network.sign_in(site, sign_in)
    except LocalFault:  # Without the SDK, the tokens can still be deleted.
        return False
    return await stored.revoke()


async def _prompt(network: Network, opens_browser: bool, url: str, redirect_uri: str) -> None:
    """It is cancelled once the callback has come."""
    say("Open this URL, and sign in:", err=True)
    say(url)
    say("If the browser then shows a page that does not load, paste its address here.", err=True)
    if opens_browser:  # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    lines, mistaken = _input_lines(), False
    while (line := await lines.get()) is not None:
        if await _is_taken(network, line, redirect_uri):
            return
        mistaken = True
        say(f"Try again: {_NOT_THE_REDIRECT}. It starts with {redirect_uri}", err=True)
    if mistaken:
        raise OperatorError(f"{_NOT_THE_REDIRECT}; run it again, and paste the whole address")


async def _is_taken(network: Network, pasted: str, redirect_uri: str) -> bool:
    """Hand a pasted address to our own callback, as the browser would. That checks its `state`."""
    page, _, query = pasted.strip("\"'<>").partition("?")
    if not page.rstrip("/").endswith(urlsplit(redirect_uri).path.rstrip("/")):
        return False
    async with network.trusted() as session:
        answer = await session.fetch(f"{redirect_uri}?{query}", timeout=10, limit=4096)
    return answer.status == 200


def _input_lines() -> asyncio.Queue[str | None]:
    """The lines that are not blank, and None at the end."""
    lines: asyncio.Queue[str | None] = asyncio.Queue()
    soon = asyncio.get_running_loop().call_soon_threadsafe

    def read() -> None:
        # No stdin, or the loop has ended. Python could not exit with `sys.stdin`'s buffer in use.
        with suppress(OSError, RuntimeError):
            for line in io.FileIO(0, closefd=False):
                if text := line.decode(errors="replace").strip():
                    soon(lines.put_nowait, text)
            soon(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    return lines
