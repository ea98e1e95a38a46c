"""OpenAPI 2.0, 3.0 and 3.1: the operations that a document offers, and what they lose.

document     reads a document into operations, which `compare` compares
description  a parsed document as findings, and the comparison of two stored ones
"""

import re

from monitor.model.profile import FindingKind, Profile, Role

OPERATION = "operation"

_PARAMETER = re.compile(r"\{[^{}]*\}")


def _identity(id_: str) -> str:
    """Path parameters match by their position, so renaming one loses nothing."""
    return _PARAMETER.sub("{}", id_)


PROFILE = Profile(
    "openapi",
    "OpenAPI",
    kinds=(
        FindingKind(OPERATION, critical=("regressed", "withdrawn", "weakened"), identity=_identity),
        FindingKind("check", Role.CHECK),
    ),
    check=f"{__name__}.check:check",
    compare=f"{__name__}.description:compare",
    read_document=f"{__name__}.description:read_document",
    in_all=True,
    signs_in=True,
)
