"""Whether a manifest or a problem is valid: the schema first, then the rules that span members."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from monitor.profiles.shared.cache import Cache
from monitor.profiles.shared.schemas import MAX_VIOLATIONS, PackagedSchema, Path, Violation
from monitor.profiles.surface import timestamps
from monitor.profiles.surface.standard import JSON, MANIFEST_PATH
from monitor.profiles.surface.urls import is_url, origin_of
from monitor.text.jsontext import brief

Document = dict[str, Any]

_FORMATS = {"url": is_url, "timestamp": timestamps.is_timestamp}
_SCHEMAS = {
    name: PackagedSchema(__package__, "surface.schema.json", definition=name, formats=_FORMATS)
    for name in ("manifest", "problem")
}

#: The members of which the schema tests only one fact, and how to get that fact.
_FACTS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("name", "description", "statement", "title", "detail", "error"), len),
    **dict.fromkeys(("observed_at", "expires_at"), timestamps.is_timestamp),
    **dict.fromkeys(("canonical_url", "documentation", "type", "docs"), is_url),
    **dict.fromkeys(("uri", "verifier", "key_id", "issuer"), is_url),
    "href": lambda href: (is_url(href), "?" in href or "#" in href),
}

_outlines: Cache[bool] = Cache(megabytes=40)


def manifest_violations(manifest: Document, origin: str) -> list[Violation]:
    return schema_violations("manifest", manifest) or list(
        islice(_across_manifest(manifest, origin), MAX_VIOLATIONS)
    )


def refusal_violations(problem: Document, resource: Document) -> list[Violation]:
    """What is wrong with the body of a resource's 406."""
    if found := _problem_violations(problem, 406, "not_acceptable"):
        return found
    href, offered = resource["href"], resource["representations"]
    if any(a["href"] == href and a["accept"] in offered for a in problem["next_actions"]):
        return []
    must = f"hold an action with href {brief(href, 200)} and accept {' or '.join(offered)}"
    return [Violation(("next_actions",), must, "none")]


def not_found_violations(problem: Document, origin: str) -> list[Violation]:
    """What is wrong with the body of a 404."""
    if found := _problem_violations(problem, 404, "route_not_found"):
        return found
    url = origin + MANIFEST_PATH
    leads = [(a["href"], a["accept"]) for a in problem["next_actions"] if a["rel"] == "discover"]
    if leads == [(url, JSON)]:
        return []
    must = f'hold exactly one "discover" action, with href "{url}" and accept {JSON}'
    shown = brief(leads[0], 200) if len(leads) == 1 else str(len(leads))
    return [Violation(("next_actions",), must, shown)]


def schema_violations(kind: str, document: Document) -> list[Violation]:
    """Run the schema, unless it has accepted a document with the same outline.

    The schema is most of a check's cost. An outline has no origin, time or free text in it, so it
    is the same for an error that echoes the request, and often for sites built alike.
    """
    test = partial(_SCHEMAS[kind].violations, document)
    return _outlines.faults(test, (kind, _outline(document)))


def _outline(value: Any, key: str = "") -> Any:
    """All that the schema can tell about a value. Facts are tuples, which JSON cannot pose as."""
    if type(value) is str:
        return (_FACTS[key](value),) if key in _FACTS else value
    if type(value) is dict:
        return {name: _outline(member, name) for name, member in value.items()}
    if type(value) is list:
        items = [_outline(item, key) for item in value]
        # Facts hide whether the strings differ, which `uniqueItems` asks.
        return (items, len({s for s in value if type(s) is str})) if key in _FACTS else items
    return value


def _problem_violations(problem: Document, status: int, code: str) -> list[Violation]:
    return schema_violations("problem", problem) or [
        Violation((key,), f"be {brief(wanted)}", brief(problem[key]))
        for key, wanted in (("status", status), ("code", code))
        if problem[key] != wanted
    ]


def _across_manifest(manifest: Document, origin: str) -> Iterator[Violation]:
    home = origin_of(origin)
    urls: dict[Path, str] = {("service", "canonical_url"): manifest["service"]["canonical_url"]}
    urls |= {("resources", i, "href"): each["href"] for i, each in enumerate(manifest["resources"])}
    for path, url in urls.items():
        if origin_of(url) != home:
            yield Violation(path, f"be on {origin}", brief(url))
    for listing in ("resources", "claims"):
        first: dict[str, int] = {}
        for index, member in enumerate(manifest[listing]):
            if first.setdefault(member["id"], index) != index:
                yield Violation((listing, index, "id"), "be unique", f"{brief(member['id'])} again")
    for index, claim in enumerate(manifest["claims"]):
        for place, item in enumerate(claim["evidence"]):
            if timestamps.order(item["expires_at"]) <= timestamps.order(item["observed_at"]):
                path = ("claims", index, "evidence", place, "expires_at")
                yield Violation(path, "be later than observed_at", brief(item["expires_at"]))
