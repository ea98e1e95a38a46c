"""A server's command or URL, as people write it."""

import shlex
from urllib.parse import urlsplit

from monitor.config import values
from monitor.config.origin import parse_origin
from monitor.errors import OperatorError
from monitor.mcp.server import StdioServer
from monitor.secrets.masking import credentials_in, url_secrets
from monitor.secrets.secret import Secret


def is_url(text: str) -> bool:
    return text.lstrip().lower().startswith(("http://", "https://"))


def checked_url(url: str) -> str:
    if not is_url(url):
        raise OperatorError(
            'the URL is not an http(s) one; write it like "https://mcp.example/mcp"'
        )
    parse_origin(url, any_path=True)
    return url.strip()


def split_command(value: object) -> tuple[str, ...]:
    """A list of words, or one line that is split as a shell would."""
    if isinstance(value, list):
        words = [values.scalar(word) for word in value]
    elif not isinstance(value, str):
        raise values.wrong_type(value, 'a list of words, such as ["npx", "-y", "my-server"]')
    else:
        try:
            words = shlex.split(values.text(value))
        except ValueError:
            raise OperatorError("the command has a quote that is never closed; close it") from None
    if not words or not words[0].strip():
        raise OperatorError("the command is empty; name the program that starts the server")
    if any("\x00" in word for word in words):
        raise OperatorError("the command holds a NUL character; remove it")
    if is_url(words[0]):
        raise OperatorError("the command is a URL; give it as url")
    return tuple(words)


def credentials_in_path(url: str) -> list[str]:
    """Some hosted servers have the key in their path."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return []
    pairs = [pair.partition("=")[::2] for pair in parts.query.split("&")]
    pairs += (("", step) for step in parts.path.split("/"))
    return [found for pair in pairs for found in credentials_in(*pair)]


def hidden_url(url: str) -> str | Secret:
    """A `Secret` if a part of it could be a credential."""
    return Secret("literal", url) if url_secrets(url) or credentials_in_path(url) else url


def hidden_words(command: tuple[str, ...]) -> tuple[str | Secret, ...]:
    """With a `Secret` for each word that could hold a credential."""
    found = StdioServer(command).credentials()
    return tuple(
        Secret("literal", word) if any(each in word for each in found) else word for word in command
    )
