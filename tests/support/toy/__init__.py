"""A whole profile that the product does not know. `python -m tests.support.toy` runs with it.

A site lists gadgets at `/toys.json`, as `{NAME: {"text": ..., "input": SCHEMA}}`, to those who send
its key. The other kinds serve tests that write their observations by hand.
"""

from monitor.model.profile import ConfigTable, FindingKind, Profile

PROFILE = Profile(
    "toy",
    "Toy Box",
    kinds=(
        FindingKind("gadget", critical=("regressed", "withdrawn", "weakened"), expands=True),
        FindingKind("sticker", only_if_required=True),
        FindingKind("shelf", identity=str.lower),
        FindingKind("door"),
    ),
    check=f"{__name__}.check:check",
    table=ConfigTable(("toy",), "[site.toy]", f"{__name__}.config"),
    compare=f"{__name__}.check:compare",
)
