"""Reading the files of one revision with the `git` program."""

import os
import posixpath
import subprocess
from functools import cached_property
from pathlib import Path

from monitor.errors import OperatorError
from monitor.text.linked_files import MAX_BYTES

OUTSIDE = "it is outside the repository"
TOO_LARGE = f"it is larger than {MAX_BYTES // 10**6} MB, the limit for a document"


class Revision:
    """Of the repository that holds the working folder. Close it after use."""

    def __init__(self, name: str) -> None:
        if name.startswith("-"):
            raise OperatorError(f"{name} is no revision; name a branch, a tag or a commit")
        top = _git("rev-parse", "--show-toplevel")
        if top.returncode:
            said = os.fsdecode(top.stderr).partition("\n")[0].removeprefix("fatal: ")
            raise OperatorError(f"it is no file, and git says: {said}")
        self.top = Path(os.fsdecode(top.stdout).removesuffix("\n"))
        self._name, self._tree = name, _tree_of(name)
        if not self._tree:
            raise OperatorError(_why_unknown(name))
        self._reader = subprocess.Popen(
            ["git", "cat-file", "--batch", "--follow-symlinks"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
        )
        self._reads = 0

    def read(self, file: Path) -> bytes | str:
        """The bytes, or why not. `file` is where it would be in the work tree."""
        path = posixpath.relpath(file, self.top)
        if path.partition("/")[0] == "..":
            return OUTSIDE
        if any(each in path for each in "\0\n\r"):
            return "its name is not valid"
        self._reads += 1
        # A look-up by path reads the whole folder, which for each file in it takes quadratic time.
        blob = self._blobs.get(path) if self._reads > 100 else None
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests
        assert answers
        requests.write(blob or os.fsencode(f"{self._tree}:{path}"))
        requests.write(b"\n")
        requests.flush()
        header = answers.readline().split()
        if not header:
            raise OperatorError(f"git could not read {path}; fetch {self._name} again")
        if not header[-1].isdigit():
            return f"it does not exist in {self._name}"
        kind, size = header[-2], int(header[-1])
        if size > MAX_BYTES:
            raise OperatorError(f"{path}: {TOO_LARGE}")
        content: bytes = answers.read(size + 1)[:-1]
        return content if kind == b"blob" else OUTSIDE if kind == b"symlink" else "it is not a file"

    def close(self) -> None:
        with self._reader:
            self._reader.kill()

    @cached_property
    def _blobs(self) -> dict[str, bytes]:
        """The ids of the files that are no symlinks, by path."""
        listing = _git("ls-tree", "-r", "-z", "--full-tree", self._tree).stdout
        entries = (each.partition(b"\t") for each in listing.split(b"\0") if each[:3] == b"100")
        return {os.fsdecode(path): about.split()[2] for about, _, path in entries}


def _tree_of(revision: str) -> str:
    found = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    tree = found.stdout.decode().strip()
    return tree if found.returncode == 0 and tree.isalnum() else ""


def _why_unknown(revision: str) -> str:
    unknown = f"git knows no revision {revision}"
    if _tree_of(f"origin/{revision}"):
        return f"{unknown}; write origin/{revision}"
    if _git("rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
        fix = "fetch it, as with `git fetch --unshallow` or `fetch-depth: 0` for actions/checkout"
        return f"{unknown} in this shallow clone; {fix}"
    return f"{unknown}; correct its name, or fetch it"


def _git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", *arguments], capture_output=True, stdin=subprocess.DEVNULL, env=_environment()
        )
    except OSError as error:
        fix = "install git, or give the path of a file"
        raise OperatorError(
            f"it is no file, and git cannot be run ({error.strerror}); {fix}"
        ) from None


def _environment() -> dict[str, str]:
    return os.environ | {"GIT_TERMINAL_PROMPT": "0"}
