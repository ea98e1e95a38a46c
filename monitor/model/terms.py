"""What a finding promises, in a form that can be compared without knowing its standard."""

from enum import StrEnum

from monitor.model.frozen import Frozen


class Rule(StrEnum):
    """How a term can come to promise less."""

    #: Must stay, with no fewer values: a scope entry, a check. A value replaced is only an edit.
    PROMISE = "promise"
    #: A number that must stay and not fall: the rank of an evidence state, a `minLength`.
    FLOOR = "floor"
    #: The answers that the site may give, which must stay and not grow: a status list.
    ANSWERS = "answers"
    #: The inputs that a target takes, which must not shrink; without the term it takes any.
    ACCEPTS = "accepts"
    #: A limit on a caller's input, which must not appear or fall. Negate a lower bound.
    CAP = "cap"
    #: Something asked of the caller, which must not appear: a required argument.
    DEMAND = "demand"
    #: Text that agents obey. A change of it is `redefined`.
    WORDING = "wording"
    #: Any change is an edit and no more: a description.
    NOTE = "note"


class Term(Frozen, frozen=True):
    rule: Rule
    #: Unique within a finding, and readable before its value: `evidence state`, `scope "GET /"`.
    name: str
    #: Sorted, since order never counts.
    values: tuple[str, ...] = ()
    #: For `FLOOR` and `CAP`; finite. `values` may spell it for people.
    number: float = 0
    #: The name of the term that this is part of. What comes or goes with it is not judged alone,
    #: so the type of a new optional argument narrows nothing.
    within: str = ""


Terms = tuple[Term, ...]
