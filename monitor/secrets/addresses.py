"""What may be shown of a command or a URL."""

import re
from pathlib import PurePath

from monitor.secrets.masking import MASK

#: A shorter value in a URL's query is taken for a setting.
_LONG_VALUE = re.compile(r"((?:\A|&)[^&=]*+=)[^&]{12,}")
_USER = re.compile(r"(?<=://)[^/?#\s]*@")


def program_name(word: str) -> str:
    """Of a command's first word, which by mistake may be a whole line, or set a variable."""
    path = re.split(r"=|\s+(?![\w ()]+/)", word.strip())[0]
    return PurePath(path).name or path


def origin_in(url: str) -> str:
    """Empty if the text does not start with one."""
    origin = re.match(r"https?://[^/?#\s]*", without_user(url.strip()), re.IGNORECASE)
    return origin[0] if origin else ""


def shown_url(url: str) -> str:
    """With a mask for all that follows its origin."""
    origin = origin_in(url)
    return url if url.rstrip("/") == origin else f"{origin}/{MASK}".lstrip("/")


def without_user(url: str) -> str:
    return _USER.sub("", url, count=1)


def without_signature(url: str) -> str:
    """For a URL that must stay readable, and whose query may hold a key or a signature."""
    address, mark, query = url.partition("?")
    return without_user(address) + mark + _LONG_VALUE.sub(rf"\1{MASK}", query)
