"""What `[site.openapi]` asks for, and the ids of the findings about documents."""

from monitor.model.site import Site, Target
from monitor.profiles.shared.curl import curl
from monitor.secrets.masking import MASK, SHORTEST_IN_A_QUERY, Mask, url_secrets, without_user
from monitor.text.strings import clip

CHECK = "check"
#: The id of the check that looking found a document.
DISCOVERY = "discovery"
USUAL_PATHS = ("/openapi.json", "/openapi.yaml", "/swagger.json", "/v3/api-docs")
MAX_DOCUMENTS = 50

_LISTED = "listed "
#: A `Mask` costs too much to build for each of a catalog's URLs, if they are longer than this.
_LONGEST_SEARCHED = 500


class OpenApiTarget(Target, frozen=True):
    #: A path for one on the site's origin, and otherwise a URL. With none, we look for them.
    documents: tuple[str, ...] = ()
    #: Patterns over the ids of operations.
    call: tuple[str, ...] = ()
    #: Where calls go in place of the site: an origin, or a URL whose path replaces the document's.
    server: str = ""

    def reproduce(self, site: Site, key: str) -> str:
        if not (self.documents and site.url):
            return ""
        return curl(shown(url_of(self.documents[0], site.url)), follow=True)

    def covers(self, kind: str, id_: str) -> bool:
        if kind != CHECK:
            return True
        if self.documents:
            return id_ in map(document_id, self.documents)
        return id_ == DISCOVERY or id_.startswith(_LISTED) or id_ in map(document_id, USUAL_PATHS)


def document_id(location: str) -> str:
    return f"document {clip(shown(location), 500)}"


def listed_id(location: str) -> str:
    """For an entry of a catalog. The id shows that no edit of the config can have removed it."""
    return document_id(location) if location in USUAL_PATHS else _LISTED + document_id(location)


def location_of(url: str, origin: str) -> str:
    return url.removeprefix(origin) if url.startswith(f"{origin}/") else url


def url_of(location: str, origin: str) -> str:
    return origin + location if location.startswith("/") else location


def shown(url: str) -> str:
    """Without the key or signature that its query may hold."""
    address, mark, query = url.partition("?")
    if not mark:
        return url
    if len(url) <= _LONGEST_SEARCHED:
        return Mask(url_secrets(url)).text(url)
    pairs = (each.partition("=") for each in query.split("&"))
    return f"{without_user(address)}?" + "&".join(
        name + sign + (value if len(value) < SHORTEST_IN_A_QUERY else MASK)
        for name, sign, value in pairs
    )
