"""Comparing an MCP tool's schemas, whose `$ref`s all point into the schema itself."""

from typing import Any

from monitor.model.difference import Difference, Direction
from monitor.schemas.budget import Budget
from monitor.schemas.compare.comparison import Comparison, Subject
from monitor.schemas.compare.gaps import Context
from monitor.schemas.load.annotations import DEFAULT
from monitor.schemas.load.graph import Graph
from monitor.schemas.node import Node


def fingerprint(schema: Any) -> str:
    """Schemas with the same fingerprint need no comparison. Prose and key order play no part."""
    return _node(schema).digest


def compare_input(old: Any, new: Any, budget: Budget | None = None) -> list[Difference]:
    """How the arguments of a tool differ, gravest first. An example is the whole arguments.

    Pass one `budget` to all the comparisons of a listing to limit their total work.
    """
    return _compare(old, new, "input", Subject("arguments", "argument"), budget)


def compare_output(old: Any, new: Any, budget: Budget | None = None) -> list[Difference]:
    """How the output of a tool differs, gravest first."""
    return _compare(old, new, "output", Subject("output", "output"), budget)


def _compare(
    old: Any, new: Any, direction: Direction, subject: Subject, budget: Budget | None
) -> list[Difference]:
    context = Context(budget or Budget())
    source, target = (old, new) if direction == "input" else (new, old)

    def confirm(value: Any) -> bool:
        # Clients validate by the schemas as written, so an example must hold for those too.
        accepts = context.validator.accepts_as_written
        return accepts(source, value) is not False and accepts(target, value) is not True

    return Comparison(context, direction).compare(_node(old), _node(new), subject, confirm)


def _node(schema: Any) -> Node:
    """A model reads a tool's defaults, so they are compared with its texts."""
    return Graph(schema, ignored=frozenset({DEFAULT})).node(schema)
