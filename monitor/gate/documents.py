"""A document as an observation. It runs in a process that can be ended."""

from pkgutil import resolve_name

from monitor.errors import OperatorError
from monitor.model.observation import ManifestStatus, Observation
from monitor.profiles import PROFILES
from monitor.schemas.load.reading import read
from monitor.text.linked_files import Files


def observe(files: Files) -> Observation | set[str]:
    """Or the URLs of the linked files that it needs. Raises an OperatorError that says why not."""
    readers = [profile for profile in PROFILES.values() if profile.read_document]
    document = read(files.body)
    for profile in readers:
        seen: Observation | set[str] | None = resolve_name(profile.read_document)(document, files)
        if isinstance(seen, Observation) and seen.reading is not ManifestStatus.WHOLE:
            raise OperatorError(seen.note)
        if seen:
            return seen
    raise OperatorError(f"it is no document of these kinds: {', '.join(p.title for p in readers)}")
