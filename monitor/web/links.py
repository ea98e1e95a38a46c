"""The addresses that pages link to."""

import re
from urllib.parse import quote, unquote, urlencode, urlsplit

from monitor.model.change import reference
from monitor.model.site import SiteRef
from monitor.web import access
from monitor.web.context import RequestContext

# A browser reads `//host` and `/\host` as another site, and first drops tabs and line ends.
_LOCAL = re.compile(r"/(?!/)[!-\[\]-~]{0,2000}")
_FILTERS = ("q", "label", "profile", "state", "site")


class Links:
    """Each is a path from the origin, with the prefix of `public_url`."""

    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self.root = context.address.prefix

    def to(self, path: str, /, **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return self.root + path + (f"?{urlencode(given, doseq=True)}" if given else "")

    def site(self, site: SiteRef, **query: object) -> str:
        return self.to(f"/sites/{self._segment(site)}", **query)

    def site_api(self, site: SiteRef, action: str = "") -> str:
        return self.to(f"/api/sites/{self._segment(site)}/{action}".removesuffix("/"))

    def badge(self, site: SiteRef, profile: str) -> str:
        name = self._segment(site)
        key = access.badge_key(self._context, unquote(name), profile)
        return self.to(f"/badge/{name}/{profile}.svg", key=key)

    def finding(self, site: SiteRef, profile: str, key: str) -> str:
        return self.to(f"/findings/{self._segment(site)}/{profile}/{reference(key)}")

    def incident(self, id_: int) -> str:
        return self.to(f"/incidents/{id_}")

    def observation(self, id_: int) -> str:
        return self.to(f"/observations/{id_}")

    def filtered(self, path: str, **more: object) -> str:
        """Another page or a list of the API, with the filters of this page."""
        params = self._context.request.query_params
        filters = {name: params.getlist(name) for name in _FILTERS}
        if path.startswith("/api/"):
            filters["shown"] = filters.pop("state")
        return self.to(path, **filters, **more)

    def unfiltered(self) -> str:
        return self.changed(**dict.fromkeys((*_FILTERS, "page", "cursor")))

    def with_label(self, label: str, *, wanted: bool = True) -> str:
        """This view, with one label more or fewer."""
        others = [e for e in self._context.request.query_params.getlist("label") if e != label]
        return self.changed(label=[*others, label] if wanted else others, page=None, cursor=None)

    def absolute(self, link: str) -> str:
        base = self._context.settings.public_url or self._context.address.origin
        return base + link.removeprefix(self.root)

    def changed(self, **changes: object) -> str:
        """This address with some of its query changed. What is set to None is dropped."""
        params = self._context.request.query_params
        kept = {name: params.getlist(name) for name in params}
        return self.to(quote(self._context.path, safe="/%:@"), **(kept | changes))

    @property
    def here(self) -> str:
        return self.changed()

    @property
    def back(self) -> str:
        """The page to come back to: this one, or the one whose button was pressed."""
        if self._context.request.method != "POST":
            return self.local(self.here)
        try:
            return self.local(urlsplit(self._context.request.headers.get("referer", "")).path)
        except ValueError:
            return self.to("/")

    def local(self, path: object) -> str:
        """`path` if it stays on this origin, and otherwise the fleet."""
        return path if isinstance(path, str) and _LOCAL.fullmatch(path) else self.to("/")

    def _segment(self, site: SiteRef) -> str:
        """Its name, unless a browser would read that as `..`, or another site may now have it."""
        by_name = site.key in self._context.config.sites and site.name.strip(".")
        return quote(site.name if by_name else site.key, safe=":@")
