"""OpenAPI 2.0 to 3.2: the operations that a document offers, and what they lose.

check        one check, from the requests to the observation
discovery    finds the documents, with `catalog` for RFC 9727
loading      fetches one document and those that it links to, unless `file_versions` are the same
parsing      in a child process: bytes to a `description` and, by `examples`, the calls to make
document     reads a document into operations and webhooks, and `parts` what they hold
compare      compares two operations: `servers`, `statuses`, `security`, `values` and `fields`
calling      sends the calls, and has their bodies checked by `bodies` in a child process
"""

import re

from monitor.model.observation import UNREAD
from monitor.model.profile import ConfigTable, FindingKind, Profile, Role
from monitor.model.site import Scope
from monitor.profiles.openapi.target import CHECK, OpenApiTarget

OPERATION = "operation"
WEBHOOK = "webhook"
#: The term that has an operation's method with each of its whole paths.
ADDRESS = "URL path"
#: The term of an operation that was called, and gave an answer whose body could be judged.
LIVE_ANSWER = "live answer"

_PARAMETER = re.compile(r"\{[^{}]*\}")


def identity(id_: str) -> str:
    """Path parameters match by their position, so renaming one loses nothing."""
    return _PARAMETER.sub("{}", id_)


PROFILE = Profile(
    "openapi",
    "OpenAPI",
    kinds=(
        FindingKind(
            OPERATION,
            critical=("regressed", "withdrawn", "weakened"),
            tested_term=LIVE_ANSWER,
            identity=identity,
            address_term=ADDRESS,
        ),
        FindingKind(WEBHOOK, critical=("withdrawn", "weakened"), identity=str),
        FindingKind(CHECK, Role.CHECK),
        FindingKind(UNREAD, Role.CHECK),
    ),
    check=f"{__name__}.check:check",
    scope=Scope.DOCUMENT,
    manifest="/openapi.json",
    table=ConfigTable(
        ("openapi",),
        "[site.openapi]",
        f"{__name__}.config",
        required=False,
        default=OpenApiTarget(),
    ),
    compare=f"{__name__}.description:compare",
    read_document=f"{__name__}.description:read_document",
    in_all=True,
    signs_in=True,
    revision=2,
)
