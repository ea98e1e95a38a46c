"""Which of the operator's values must be masked where a target echoes them.

Not every value counts, since masking `DEBUG=1` or a package's name would corrupt a listing. The
rules read only the text, so that every machine masks alike and writes the same lock file.
"""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from urllib.parse import unquote

#: The shortest secret, unless its name says that it is one.
_SHORTEST, _SHORTEST_NAMED = 6, 4
#: Masking one of these would break the structure of a listing or a schema.
_KEYWORD = re.compile(
    "(?i:true|false|none|null|bearer)|name|type|title|description|default|properties|required"
    "|items|enum|format|object|array|string|number|integer|boolean"
)

_CREDENTIAL_NAME = re.compile(
    r"TOKEN|SECRET|PASS|PWD|PW(?![A-Z])|LOGIN|CREDENTIAL|KEY|AUTH(?!ORS?(?![A-Z]))|COOKIE|SESSION"
    r"|SIGNATURE|PRIVATE|(?<![A-Z])PAT(?![A-Z])",
    re.IGNORECASE,
)
#: A setting about a credential, such as `AUTH_MODE` or `TOKEN_FILE`, is not one itself.
_SETTING_NAME = re.compile(
    r"[_-](?:MODE|TYPE|METHOD|PROVIDER|SCHEME|HEADER|NAME|FILE|PATH|DIR|URL|HOST|ENABLED|REQUIRED"
    r"|TIMEOUT|TTL|LIMIT|TOKENS)\Z",
    re.IGNORECASE,
)
#: The values of these often mix letters and digits, as `ap-southeast-2` does.
_PUBLIC_NAME = re.compile(
    r"(?:\A|[_-])(?:REGION|ZONE|MODEL|VERSION|PROJECT|BUCKET|DATABASE|BRANCH|ENV|USER|TOOLS"
    r"|TOOLSETS)\Z",
    re.IGNORECASE,
)
#: The word after one of these names a package, an image, a script or a variable.
_BEFORE_A_PACKAGE = re.compile(
    r"(?:.*/)?(?:npx|pnpx|bunx|uvx|dnx|node|python[0-9.]*|(?:ba)?sh)|run|exec|dlx"
    r"|-y|--yes|-m|-i|-e|--rm|--from|--with|--package"
)

_PARTS = re.compile(r"[\s,;&\"]+")
#: One long word that is no path, host name or list.
_OPAQUE = re.compile(r'[^\s/.:,;"]{12,}')
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z][_-]?[0-9]|[0-9][_-]?[A-Za-z]")
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
#: A long run of letters and digits mixed, as in a generated key.
_RANDOM = re.compile(
    rf"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{{16}}|{_UUID}"
)
#: A shorter run with a digit inside it, unless it is a version such as `v1alpha1`.
_KEY = re.compile(r"(?<![A-Za-z0-9])(?!v[0-9]+[ab])(?=[A-Za-z0-9]{8})[A-Za-z]*+[0-9]++[A-Za-z]")
#: What people choose or generate as a password.
_PASSWORD = re.compile(
    rf"{_LETTERS_AND_DIGITS.pattern}|[!#$%^&*+]|\w@\w|[A-Za-z]{{20}}|\w-\w++-\w|(?i:secret|passw)"
)
_ORDINARY = re.compile(
    r"""
    [/.~].*|\w:\\.*                                  # a path
    |@?[a-z0-9_-]++(?:[./:][\w.-]++|(?:@|[=>~]=)(?:[0-9^~][\w.]*+|latest))++  # a file or package
    |(?:[a-z]++[0-9]?_)++[a-z]++[0-9]?               # a tool's name
    |.*[()\[\]{}<>"',].*                             # code, or a list
    |v[0-9]++(?:alpha|beta)[0-9]*+
    """,
    re.VERBOSE,
)
_PORT_OR_PACKAGE = re.compile(r"[0-9]{1,5}(?:[:.][0-9]+)*|[@/.].*/.*|[a-z-]*mcp[a-z-]*")
_PATH = re.compile(r"[/.~@].*/.*|.*\.(?:py|[cm]?[jt]s|sh|jar|json)")
_PRODUCT_WORD = re.compile(r"(?<![a-z])(?:mcp|server|modelcontextprotocol)(?![a-z])")

#: A setting within a value, as in a connection string or a JSON object.
_INNER_SETTING = re.compile(r'(?<![\w-])([\w-]++)(?:=|": ?")([^\s;&"]+)')
#: The same in an object with single quotes, or one that an installer escaped again for a shell.
_QUOTED_SETTING = re.compile(r"""(?<![\w-])([\w-]++)(?:\\++"|'): ?(?:\\++"|')([^\s"'\\]+)""")
_AFTER_SCHEME = re.compile(r"(?:\b(?:Bearer|Basic)|(?i:authorization): ?\w++) ([\w.~+/=-]{8,})")
_URL = re.compile(r"://[^/?#\s]*+([^?#\s]*+)[?#]?(\S*+)")
_URL_PASSWORDS = (
    # Database drivers take the last `@` to end a password, so people leave others unescaped.
    re.compile(r"""://[^/:@\s]*:([^/@\s]+(?:@[^/@\s"',;?]+)*)@"""),
    # A slash is left so too. After digits alone, it would follow a port.
    re.compile(r"://[^/:@\s\[]*+:(?![0-9]*+/|\$)([^/@\s]++/[^@\s]{0,200}+)@"),
    # A token in the user's place, as git and Sentry take it.
    re.compile(r"https?://([^/:@\s]{12,}+)@"),
    # Go's MySQL driver has no scheme.
    re.compile(r"\w:(?!//)([^\s:]{1,200})@(?:tcp|unix)\("),
)


def secrets_in(name: str, value: str, *, indirect: bool = False) -> list[str]:
    """Of a variable or a header. `indirect` says that its value came from a variable or a file."""
    is_named = _names_a_credential(name) and len(value) >= _SHORTEST_NAMED
    if is_named or (indirect and len(value) >= _SHORTEST and name not in ("HOME", "PATH")):
        found = [value, *parts_of(value)]
    else:
        is_odd = _LETTERS_AND_DIGITS.search(value) or _CREDENTIAL_NAME.search(value)
        found = [value] if is_odd and _OPAQUE.fullmatch(value) and not _is_public(name) else []
    return _distinct([*found, *_secrets_within(value)])


def command_secrets(command: Sequence[str]) -> list[str]:
    """The words that their flag or their look shows to be secrets."""
    # An argument may be a command line itself, as after `sh -c`, or a header with its name.
    words = [word.strip("'\";") for argument in command for word in argument.split()]
    found = [part for argument in command[1:] for part in _secrets_within(argument)]
    for before, word in dict.fromkeys((*pairwise(command), *pairwise(["", *words]))):
        name, equals, value = word.partition("=")
        if equals and value.strip("=") and re.fullmatch(r"[\w.-]+", name):
            found += _argument_secrets(name, value)
        elif re.match("-p[^-]", word):  # As MySQL takes it.
            found += [word, word[2:]] if _may_be_password(word[2:]) else []
        elif before and not word.startswith("-") and not _BEFORE_A_PACKAGE.fullmatch(before):
            is_name = before.startswith("-") or before.endswith(":")
            found += _argument_secrets(before.rstrip(":") if is_name else "", word)
    return _distinct(found)


def url_secrets(url: str) -> list[str]:
    """Of a server's URL. Of a part that looks ordinary, only an echo in its place is masked."""
    found = _secrets_within(url)
    for path, query in _URL.findall(url):
        steps = path.strip("/").split("/")
        found += (in_path := list(filter(_may_be_password, steps)))
        if not in_path and len(steps) > 1 and max(map(len, steps)) >= _SHORTEST:
            found.append(path)
        for name, value in _pairs(query):
            if len(value) >= 2 * _SHORTEST or _may_be_password(value):
                found.append(value)
            elif len(value) >= _SHORTEST and not _names_a_credential(name):
                found.append(f"{name}={value}")
    return _distinct(_also_decoded(found))


def keys_in_url(url: str) -> list[str]:
    """Only what is surely a key, for a URL whose other words must stay readable."""
    found = [password for each in _URL_PASSWORDS for password in each.findall(url)]
    for path, query in _URL.findall(url):
        for name, value in (*(("", step) for step in path.split("/")), *_pairs(query)):
            is_named = _names_a_credential(name) and len(value) >= _SHORTEST_NAMED
            if is_named or _RANDOM.search(value) or _KEY.search(value):
                found.append(value)
    return _distinct(_also_decoded(found))


def keys_in_path(path: str) -> list[str]:
    """Of a site's path, which is its name: a short word with a digit, as `web3modal`, is none."""
    return [key for key in keys_in_url(f"://{path}") if re.search("[A-Za-z0-9]{12}", key)]


def possible_secrets(words: Iterable[str]) -> list[str]:
    """Every argument and part of a URL that could be one. An error's text can do without them."""
    found: list[str] = []
    for before, word in pairwise(("", *words)):
        name, equals, value = word.partition("=")
        if not (equals and re.fullmatch(r"[\w.-]+", name) and value.strip("=")):
            value = "" if word.startswith("--") else word
        if url := _URL.search(value):
            found += (*url[1].split("/"), *(each for _, each in _pairs(url[2])))
        # A path, and the name of a variable that is passed on, say what went wrong.
        elif not _PATH.fullmatch(value) and (equals or before not in ("-e", "--env")):
            found.append(value)
    return _distinct(_also_decoded(each for each in found if len(each) >= _SHORTEST))


def parts_of(secret: str) -> list[str]:
    """What a target may echo alone: the token after a scheme, a cookie's value, a key's lines."""
    found = re.findall(r"=([^\s,;&=]+)", secret) + secret.splitlines()
    if after_scheme := re.fullmatch(r"(\S+) (\S+)", secret):
        found.append(after_scheme[2])
        if after_scheme[1].lower() == "basic":
            with suppress(ValueError):
                pair = base64.b64decode(after_scheme[2]).decode()
                found += pair, pair.partition(":")[2]
    elif pair_of_words := re.fullmatch(r"[\w.@-]+:([^\s/]+)", secret):
        found += [pair_of_words[1]] if not pair_of_words[1].isdigit() else []
    return _distinct(each for each in found if len(each) >= _SHORTEST_NAMED)


def _argument_secrets(name: str, value: str) -> list[str]:
    # `-p` may also take a port or a package, and `-u` a user alone.
    is_password = name in ("-p", "-P") and not _PORT_OR_PACKAGE.fullmatch(value)
    if is_password or _names_a_credential(name) or (name in ("-u", "--user") and ":" in value):
        return secrets_in("password", value)
    if _is_public(name) or _BEFORE_A_PACKAGE.fullmatch(name):
        return []
    return [value] if _may_be_password(value) else []


def _may_be_password(word: str) -> bool:
    if len(word) < _SHORTEST + 1 or "://" in word or len(word.split()) > 1:
        return False
    if _ORDINARY.fullmatch(word):
        return False
    return bool(_KEY.search(word) or (_PASSWORD.search(word) and not _PRODUCT_WORD.search(word)))


def _secrets_within(value: str) -> list[str]:
    words = (word for word in _PARTS.split(value) if not re.match(r"[.~]?/|.*://", word))
    found = [word for word in words if _RANDOM.search(word)]
    found += (
        inner
        for key, inner in _INNER_SETTING.findall(value) + _QUOTED_SETTING.findall(value)
        if _names_a_credential(key) and len(inner) >= _SHORTEST_NAMED
    )
    return found + _AFTER_SCHEME.findall(value) + keys_in_url(value)


def _names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name)) and not _SETTING_NAME.search(name)


def _is_public(name: str) -> bool:
    return bool(_SETTING_NAME.search(name) or _PUBLIC_NAME.search(name))


def _pairs(query: str) -> Iterator[tuple[str, str]]:
    for pair in re.split("[&#]", query):
        name, equals, value = pair.partition("=")
        yield (name, value) if equals else ("", name)


def _also_decoded(parts: Iterable[str]) -> Iterator[str]:
    """Encoding the decoded form again may not give what was written, as with `%2f` or `%40!`."""
    return (form for part in parts for form in (part, unquote(part)))


def _distinct(found: Iterable[str]) -> list[str]:
    return [each for each in dict.fromkeys(found) if not _KEYWORD.fullmatch(each)]
