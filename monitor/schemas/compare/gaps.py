"""The results of checking that the values of one schema, the source, fit another, the target.

For an input the old schema is the source, and for an output the new one is.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from monitor.model.difference import Direction
from monitor.schemas.alternatives import Alternatives
from monitor.schemas.budget import Budget
from monitor.schemas.examples.samples import Samples
from monitor.schemas.node import Node
from monitor.schemas.shape import Shape
from monitor.schemas.validation import Validator


@dataclass(eq=False)
class Gap:
    """A demand of the target that the source was not shown to meet."""

    shape: Shape
    #: What each side says on the matter, in plain words.
    source: str
    target: str
    #: Only the demand in check, so that an example fails for this reason. None if no value can.
    demand: Node | None = None
    guesses: Callable[[], Iterable[Any]] = tuple
    #: The step to the property that it is about, if the fault shows in that property's parent.
    step: str = ""
    #: The shared component in which it lies. None if that is not the same on both sides.
    cause: str | None = None
    #: The rules allow it, as they allow a new enum value in an output.
    is_allowed: bool = False
    #: It is one of several alternatives, so a value that fails here may fit another.
    is_ambiguous: bool = False
    #: Some value surely fails here, so it is a loss even if no example can be built.
    is_certain: bool = False


@dataclass(eq=False)
class Link:
    """A member of the source's values, which must fit a schema of the target's."""

    shape: Shape
    #: For a path: `.name`, `[]`.
    step: str
    #: Where an example goes in its parent. None if the example is itself a key.
    key: str | int | None
    source: Node
    target: Node
    cause: str | None = None
    is_ambiguous: bool = False


GapOrLink = Gap | Link


@dataclass
class Context:
    """The budget and the caches that all steps of a comparison share."""

    budget: Budget
    validator: Validator = field(init=False)
    alternatives: Alternatives = field(init=False)
    samples: Samples = field(init=False)

    def __post_init__(self) -> None:
        self.validator = Validator(self.budget)
        self.alternatives = Alternatives(self.budget, self.validator)
        self.samples = Samples(self.budget, self.validator, self.alternatives)


@dataclass(frozen=True)
class ShapeCheck:
    """Do the values of `shape` meet the keywords that `target` has itself?"""

    context: Context
    #: None asks for an exact answer, without the allowances made for inputs or outputs.
    direction: Direction | None
    shape: Shape
    target: Node
    #: Whether all values of one schema were shown to fit another, exactly.
    fits: Callable[[Node, Node], bool]

    @property
    def cause(self) -> str | None:
        return self.target.owner if self.target.owner in self.shape.owners else None

    def gap(
        self,
        source: str,
        target: str,
        demand: dict[str, Any] | None = None,
        guesses: Callable[[], Iterable[Any]] | None = None,
        step: str = "",
    ) -> Gap:
        node = None if demand is None else self.context.alternatives.schema(demand)
        usual = lambda: self.context.samples.guesses(self.shape)  # noqa: E731
        return Gap(self.shape, source, target, node, guesses or usual, step, self.cause)

    def link(self, step: str, key: str | int | None, source: Node, target: Node) -> list[GapOrLink]:
        if source.digest == target.digest or not target:
            return []
        return [Link(self.shape, step, key, source, target, self.cause)]

    def only(self, *keywords: str) -> dict[str, Any]:
        return {keyword: self.target[keyword] for keyword in keywords if keyword in self.target}

    def source_has(self, *keywords: str) -> bool:
        """Whether the source says the very same in these keywords."""
        wanted = self.context.alternatives.schema(self.only(*keywords))
        return any(
            self.context.alternatives.schema({k: part[k] for k in keywords if k in part}) is wanted
            for part in self.shape.parts
            if keywords[0] in part
        )
