"""Finding advice that only someone with the source checked out can follow."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from monitor.profiles.ax.rules.messages import Message


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_BUILDERS = _set("make cargo just gradle gradlew mvn rake cmake ninja")
_PROSE = _set("sure it a an the this that them you your one sense")
_GIT = _set(
    "clone pull push fetch checkout switch commit add stash rebase merge reset restore status log"
    " diff branch worktree submodule tag cherry-pick"
)
#: Outside backticks, "cargo" is an ordinary word unless one of these follows it.
_CARGO = _set(
    "add b bench build c check clean clippy doc fetch fix fmt generate-lockfile init install make"
    " metadata new nextest package publish r remove run rustc t test tree uninstall update vendor"
    " watch xtask"
)
_GO = _set("run build test generate vet mod")
_MANAGERS = _set("npm pnpm yarn bun")
_DEV_TOOLS = _set(
    "tsx ts-node vitest jest mocha tsc eslint oxlint prettier biome playwright vite turbo nx lerna"
    " changeset"
)
_SCRIPTS = _set(
    "run run-script test t start stop restart ci clean-install install i add link rebuild build"
    " dev lint"
)
_FOR_USERS = _set("create global help view info --version -v --help")
_INTERPRETERS = _set("node tsx ts-node deno python python3 ruby perl bash sh zsh pwsh")

_URL = re.compile(r"(?<![A-Za-z0-9+])[A-Za-z][A-Za-z0-9+]*+://[^\s`]*")
_SPAN = re.compile(r"`([^`]*)`")
_SEPARATOR = re.compile(r"&&|[|;]")
_LOOSE_START = re.compile(
    r"(?<![\w./@-])(?:npm|pnpm|yarn|bun|npx|bunx|node|tsx|git|cargo)(?=\s)", re.ASCII
)
_LOOSE_END = re.compile(r"[.,;:!?)](?!\S)|(?<!\S)(?:and|then|or|so|to)(?!\S)|`")
_PREAMBLE = re.compile(r"\$\Z|[A-Za-z_]\w*=")
#: A module's name, such as `node:fs/promises` or `npm:@scope/name`, is no file.
_MODULE = re.compile(r"(?:node|bun|npm|jsr):")
_SOURCE_FILE = re.compile(r"\.(?:py|sh|rb|pl|ps1|[cm]?[jt]sx?)\Z")
_PATH = re.compile(
    r"(?<![\w./~@:-])(?:"
    r"(?:\./)?(?:src|scripts|registry|packages|apps|\.github|node_modules)/(?:[\w./@-]*[\w/])?"
    r"|(?:package(?:-lock)?\.json|pnpm-(?:lock|workspace)\.yaml|yarn\.lock"
    r"|tsconfig(?:\.[\w-]++)?\.json|Makefile|Cargo\.toml|go\.mod|pyproject\.toml)(?![\w-]))",
    re.ASCII,
)


def offences(message: Message) -> list[str]:
    """The developer commands in a message, and the repository paths outside them."""
    text = _URL.sub(" ", message.text)
    commands = [
        candidate.strip()
        for candidate, strict in _candidates(text, whole=message.key in ("command", "fix"))
        if _offends(_words(candidate), strict=strict)
    ]
    within_commands = {path for command in commands for path in _PATH.findall(command)}
    return commands + [path for path in _PATH.findall(text) if path not in within_commands]


def _candidates(text: str, *, whole: bool) -> Iterator[tuple[str, bool]]:
    for span in [*_SPAN.findall(text), *([text] if whole else [])]:
        yield from ((part, True) for part in _SEPARATOR.split(span))
    for line in _SPAN.sub("`", text).split("\n"):
        if start := _LOOSE_START.search(line):
            yield _LOOSE_END.split(line[start.start() :], maxsplit=1)[0], False


def _words(candidate: str) -> list[str]:
    words = (word.strip("\"'") for word in candidate.split())
    return list(dropwhile(_PREAMBLE.match, filter(None, words)))


def _offends(words: list[str], *, strict: bool) -> bool:
    first, second, *_ = *words, "", ""
    later = words[1:]
    if "/" in first:
        return _is_repo_file(first)
    if first == "cargo" and not strict:
        return second in _CARGO or second.startswith(("+", "--"))
    if first in _BUILDERS:
        return second not in _PROSE
    if first == "git":
        return strict or second in _GIT
    if first == "go":
        return second in _GO
    if first in ("npx", "bunx") or (first in _MANAGERS and second in ("dlx", "exec", "x")):
        return any(word in _DEV_TOOLS or _is_repo_file(word) for word in later)
    if first in _MANAGERS and "-g" not in later and "--global" not in later:
        return second in _SCRIPTS if first == "npm" or not strict else second not in _FOR_USERS
    return first in _INTERPRETERS and any(map(_is_repo_file, later))


def _is_repo_file(word: str) -> bool:
    if word[0] in "-/~@" or _MODULE.match(word):
        return False
    return "/" in word or bool(_SOURCE_FILE.search(word))
