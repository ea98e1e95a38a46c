"""Terms that say whether agents are allowed or barred."""

from collections.abc import Container, Sequence

from monitor.model.terms import Rule, Term, Terms


def access_term(name: str, *, barred: bool) -> Term:
    return Term(Rule.ACCESS, name, ("barred" if barred else "allowed",), int(not barred))


def access_lists(where: str, names: Sequence[str], barred: Container[str], within: str) -> Terms:
    """As an `access_term` for each of `names`, which are sorted, and may be hundreds."""
    sides = (
        ("allowed", 1, tuple(name for name in names if name not in barred)),
        ("barred", 0, tuple(name for name in names if name in barred)),
    )
    return tuple(
        Term(Rule.ACCESS_LIST, f"{state} {where}", some, number, within)
        for state, number, some in sides
        if some
    )


def unread_lists(where: str) -> Terms:
    return tuple(Term(Rule.UNKNOWN, f"{state} {where}") for state in ("allowed", "barred"))
