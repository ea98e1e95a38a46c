"""Refusals. Programs get each as a problem of XENIA Surface 0.1, and browsers as a page."""

from collections.abc import Mapping
from typing import NamedTuple

from monitor.render.documents import Document
from monitor.text.strings import clip, printable
from monitor.web.address import PublicAddress
from monitor.web.negotiation import JSON

MANIFEST = "/.well-known/agent.json"


class Kind(NamedTuple):
    status: int
    title: str
    #: Whether the same request may work later.
    retryable: bool = False


#: By code. `/about` lists them, as the documentation that each problem links to.
KINDS = {
    "bad_request": Kind(400, "The request is not valid"),
    "token_required": Kind(401, "This needs the monitor's token"),
    "actions_off": Kind(403, "Actions are off"),
    "reading_off": Kind(403, "Reading is off"),
    "cross_site": Kind(403, "The request came from another site"),
    "foreign_host": Kind(403, "The monitor does not answer to this host"),
    "route_not_found": Kind(404, "There is nothing at this address"),
    "site_not_found": Kind(404, "There is no such site"),
    "watch_not_found": Kind(404, "There is no such watch"),
    "incident_not_found": Kind(404, "There is no such incident"),
    "finding_not_found": Kind(404, "There is no such finding"),
    "observation_not_found": Kind(404, "There is no such observation"),
    "method_not_allowed": Kind(405, "This address does not take that method"),
    "not_acceptable": Kind(406, "No representation is acceptable"),
    "request_timeout": Kind(408, "The request took too long to arrive", retryable=True),
    "cannot_accept": Kind(409, "This cannot be accepted"),
    "required_loss": Kind(409, "A required loss cannot be accepted"),
    "body_too_large": Kind(413, "The body is too large"),
    "unsupported_media_type": Kind(415, "The body is neither JSON nor a form"),
    "internal_error": Kind(500, "The monitor failed to answer"),
    "database_unavailable": Kind(503, "The database cannot be used just now", retryable=True),
    "unavailable": Kind(503, "The monitor cannot do this just now", retryable=True),
    "unhealthy": Kind(503, "The monitor is not healthy", retryable=True),
}


class ProblemError(Exception):
    """`detail` names the cause and the fix. `see` is the path of a JSON document that helps."""

    def __init__(
        self, code: str, detail: str, see: str = "/api", headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.kind = KINDS[code]
        self.detail = clip(printable(detail), 2000)
        self.see = see
        self.headers = dict(headers or {})

    def document(self, address: PublicAddress) -> Document:
        if self.see == MANIFEST:
            action = {"rel": "discover", "href": address.origin + MANIFEST}
        else:
            action = {"rel": "related", "href": address.base + self.see}
        return {
            "schema_version": "xenia.surface.problem/0.1",
            "type": f"{address.base}/about#{self.code}",
            "title": self.kind.title,
            "status": self.kind.status,
            "code": self.code,
            "detail": self.detail,
            "retryable": self.kind.retryable,
            "terminal": False,
            "next_actions": [action | {"method": "GET", "accept": JSON}],
            "docs": [f"{address.base}/about"],
        }


def quoted(text: str) -> str:
    """A client's own text, short enough to repeat to it."""
    return f'"{clip(text, 100)}"'
