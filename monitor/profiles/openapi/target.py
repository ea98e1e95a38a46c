"""What `[site.openapi]` asks for, and the ids of the findings about documents."""

from msgspec.structs import replace

from monitor.model.site import Site, Target
from monitor.profiles.shared.curl import curl
from monitor.secrets.addresses import without_signature
from monitor.secrets.detection import keys_in_url
from monitor.secrets.masking import Mask
from monitor.text.strings import clip

CHECK = "check"
#: The id of the check that looking found a document.
DISCOVERY = "discovery"
LINKED_FILES = "linked files"
#: The id of the check of a site that is one document.
OWN_DOCUMENT = "document"
USUAL_PATHS = ("/openapi.json", "/openapi.yaml", "/swagger.json", "/v3/api-docs")
MAX_DOCUMENTS = 50

_LISTED = "listed "


class OpenApiTarget(Target, frozen=True):
    #: A path for one under the site's URL, and otherwise a URL. With none, we look for them.
    documents: tuple[str, ...] = ()
    #: Patterns over the ids of operations.
    call: tuple[str, ...] = ()
    #: Where calls go in place of the site: an origin, or a URL whose path replaces the document's.
    server: str = ""

    def reproduce(self, site: Site, key: str) -> str:
        if not (self.documents and site.url):
            return ""
        return curl(url_of(_without_keys(self.documents[0]), site.url), follow=True)

    def secret_values(self) -> list[str]:
        return [key for location in self.documents for key in _keys_in(location)]

    def shown(self) -> "OpenApiTarget":
        return replace(self, documents=tuple(map(_without_keys, self.documents)))

    def fingerprint(self) -> object:
        return self.shown()

    def covers(self, kind: str, id_: str) -> bool:
        if kind != CHECK or id_ in (OWN_DOCUMENT, LINKED_FILES):
            return True
        if self.documents:
            # A baseline of revision 1 has its document's id with the keys in it.
            return Mask(self.secret_values()).text(id_) in map(document_id, self.documents)
        return id_ == DISCOVERY or id_.startswith(_LISTED) or id_ in map(document_id, USUAL_PATHS)


def document_id(location: str) -> str:
    return f"document {clip(_without_keys(location), 500)}"


def listed_id(location: str) -> str:
    """For an entry of a catalog. The id shows that no edit of the config can have removed it."""
    id_ = f"document {clip(without_signature(location), 500)}"
    return id_ if location in USUAL_PATHS else _LISTED + id_


def location_of(url: str, base: str) -> str:
    return url.removeprefix(base) if url.startswith(f"{base}/") else url


def url_of(location: str, base: str) -> str:
    return base + location if location.startswith("/") else location


def _keys_in(location: str) -> list[str]:
    return keys_in_url(url_of(location, "https://"))


def _without_keys(location: str) -> str:
    """Of a document that the operator names. What a site's catalog lists is public."""
    return Mask(_keys_in(location)).text(without_signature(location))
