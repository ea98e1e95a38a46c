"""From the bytes of a document to its description. This runs in a child process."""

from msgspec.structs import replace

from monitor.profiles.openapi import examples
from monitor.profiles.openapi.description import Description, describe
from monitor.profiles.openapi.document import is_openapi, read_document
from monitor.profiles.openapi.splitting import HIDDEN, joined
from monitor.schemas.load.reading import read
from monitor.schemas.load.references import LINKED
from monitor.schemas.load.unread import unread_references
from monitor.text.linked_files import Files


def parse(files: Files, patterns: tuple[str, ...]) -> Description | set[str]:
    """The description, or else the URLs of the files that it needs. Raises UnreadableError."""
    url, root = files.url, read(files.body)
    if is_openapi(root):
        root = joined(root, files)
        if isinstance(root, set):
            return root
    document = read_document(root)
    calls = examples.plan(root, url, document, patterns)
    failed = (*document.unresolved, *root[HIDDEN].values())
    missing = (each for each in failed if each[:1] != "#" and "//" not in each)
    return replace(
        describe(root, document),
        calls=calls,
        servers=examples.servers_of(root, url),
        is_split=bool(root.get(LINKED)),
        missing_files=tuple(unread_references(missing, root)),
    )
