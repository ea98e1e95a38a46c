"""Whether a config is still the one that a database was brought in line with.

Reading 100,000 sites takes seconds, and comparing the digests of their files takes a moment.
"""

import glob
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from monitor.model.config import Sources
from monitor.product import VERSION

_noted: ContextVar[Sources | None] = ContextVar("sources", default=None)


@contextmanager
def noting(config: Path) -> Iterator[Sources]:
    """Collects each file and pattern that is read meanwhile, by whichever profile."""
    sources = Sources(str(config.absolute()), VERSION, revision=2)
    token = _noted.set(sources)
    try:
        yield sources
    finally:
        _noted.reset(token)
        if outer := _noted.get():
            outer.files.update(sources.files)


def note_file(path: Path, content: bytes) -> None:
    if sources := _noted.get():
        sources.files[str(path.absolute())] = hashlib.sha256(content).hexdigest()


def files_matching(folder: Path, pattern: str) -> list[str]:
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (absolute too)
    found = [name for name in sorted(names) if not (folder / name).is_dir()]
    if sources := _noted.get():
        sources.patterns.append((str(folder.absolute()), pattern, found))
    return found


def are_unchanged(sources: Sources, config: Path) -> bool:
    return (
        (sources.config, sources.version) == (str(config.absolute()), VERSION)
        and all(file_digest(Path(path)) == digest for path, digest in sources.files.items())
        and all(files_matching(Path(at), each) == found for at, each, found in sources.patterns)
    )


def file_digest(path: Path) -> str | None:
    try:
        # A pipe can be read only once.
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
    except OSError:
        return None
