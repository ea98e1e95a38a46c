"""Does one JSON Schema still fit another, and which value shows that it does not?

All of it is pure. docs/schemas.md gives the rules and the limits. The steps are:

load/          reads each schema into a graph of nodes. Equal parts get equal digests
alternatives   splits a node into shapes: one type each, with every choice of branch made
compare/       finds gaps: keywords of the other schema that a shape may not meet
examples/      builds values at a gap's boundary, which `compare/proof` wraps and validates
"""

from monitor.schemas.budget import Budget
from monitor.schemas.compare.tool_schemas import compare_input, compare_output, fingerprint
from monitor.schemas.texts import is_prose, respells, texts_by_place

__all__ = [
    "Budget",
    "compare_input",
    "compare_output",
    "fingerprint",
    "is_prose",
    "respells",
    "texts_by_place",
]
