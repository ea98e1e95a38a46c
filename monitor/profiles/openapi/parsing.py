"""From the bytes of a document to its description. This runs in a child process."""

from msgspec.structs import replace

from monitor.profiles.openapi import examples
from monitor.profiles.openapi.description import Description, describe
from monitor.profiles.openapi.document import is_openapi, read_document
from monitor.profiles.openapi.prose import without_prose
from monitor.schemas.load.bundling import join
from monitor.schemas.load.linked import Files
from monitor.schemas.load.reading import read
from monitor.schemas.load.references import LINKED
from monitor.schemas.load.unread import unread_references


def parse(files: Files, patterns: tuple[str, ...]) -> Description | set[str]:
    """The description, or else the URLs of the files that it needs. Raises UnreadableError."""
    url, root = files.url, read(files.body)
    if is_openapi(root):
        root = join(root, files, without_prose)
        if isinstance(root, set):
            return root
    document = read_document(root)
    calls = examples.plan(root, url, document, patterns)
    missing = (each for each in document.unresolved if each[:1] != "#" and "//" not in each)
    return replace(
        describe(root, document),
        calls=calls,
        servers=examples.servers_of(root, url),
        is_split=bool(root.get(LINKED)),
        missing_files=tuple(unread_references(missing, root)),
    )
