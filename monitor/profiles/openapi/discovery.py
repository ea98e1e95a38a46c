"""Finding a site's documents: those that the operator names, or else by looking."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from monitor.model.observation import Cause, ManifestStatus
from monitor.model.site import Scope
from monitor.process import offload
from monitor.profiles.openapi import PROFILE, catalog, loading
from monitor.profiles.openapi.description import Description
from monitor.profiles.openapi.fetching import Fetcher
from monitor.profiles.openapi.target import (
    MAX_DOCUMENTS,
    OWN_DOCUMENT,
    USUAL_PATHS,
    OpenApiTarget,
    document_id,
    listed_id,
    location_of,
    url_of,
)
from monitor.profiles.shared.diagnosis import RATE_LIMIT, Diagnosis

MAX_CATALOGS = 10
#: In place of an id, for a catalog that could not be read.
CATALOG = "catalog"

_LINKSET = (("Accept", "application/linkset+json, application/json;q=0.9"),)


class Source(NamedTuple):
    """One document, and what came of loading it."""

    #: Of its finding.
    id: str
    url: str
    result: Description | Diagnosis


@dataclass
class Search:
    #: What is meant to be a document, whether or not it could be read.
    sources: list[Source] = field(default_factory=list)
    #: The places that had none, in the order in which we looked.
    misses: list[Source] = field(default_factory=list)
    #: Whether a catalog may list documents that are in neither.
    is_incomplete: bool = False
    #: Whether a catalog answered, so that the site is up even if all that it lists is down.
    has_catalog: bool = False
    #: Whether nobody told us where the documents are.
    looked: bool = False


async def find(fetcher: Fetcher) -> Search:
    site = fetcher.site
    if site.scope is Scope.DOCUMENT:
        # Under `all` it may be a document of another profile.
        is_named = PROFILE.name not in site.optional
        result = await loading.load(fetcher, site.request_url, is_named=is_named)
        return Search([Source(OWN_DOCUMENT, site.request_url, result)])
    if locations := site.target(OpenApiTarget).documents:
        return await _named(fetcher, site.base_url, locations)
    return await _discover(fetcher, site.base_url)


async def _named(fetcher: Fetcher, base: str, locations: tuple[str, ...]) -> Search:
    async def load(location: str) -> Source:
        url = url_of(location, base)
        return Source(document_id(location), url, await loading.load(fetcher, url, is_named=True))

    return Search(await fetcher.session.map(load, locations))


async def _discover(fetcher: Fetcher, base: str) -> Search:
    """All that the catalog lists, and the first of the usual paths that has a document."""
    search = Search(looked=True)
    listed, trouble = await _read_catalogs(fetcher, base + catalog.PATH, search)

    async def load(url: str) -> Source:
        return Source(listed_id(location_of(url, base)), url, await loading.load(fetcher, url))

    for source in await fetcher.session.map(load, listed):
        # A catalog also lists other kinds of description, such as AsyncAPI.
        (search.misses if source.result == loading.NOT_OPENAPI else search.sources).append(source)
    if trouble != RATE_LIMIT:
        await _try_usual_paths(fetcher, base, search, trouble)
    return search


async def _read_catalogs(
    fetcher: Fetcher, first: str, search: Search
) -> tuple[list[str], Diagnosis | None]:
    """The URLs that they list, and what kept the first from being read, unless there is none."""
    urls, trouble = [first], None
    # By id, so that two which differ only in a signature are one.
    listed: dict[str, str] = {}
    for url in urls:
        found = await _read_catalog(fetcher, url)
        if isinstance(found, catalog.Catalog):
            search.has_catalog = True
            listed |= {listed_id(each): each for each in found.documents[: MAX_DOCUMENTS + 1]}
            more = [each for each in dict.fromkeys(found.catalogs) if each not in urls]
            search.is_incomplete |= len(urls) + len(more) > MAX_CATALOGS
            urls += more[: MAX_CATALOGS - len(urls)]
        elif url != first or found.reading is not ManifestStatus.ABSENT:
            search.is_incomplete = True
            search.misses.append(Source(CATALOG, url, found))
            trouble = found if url == first else trouble
    search.is_incomplete |= len(listed) > MAX_DOCUMENTS
    return list(listed.values())[:MAX_DOCUMENTS], trouble


async def _read_catalog(fetcher: Fetcher, url: str) -> catalog.Catalog | Diagnosis:
    exchange = await fetcher.fetch(
        url, _LINKSET, limit=loading.FIRST_BYTES, redirects=loading.REDIRECTS
    )
    if problem := loading.refusal(exchange):
        return problem
    if b"linkset" not in exchange.body:
        return Diagnosis("status 200, but no API catalog", "Serve a linkset in JSON.")
    fix = "Serve the catalog as a linkset in JSON, as RFC 9727 describes."
    read = partial(catalog.read_catalog, exchange.body, exchange.url)
    found = await offload.run_if(offload.is_large(len(exchange.body)), read, fetcher.session.budget)
    return found or Diagnosis("a broken API catalog", fix, ManifestStatus.BROKEN)


async def _try_usual_paths(
    fetcher: Fetcher, base: str, search: Search, catalog_trouble: Diagnosis | None
) -> None:
    # Some servers answer 500 for every path that they do not know, and yet have a document.
    fails_anywhere = catalog_trouble is not None and catalog_trouble.reading is ManifestStatus.DOWN
    for path in USUAL_PATHS:
        url = base + path
        if any(source.url == url for source in search.sources):
            return
        result = await loading.load(fetcher, url)
        source = Source(document_id(path), url, result)
        if isinstance(result, Description) or result.reading not in (
            ManifestStatus.ABSENT,
            ManifestStatus.DOWN,
        ):
            search.sources.append(source)
            return
        if result.reading is ManifestStatus.DOWN and not fails_anywhere:
            # A later path may hold an older copy, which must not pass for this one.
            search.sources.append(source)
            return
        search.misses.append(source)
        if result.reading is ManifestStatus.DOWN and result.cause is not Cause.STATUS:
            return
