"""Finding the site that a command names."""

from collections.abc import Callable

from monitor.config.origin import parse_origin, without_scheme
from monitor.config.problems import nearest, quoted
from monitor.config.site_url import parse_site_url
from monitor.config.values import composed
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.site import Site
from monitor.product import NAME


def find_site(config: Config, text: str) -> Site:
    """By name, else by URL in any spelling, else by a name in other letter case."""
    text = composed(text.strip())
    sites = config.sites.values()
    urls = site_urls(text)
    origins = _spellings(text, parse_origin)
    found = (
        [site for site in sites if site.name == text]
        or [config.sites[url] for url in urls if url in config.sites][:1]
        or [site for site in sites if site.name.casefold() == text.casefold()]
        or _whole_origin(config, origins)
    )
    if len(found) == 1:
        return found[0]
    is_url = origins and "/" in text
    wanted = without_scheme((urls or origins)[0]) if is_url else text
    near = _nearest_site(config, wanted)
    if near is None:
        fix = f"see `{NAME} status` for the names"
    else:
        fix = f"did you mean {quoted(near.name)}" + (f" ({near.url})?" if near.url else "?")
    shown = f'"{(urls or origins)[0]}"' if is_url else quoted(text.rpartition("@")[2])
    raise OperatorError(f"{config.path} has no site {shown}; {fix}")


def site_urls(text: str) -> list[str]:
    """The URLs that a text may stand for: none, one, or without a scheme two."""
    return _spellings(text, lambda each: parse_site_url(each).url)


def _spellings(text: str, parse: Callable[[str], str]) -> list[str]:
    try:
        return [parse(each) for each in ([text] if "://" in text else [text, f"http://{text}"])]
    except OperatorError:
        return []


def _whole_origin(config: Config, origins: list[str]) -> list[Site]:
    """Any page's URL names its site, unless it could be a mistyped path of another site."""
    for origin in origins:
        if origin in config.sites:
            is_shared = any(key.startswith(f"{origin}/") for key in config.sites)
            return [] if is_shared else [config.sites[origin]]
    return []


def _nearest_site(config: Config, wanted: str) -> Site | None:
    known = {without_scheme(site.url): site for site in config.sites.values() if site.url}
    known |= {site.name.lower(): site for site in config.sites.values()}
    # A full comparison with every name of a large list takes many seconds.
    pairs = {wanted[at : at + 2].lower() for at in range(len(wanted))}
    likely = sorted(known, key=lambda name: sum(pair in name for pair in pairs), reverse=True)
    near = nearest(wanted, likely[:500])
    return known[near] if near else None
