"""What any site offers agents to read: `robots.txt`, `llms.txt`, Markdown and pinned documents."""

from monitor.model.profile import ConfigTable, FindingKind, Profile, Role
from monitor.model.site import Scope

PROFILE = Profile(
    "content",
    "Content",
    kinds=(
        FindingKind("access"),
        FindingKind("signal"),
        FindingKind("document"),
        FindingKind("link", Role.DETAIL, critical=(), new_must_pass=True),
    ),
    check=f"{__name__}.check:check",
    scope=Scope.PATH,
    manifest="/robots.txt",
    shares_manifest=True,
    table=ConfigTable(
        ("content",), "[site.content]", f"{__name__}.config", required=False, shared=True
    ),
    in_all=True,
    revision=2,
)
