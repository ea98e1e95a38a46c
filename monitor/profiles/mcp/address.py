"""A server's command or URL, as people write it."""

import shlex

from monitor.config import values
from monitor.config.origin import parse_origin
from monitor.errors import OperatorError
from monitor.secrets.secret import Secret


def is_url(text: str) -> bool:
    return text.lstrip().lower().startswith(("http://", "https://"))


def checked_url(url: str) -> str:
    if not is_url(url):
        raise OperatorError(
            'the URL is not an http(s) one; write it like "https://mcp.example/mcp"'
        )
    parse_origin(url)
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


def hidden_url(url: str) -> Secret:
    """Any part of it past its origin may be a secret."""
    return Secret("literal", url)


def hidden_words(command: tuple[str, ...]) -> tuple[Secret, ...]:
    """Any word of it may be a secret."""
    return tuple(Secret("literal", word) for word in command)
