"""Does one JSON Schema still fit another, and which value shows that it does not?

All of it is pure. docs/schemas.md gives the rules, the limits and the order of the steps.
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
