"""What a finding promises, in a form that can be compared without knowing its standard."""

from collections.abc import Mapping
from enum import StrEnum

from monitor.model.difference import Difference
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
    #: A schema, which the profile's `compare` judges. One that comes or goes is only an edit.
    SCHEMA = "schema"
    #: Whether agents may do something, as 1 or 0. A fall is `withdrawn`, and a rise `expanded`.
    #: One that comes or goes is no change, and nor is one that only follows what it is `within`.
    ACCESS = "access"
    #: An `ACCESS` term for each value, in less room. Named `barred in robots.txt`, the value `/a`
    #: stands for `/a in robots.txt`, which is `barred`.
    ACCESS_LIST = "access list"
    #: Text that agents obey. A change of it is `redefined`, unless only white space changed.
    #: Where the kind `expands`, a new term with any text is `expanded`.
    WORDING = "wording"
    #: Any change is an edit and no more: a description.
    NOTE = "note"
    #: Only shown on pages, and never compared: an operation's summary.
    CAPTION = "caption"
    #: In place of a term that this check could not read, which counts as it was last seen.
    UNKNOWN = "unknown"


class Schema(Frozen, frozen=True):
    #: Equal for two schemas that take and give the same, so that they need no comparison.
    fingerprint: str
    #: The schema as JSON, or where it stands in `document`.
    source: str
    #: The digest of one of the observation's documents.
    document: str = ""


class Term(Frozen, frozen=True):
    rule: Rule
    #: Unique within a finding, and readable before its value: `evidence state`, `scope "GET /"`.
    name: str
    #: Sorted, since order never counts.
    values: tuple[str, ...] = ()
    #: For `FLOOR`, `CAP` and `ACCESS`; finite. `values` may spell it for people.
    number: float = 0
    #: The name of the term that this is part of. What comes or goes with it is not judged alone,
    #: so the type of a new optional argument narrows nothing.
    within: str = ""
    schema: Schema | None = None
    #: Where the kind `expands`: its coming, even with no text, or a rise of its `number` is
    #: `expanded`. A `CAPTION` is shown with a new finding. It counts only in the later terms.
    expands: bool = False
    #: The key of another finding, which it describes: a tool that a client refuses.
    about: str = ""


Terms = tuple[Term, ...]


class SchemaPair(Frozen, frozen=True):
    """Two versions of one term's schema, to be compared."""

    term: str
    old: Schema
    new: Schema

    @property
    def key(self) -> str:
        return f"{self.term} {self.old.fingerprint} {self.new.fingerprint}"


#: By `SchemaPair.key`.
Comparisons = Mapping[str, tuple[Difference, ...]]
